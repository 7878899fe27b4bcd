"""CLASPnet, after learners/src/claspnet.rs, for columns of at most two labels.

The form and the sense layer run as one, with the weights between them masked: that saves a loop over time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peers.networks.elman import OWN_BACKWARD, Packing, elman
from peers.networks.network import Dense, Network
from peers.serving import Example, Training, fillers, numbered

SELF_LINK = -0.1
ALPHABET = "abcdefghijklmnopqrstuvwxyz,.?!'"
BITS, LETTERS = 5, 6
SPELLING_UNITS = 2 * LETTERS * BITS
#: In place of the example that ends at a word, where there is none, as at a comma.
NO_EXAMPLE = -1
BATCH = 256

#: The words, and for each the example that ends with it.
Sentence = tuple[tuple[str, ...], list[int]]


@dataclass
class Batch:
    sizes: list[int]
    inputs: Tensor
    examples: Tensor
    targets: Tensor
    is_labelled: Tensor


def spelling(word: str) -> list[int]:
    codes = [(ALPHABET.index(sign) if sign in ALPHABET else ord(sign) % 26) + 1 for sign in word.lower()]
    blanks = [0] * LETTERS
    shown = (codes + blanks)[:LETTERS] + (blanks + codes)[-LETTERS:]
    return [code >> bit & 1 for code in shown for bit in range(BITS)]


def sentences(examples: list[Example]) -> list[Sentence]:
    """Puts the examples of one sentence, each of which has the words so far, back into one sequence."""
    inputs = [tuple(fillers(example)) for example in examples]
    waiting = defaultdict(list)
    for number, words in enumerate(inputs):
        waiting[words].append(number)
    found = []
    for words in sorted(inputs, key=len, reverse=True):
        if waiting[words]:
            ending = (waiting.get(words[: last + 1]) for last in range(len(words)))
            found.append((words, [numbers.pop() if numbers else NO_EXAMPLE for numbers in ending]))
    return found


class Claspnet(Network[Sentence, Batch]):
    fixed = {"inputs": "both", "fine_epochs": 0, "margin": 0.5}
    switches = (OWN_BACKWARD,)

    def encode(self, training: Training) -> None:
        lexicon, answers = training["lexicon"], [example["symbols"] for example in training["train"]]
        self.scales = numbered(scale for classes in lexicon.values() for scale, _ in classes)
        self.labels = [sorted(set(column)) for column in zip(*answers)]
        self.targets = torch.from_numpy(np.array(answers) == [labels[-1] for labels in self.labels]).float()
        self.lessons = sentences(training["train"])

        @cache
        def units(word: str) -> np.typing.NDArray[np.float32]:
            meaning = dict(lexicon.get(word, []))
            return np.array([*spelling(word), *(meaning.get(scale, 0) for scale in self.scales)], np.float32)

        self.units = units

    def initialise(self) -> None:
        form, sense, hidden = (self.options[layer] for layer in ("form", "sense", "hidden"))

        def apart(into_form: int, into_sense: int) -> Tensor:
            is_form = [torch.arange(a + b) < a for a, b in [(into_form, into_sense), (form, sense)]]
            return (is_form[0][:, None] == is_form[1]).float()

        self.masks = apart(SPELLING_UNITS, len(self.scales)), apart(form, sense)
        self.input_to_first, self.context_to_first = (self.uniform(*mask.shape) for mask in self.masks)
        self.first_bias = self.uniform(form + sense)
        self.to_hidden = Dense(self.uniform(form + sense, hidden), self.uniform(hidden))
        self.context_to_hidden = self.uniform(hidden, hidden)
        self.to_output = Dense(self.uniform(hidden, len(self.labels)), self.uniform(len(self.labels)))

    def rate(self, progress: float) -> float:
        # Half the squared error has the gradient of the delta rule.
        return float(self.options["rate"]) / 2

    def batch(self, lessons: Sequence[Sentence]) -> Batch:
        packing = Packing([len(words) for words, _ in lessons])
        inputs = packing.pack([np.array([self.units(word) for word in words]) for words, _ in lessons])
        examples = packing.pack([examples for _, examples in lessons])
        # A test example's number means nothing here, and its targets are never read.
        targets = self.targets[examples % len(self.targets)]
        return Batch(packing.sizes, inputs, examples, targets, (examples != NO_EXAMPLE).float()[:, None])

    def forward(self, batch: Batch) -> Tensor:
        drive = torch.addmm(self.first_bias, batch.inputs, self.input_to_first * self.masks[0])
        first = elman(drive, self.context_to_first * self.masks[1], batch.sizes, self.switched_on, SELF_LINK)
        hidden = elman(
            self.to_hidden(first), self.context_to_hidden, batch.sizes, self.switched_on, SELF_LINK
        )
        return self.to_output(hidden).sigmoid_()

    def loss(self, batch: Batch) -> Tensor:
        outputs = self.forward(batch)
        errors = functional.hardshrink(outputs.detach() - batch.targets, self.options["tolerance"])
        # This sum has the gradient of the squared errors, through a shorter graph.
        return torch.dot(outputs.view(-1), errors.mul_(batch.is_labelled).mul_(2).view(-1))

    def predict(self, examples: list[Example]) -> list[str]:
        answers, found = {}, sentences(examples)
        for start in range(0, len(found), BATCH):
            batch = self.batch(found[start : start + BATCH])
            for example, are_on in zip(batch.examples.tolist(), (self.forward(batch) > 0.5).tolist()):
                answers[example] = "\t".join([labels[-is_on] for labels, is_on in zip(self.labels, are_on)])
        return [answers[example] for example in range(len(examples))]

    def multiply_adds(self) -> int:
        form, sense, hidden = (int(self.options[layer]) for layer in ("form", "sense", "hidden"))
        # No gradient goes back into the spelling or a context, so those take two products and not three.
        from_constants = SPELLING_UNITS * form + form**2 + sense**2 + hidden**2
        from_layers = (form + sense + len(self.labels)) * hidden
        return sum(len(words) for words, _ in self.lessons) * (2 * from_constants + 3 * from_layers)
