"""Trees as an inflection learner, with one for each slot of the form, as in `spa`.

Usage: python -m peers.slot_trees weka|scikit-learn FOLDER WARM_UP_SECONDS
"""

from __future__ import annotations

import sys
from itertools import zip_longest
from pathlib import Path

import numpy as np

from peers.serving import Example, Training, fillers, numbered, serve
from peers.trees import Matrix, ScikitLearn, Table, Trees, Weka

UNSEEN = "unseen"


def slots(words: list[list[str]]) -> list[tuple[str, ...]]:
    return list(zip_longest(*words, fillvalue=""))


def indices(words: list[list[str]], values: list[dict[str, int]]) -> Matrix:
    padded = (word + [""] * len(values) for word in words)
    return np.array(
        [[known.get(sign, len(known) - 1) for sign, known in zip(word, values)] for word in padded]
    )


class SlotTrees:
    def __init__(self, trees: Trees) -> None:
        self.trees = trees

    def fit(self, training: Training) -> float:
        lemmas = [fillers(example) for example in training["train"]]
        forms = [example["symbols"] for example in training["train"]]
        self.values = [numbered([*slot, UNSEEN]) for slot in slots(lemmas)]
        self.classes = [numbered(slot) for slot in slots(forms)]
        counts = [len(known) for known in self.values]
        return self.trees.fit(Table(indices(lemmas, self.values), counts, indices(forms, self.classes)))

    def predict(self, examples: list[Example]) -> list[str]:
        names = [list(known) for known in self.classes]
        rows = self.trees.predict(indices([fillers(example) for example in examples], self.values))
        return ["".join(known[index] for known, index in zip(names, row)) for row in rows]


if __name__ == "__main__":
    peers: dict[str, Trees] = {
        "weka": Weka("-U -M 1", Path(sys.argv[2]), float(sys.argv[3])),
        # On past-tense-dev, sparse columns are faster than dense ones. Phonemes as plain numbers are
        # faster still, but ten points less accurate. Entropy and random splits gain nothing, and one
        # tree for all slots cannot write a new form.
        "scikit-learn": ScikitLearn(is_sparse=True),
    }
    serve(lambda _: SlotTrees(peers[sys.argv[1]]))
