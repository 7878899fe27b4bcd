"""`snow` against the linear peers: the CPU time of whole commands, from a training file to predictions."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from peers import linear

from speed import generators
from speed.process import Command, measure
from speed.records import Bench, Entrant, Outcome

LEARNER = "snow:conjunctions=4:cycles=10"
USUAL_TRAIN, USUAL_TEST = 6994, 1402


def phrases(file: Path) -> list[linear.Phrase]:
    return [line.split("\t") for line in file.read_text().splitlines()[1:]]


def snow(bench: Bench, train: Path, inputs: Path) -> tuple[float, list[str]]:
    model, said = bench.folder / "snow.model", bench.folder / "snow.txt"
    model.unlink(missing_ok=True)
    data: Command = ["--data", train, "--as", "attachment", "--representation", "words"]
    seconds = measure([bench.wugbench, "train", *data, "--learner", LEARNER, "--model", model]).cpu_s
    seconds += measure([bench.wugbench, "predict", "--model", model, inputs], said).cpu_s
    return seconds, said.read_text().splitlines()


def contest(bench: Bench, data: Command, splits: Path, repeats: int) -> Outcome:
    measure([bench.wugbench, "data", "export", *data, "--repeats", "1", "--out", splits])
    (split,) = json.loads((splits / "splits.json").read_text())["splits"]
    train, test = phrases(splits / split["train"]), phrases(splits / split["test"])
    files = linear.prepare(train, test, bench.folder)
    runs = {"snow": partial(snow, bench, splits / split["train"], splits / split["test_inputs"])}
    runs |= {name: partial(peer, files) for name, peer in linear.PEERS.items()}
    for warm_up in runs.values():
        warm_up()
    ours, *theirs = entrants = [Entrant(name) for name in runs]
    for entrant in entrants * repeats:
        seconds, answers = runs[entrant.name]()
        if len(answers) != len(test):
            raise RuntimeError(f"{entrant.name} gave {len(answers)} answers for {len(test)} phrases")
        entrant.add(seconds, mean(answer == phrase[-1] for answer, phrase in zip(answers, test)))
    return Outcome(
        "snow, file to predictions", f"{len(train):,} phrases", len(test), 3, ours, theirs, LEARNER
    )


def snow_on_attachment(bench: Bench) -> Iterator[Outcome]:
    yield contest(bench, ["--task", "attachment"], bench.folder / "usual", 1 if bench.smoke else 9)
    train, test = (500, 100) if bench.smoke else (10 * USUAL_TRAIN, 10 * USUAL_TEST)
    file = bench.folder / "phrases.tsv"
    generators.write_phrases(file, train + test)
    sizes = ["--train-size", str(train), "--test-size", str(test), "--split-by", "row"]
    data: Command = ["--data", file, "--as", "attachment", *sizes]
    yield contest(bench, data, bench.folder / "generated", 1 if bench.smoke else 3)
