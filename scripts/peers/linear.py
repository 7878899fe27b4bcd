"""LIBLINEAR and Vowpal Wabbit, from ready-made files of numbered features to a file of predictions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

from speed.process import measure

from peers.serving import Clock, numbered

#: The four words, and then V or N.
Phrase = list[str]
NAMESPACES = "abcd"


@dataclass
class Files:
    folder: Path
    features: int


def conjunctions(phrase: Phrase) -> list[tuple[tuple[int, str], ...]]:
    words = list(enumerate(phrase[:-1]))
    return [subset for size in range(1, len(words) + 1) for subset in combinations(words, size)]


def prepare(train: list[Phrase], test: list[Phrase], folder: Path) -> Files:
    """Does for the peers, off their clock, what `snow` does on its own: it finds and numbers the features."""
    numbers = numbered((feature for phrase in train for feature in conjunctions(phrase)), first=1)
    for part, phrases in {"train": train, "test": test}.items():
        with (folder / f"{part}.svm").open("w") as svm, (folder / f"{part}.vw").open("w") as vw:
            for phrase in phrases:
                active = sorted(numbers[feature] for feature in conjunctions(phrase) if feature in numbers)
                label = 1 if phrase[-1] == "V" else -1
                print(label, *(f"{feature}:1" for feature in active), file=svm)
                print(label, "|", *active, file=vw)
        with (folder / f"{part}.words").open("w") as words:
            for *phrase, side in phrases:
                escaped = (word.replace(":", "%3A").replace("|", "%7C") for word in phrase)
                print(1 if side == "V" else -1, *map("|{} {}".format, NAMESPACES, escaped), file=words)
    return Files(folder, len(numbers))


def answers(predictions: Path) -> list[str]:
    return ["V" if float(line) > 0 else "N" for line in predictions.read_text().splitlines()]


# On attachment-dev and on other generated phrases, solvers 1, 2, 3, 5 and 7 were tried with several costs
# and tolerances. This one is as accurate as any, and little but reading and writing is left of its time.
def liblinear(files: Files) -> tuple[float, list[str]]:
    train, test, model, said = (files.folder / name for name in ("train.svm", "test.svm", "model", "said"))
    seconds = measure(["liblinear-train", *"-q -s 1 -c 0.1 -e 1".split(), train, model]).cpu_s
    seconds += measure(["liblinear-predict", "-q", test, model, said]).cpu_s
    return seconds, answers(said)


# On the same data its default, one pass with squared loss, was the fastest and as accurate as hinge or
# logistic loss, plain SGD or three passes. The table of weights is the smallest that has no collisions.
def vowpal_wabbit(files: Files, from_words: bool) -> tuple[float, list[str]]:
    """From the words, it forms the conjunctions itself, by hashing into a table four times as large."""
    from vowpalwabbit import Workspace

    kind = "words" if from_words else "vw"
    names = (f"train.{kind}", f"test.{kind}", "model", "said")
    train, test, model, said = (str(files.folder / name) for name in names)
    learn = ["-d", train, "-f", model, "-b", str(files.features.bit_length() + 2 * from_words)]
    for size in (2, 3, 4) if from_words else ():
        learn += [f"--interactions={''.join(subset)}" for subset in combinations(NAMESPACES, size)]
    with Clock() as clock:
        for arguments in (learn, ["-t", "-d", test, "-i", model, "-p", said]):
            Workspace(arg_list=["--quiet", *arguments]).finish()
    return clock.seconds, answers(Path(said))


PEERS: dict[str, Callable[[Files], tuple[float, list[str]]]] = {
    "LIBLINEAR": liblinear,
    "Vowpal Wabbit": partial(vowpal_wabbit, from_words=False),
    "Vowpal Wabbit from words": partial(vowpal_wabbit, from_words=True),
}
