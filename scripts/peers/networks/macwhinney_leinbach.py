"""MacWhinney and Leinbach's network, after learners/src/macwhinney_leinbach.rs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import torch
from torch import Tensor
from torch.nn import functional

from peers.networks.network import Network
from peers.serving import Example, Training, fillers

#: For each feature, the phonemes that have it.
VOWEL_FEATURES = "iIeE&32 6RIU31 uUoOa12 iIuU eE6RoO2 &a31 uUoOR12 eo312".split()
CONSONANT_FEATURES = "bdgvDzZJmnNlrwj pbfvmw tdszCJnl SZCJjr kgNwh mnN lrwj r fvTDszSZCJh TD".split()
VOWELS = set("".join(VOWEL_FEATURES))
SLOT_UNITS, RIME_SLOTS = 10, 5
COPY_WEIGHT = 8.0

#: The input units and the output units, of one verb or of a batch.
Units = tuple[Tensor, Tensor]


def is_vowel_slot(slot: int) -> bool:
    return slot % 5 >= 3


def pattern(phoneme: str) -> list[float]:
    features = VOWEL_FEATURES if phoneme in VOWELS else CONSONANT_FEATURES
    return [float(phoneme in having) for having in features] + [0.0] * (SLOT_UNITS - len(features))


def template_slots(word: Sequence[str]) -> list[int]:
    free = count()
    return [next(slot for slot in free if is_vowel_slot(slot) == (phoneme in VOWELS)) for phoneme in word]


def template(word: Sequence[str], slots: int) -> list[float]:
    units = [0.0] * (slots * SLOT_UNITS)
    for slot, phoneme in zip(template_slots(word), word):
        if slot < slots:
            units[slot * SLOT_UNITS : (slot + 1) * SLOT_UNITS] = pattern(phoneme)
    return units


class MacWhinneyLeinbach(Network[Units, Units]):
    fixed = {**Network.fixed, "copy_links": True}

    def encode(self, training: Training) -> None:
        train = training["train"]
        self.slots = 1 + max(
            template_slots(word)[-1] for one in train for word in (fillers(one), one["symbols"])
        )
        self.outputs = self.slots * SLOT_UNITS
        pasts = torch.tensor([template(one["symbols"], self.slots) for one in train])
        self.lessons = list(zip(self.inputs(train), pasts))

    def inputs(self, examples: list[Example]) -> Tensor:
        stems = map(fillers, examples)
        return torch.tensor(
            [[*template(stem, self.slots), *template(stem[::-1], RIME_SLOTS), 1] for stem in stems]
        )

    def initialise(self) -> None:
        hidden = self.options["hidden"]
        self.to_first = self.uniform(self.outputs + RIME_SLOTS * SLOT_UNITS + 1, hidden, scale=0.3)
        self.to_second, self.to_output = self.dense(hidden, hidden), self.dense(hidden, self.outputs)
        self.to_output.bias.detach().fill_(-COPY_WEIGHT / 2)
        self.copy = self.uniform(self.outputs, scale=0)
        self.copy.detach().fill_(COPY_WEIGHT)

    def batch(self, lessons: Sequence[Units]) -> Units:
        return torch.stack([stem for stem, _ in lessons]), torch.stack([past for _, past in lessons])

    def forward(self, inputs: Tensor) -> Tensor:
        second = self.to_second(inputs.mm(self.to_first).sigmoid_()).sigmoid_()
        return torch.addcmul(self.to_output(second), inputs[:, : self.outputs], self.copy)

    def loss(self, batch: Units) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self.forward(batch[0]), batch[1], reduction="sum")

    def predict(self, examples: list[Example]) -> list[str]:
        net = self.forward(self.inputs(examples)).view(len(examples), self.slots, SLOT_UNITS)
        slots = []
        for slot in range(self.slots):
            phonemes = sorted(set("".join(VOWEL_FEATURES if is_vowel_slot(slot) else CONSONANT_FEATURES)))
            patterns = torch.tensor([[0.0] * SLOT_UNITS, *map(pattern, phonemes)])
            choices = ["", *phonemes]
            slots.append([choices[best] for best in net[:, slot].mm(patterns.t()).argmax(1).tolist()])
        return ["".join(word) for word in zip(*slots)]

    def multiply_adds(self) -> int:
        hidden: int = self.options["hidden"]
        return 3 * len(self.lessons) * hidden * (hidden + self.outputs)
