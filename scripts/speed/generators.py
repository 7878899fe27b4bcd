"""Seeded data, for sizes that the embedded tasks do not reach."""

from __future__ import annotations

import random
from pathlib import Path

import numpy as np
from peers.trees import Table

ONSETS = "b d f g k l m n p r s t v w h S C J bl br dr fl fr gr kl kr pl pr sk sl sp st str tr".split()
VOWELS = "a & 6 O 1 3 E R e I i o u".split()
CODAS = "b d f g k l m n p s t v z S C J N nd nt st sk Nk mp lt".split()
#: The rimes of the irregular families, with their past tense.
FAMILIES = {
    "IN": "6N",
    "INk": "&Nk",
    "ip": "Ept",
    "id": "Ed",
    "3nd": "1nd",
    "3t": "It",
    "Et": "Et",
    "ek": "Uk",
}
IRREGULAR_SHARE = 0.1

#: The number of values of each column of the table, or 0 if it is numeric.
COLUMNS = [2, 3, 4, 5, 6, 8, 10, 12, 16, 20] + [0] * 10
LABEL_NOISE = 0.05


def regular_past(stem: str) -> str:
    return stem + ("Id" if stem[-1] in "td" else "t" if stem[-1] in "pkfsSC" else "d")


def write_verbs(file: Path, count: int, seed: int = 1) -> None:
    """Distinct verbs of one or two syllables, in the code of the English phonemes."""
    generator = random.Random(seed)
    choose, verbs = generator.choice, dict[str, str]()
    while len(verbs) < count:
        start = choose(["", choose(ONSETS) + choose(VOWELS)]) + choose(ONSETS)
        if generator.random() < IRREGULAR_SHARE:
            rime = choose(list(FAMILIES))
            verbs.setdefault(start + rime, start + FAMILIES[rime])
        else:
            stem = start + choose(VOWELS) + choose(CODAS)
            verbs.setdefault(stem, regular_past(stem))
    file.write_text("".join(f"{stem}\t{past}\n" for stem, past in verbs.items()))


def write_phrases(file: Path, count: int, seed: int = 1) -> None:
    """Zipfian words. The preposition, alone and with each other word, pulls towards V or N."""
    generator = np.random.default_rng(seed)
    vocabularies = {"verb": 4000, "noun1": 8000, "prep": 40, "noun2": 8000}
    words = {}
    for role, size in vocabularies.items():
        frequencies = 1 / np.arange(2, size + 2) ** (1.5 if role == "prep" else 1.0)
        words[role] = generator.choice(size, count, p=frequencies / frequencies.sum())
    preposition = words["prep"]
    pull = generator.logistic(size=count) + 2 * generator.normal(size=vocabularies["prep"])[preposition]
    for role in ("verb", "noun1", "noun2"):
        pull += generator.normal(size=(vocabularies[role], vocabularies["prep"]))[words[role], preposition]
    columns = [[f"{role[0]}w{word}" for word in drawn] for role, drawn in words.items()]
    rows = [(*vocabularies, "attach"), *zip(*columns, np.where(pull > 0, "V", "N"))]
    file.write_text("".join("\t".join(row) + "\n" for row in rows))


def table(rows: int, seed: int) -> Table:
    """Four rules over five nominal and five numeric columns give the label; the other columns are idle."""
    generator = np.random.default_rng(seed)
    columns = [
        generator.integers(count, size=rows) if count else generator.random(rows).round(4)
        for count in COLUMNS
    ]
    nominal, numeric = columns[:10], columns[10:]
    label = (
        (nominal[1] == 0) & (numeric[0] > 0.4)
        | np.isin(nominal[4], [1, 4]) & (numeric[1] < 0.3) & (nominal[0] == 1)
        | (nominal[6] % 3 == 0) & (numeric[2] + numeric[3] > 1.3)
        | (nominal[3] == 2) & (abs(numeric[4] - 0.5) < 0.2)
    )
    noisy = label ^ (generator.random(rows) < LABEL_NOISE)
    return Table(np.stack(columns, 1), COLUMNS, noisy.astype(int)[:, None])


def write_table(file: Path, rows: Table) -> None:
    formats = ["v%d" if count else "%g" for count in rows.values] + ["class%d"]
    header = "\t".join([*(f"c{column}" for column in range(len(rows.values))), "label"])
    np.savetxt(file, np.hstack([rows.inputs, rows.classes]), formats, "\t", header=header, comments="")
