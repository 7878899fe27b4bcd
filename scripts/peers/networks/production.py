"""Chang's two networks, after learners/src/prod_srn.rs and dual_path.rs.

Matrices that feed the same layer, or read the same one, are joined so that one product does for them all.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from peers.networks.elman import OWN_BACKWARD, Packing, elman
from peers.networks.network import Dense, Network
from peers.networks.search import END, greedy
from peers.serving import Example, Training, numbered

EXTRA_STEPS = 4
CONCEPT_BIAS = -3.0
BINDING = 6.0
#: Picks rows of the weights, in place of a product with one-hot inputs.
LOOK_UP = "look up"

Units = NDArray[np.float32]
Inputs = TypeVar("Inputs")


@dataclass
class Message:
    #: Roles by concepts.
    bindings: Units
    pairs: Units
    #: The event semantics, and last a unit that is always on.
    events: Units


Lesson = tuple[Message, list[int]]


@dataclass
class Batch(Generic[Inputs]):
    packing: Packing
    previous: Tensor
    targets: Tensor
    inputs: Inputs


class Producer(Network[Lesson, Batch[Inputs]]):
    fixed = {**Network.fixed, "through_time": False}

    @abstractmethod
    def inputs(self, messages: list[Message], packing: Packing, previous: Tensor) -> Inputs: ...

    @abstractmethod
    def forward(self, batch: Batch[Inputs]) -> tuple[Tensor, Tensor | None]:
        """The net input of the words, and any loss of the network's own."""

    def encode(self, training: Training) -> None:
        train = training["train"]
        self.pairs = numbered((role, concept) for one in train for role, concept, _ in one["bindings"])
        self.roles = numbered(role for role, _ in self.pairs)
        self.concepts = numbered(concept for _, concept in self.pairs)
        self.events = numbered(event for one in train for event in one["features"])
        self.words = numbered(["", *(word for one in train for word in one["symbols"])])
        self.lessons = [
            (self.message(one), [*map(self.words.__getitem__, one["symbols"]), END]) for one in train
        ]

    def message(self, example: Example) -> Message:
        bindings = np.zeros((len(self.roles), len(self.concepts)), np.float32)
        pairs = np.zeros(len(self.pairs), np.float32)
        for role, concept, weight in example["bindings"]:
            if role in self.roles and concept in self.concepts:
                bindings[self.roles[role], self.concepts[concept]] += BINDING * weight
            if (role, concept) in self.pairs:
                pairs[self.pairs[role, concept]] += weight
        events = [example["features"].get(event, 0.0) for event in self.events]
        return Message(bindings, pairs, np.array([*events, 1.0], np.float32))

    def batch(self, lessons: Sequence[Lesson]) -> Batch[Inputs]:
        sentences = [words for _, words in lessons]
        packing = Packing([len(words) for words in sentences])
        previous = packing.pack([[END, *words[:-1]] for words in sentences])
        inputs = self.inputs([message for message, _ in lessons], packing, previous)
        return Batch(packing, previous, packing.pack(sentences), inputs)

    def loss(self, batch: Batch[Inputs]) -> Tensor:
        words, own_loss = self.forward(batch)
        loss = functional.cross_entropy(words, batch.targets, reduction="sum")
        return loss if own_loss is None else loss + own_loss

    def predict(self, examples: list[Example]) -> list[str]:
        def last_step(lessons: list[Lesson]) -> Tensor:
            # With equal lengths, the last rows are the last words in the order of the lessons.
            return self.forward(self.batch(lessons))[0][-len(lessons) :]

        most_steps = max(len(words) for _, words in self.lessons) - 1 + EXTRA_STEPS
        found, names = (
            greedy([self.message(one) for one in examples], most_steps, last_step),
            list(self.words),
        )
        return [" ".join(names[word] for word in sentence) for sentence in found]


@dataclass
class StaticMessage:
    #: For each row, the last word and the message.
    one_hot: Tensor
    of_sentences: Tensor
    sentence: Tensor


class ProdSrn(Producer[StaticMessage]):
    switches = (OWN_BACKWARD, LOOK_UP)

    def initialise(self) -> None:
        hidden, words = self.options["hidden"], len(self.words)
        message = len(self.pairs) + len(self.events) + 1
        heights = (words, message) if LOOK_UP in self.switched_on else (words + message,)
        self.to_hidden = [self.uniform(height, hidden) for height in heights]
        self.context_to_hidden = self.uniform(hidden, hidden)
        self.to_word = Dense(self.uniform(hidden, words), self.uniform(words))

    def inputs(self, messages: list[Message], packing: Packing, previous: Tensor) -> StaticMessage:
        units = torch.from_numpy(np.stack([np.concatenate([one.pairs, one.events]) for one in messages]))
        sentence = torch.from_numpy(packing.sentence)
        one_hot = torch.cat([functional.one_hot(previous, len(self.words)), units[sentence]], 1)
        return StaticMessage(one_hot, units, sentence)

    def forward(self, batch: Batch[StaticMessage]) -> tuple[Tensor, None]:
        if LOOK_UP in self.switched_on:
            steady = batch.inputs.of_sentences.mm(self.to_hidden[1]).index_select(0, batch.inputs.sentence)
            drive = self.to_hidden[0].index_select(0, batch.previous) + steady
        else:
            drive = batch.inputs.one_hot.mm(self.to_hidden[0])
        return self.to_word(elman(drive, self.context_to_hidden, batch.packing.sizes, self.switched_on)), None


class Wiring:
    """The bindings of a batch: one matrix for one sentence, and otherwise links between single units."""

    def __init__(self, messages: list[Message], packing: Packing) -> None:
        bindings = np.stack([message.bindings for message in messages])[packing.sentence]
        self.rows, self.roles, self.concepts = bindings.shape
        self.matrix = torch.from_numpy(bindings[0]) if len(messages) == 1 else None
        if self.matrix is None:
            row, role, concept = bindings.nonzero()
            self.role = torch.from_numpy(row * self.roles + role)
            self.concept = torch.from_numpy(row * self.concepts + concept)
            self.weights = torch.from_numpy(bindings[row, role, concept])
        self.events = torch.from_numpy(np.stack([message.events for message in messages])[packing.sentence])
        gap = np.where(packing.sentence[:, None] == packing.sentence, packing.step[:, None] - packing.step, 0)
        self.earlier_rows = torch.from_numpy((gap > 0).astype(np.float32))
        self.row_before = torch.from_numpy((gap == 1).nonzero()[1].copy())

    def follow(self, units: Tensor, start: Tensor, end: Tensor, rest: Tensor) -> Tensor:
        sent = units.reshape(-1).index_select(0, start) * self.weights
        return rest.view(-1).index_add_(0, end, sent).view(self.rows, -1)

    def to_roles(self, cwhat: Tensor) -> Tensor:
        if self.matrix is not None:
            return functional.linear(cwhat, self.matrix)
        return self.follow(cwhat, self.concept, self.role, torch.zeros(self.rows * self.roles))

    def to_concepts(self, where: Tensor, bias: Tensor) -> Tensor:
        if self.matrix is not None:
            return torch.addmm(bias, where, self.matrix)
        return self.follow(
            where, self.role, self.concept, torch.full((self.rows * self.concepts,), CONCEPT_BIAS)
        )


class DualPath(Producer[Wiring]):
    fixed = {**Producer.fixed, "filled_roles": False}
    switches = (OWN_BACKWARD,)

    def initialise(self) -> None:
        hidden, compress = self.options["hidden"], self.options["compress"]
        roles, concepts, words = len(self.roles), len(self.concepts), len(self.words)
        if concepts > self.options["dense_up_to"]:
            raise ValueError("the port gives every concept a unit; raise dense_up_to")
        self.concept_bias = torch.tensor(CONCEPT_BIAS)
        self.cword_to_cwhat = self.uniform(words, concepts)
        # A row is picked and never scaled, so the fixed bias can start inside it.
        self.cword_to_cwhat.detach().add_(CONCEPT_BIAS)
        self.cword_to_ccompress = self.uniform(words, compress)
        self.to_hidden = self.uniform(compress + 2 * roles + len(self.events) + 1, hidden)
        self.context_to_hidden = self.uniform(hidden, hidden)
        self.from_hidden = Dense(self.uniform(hidden, roles + compress), self.uniform(roles + compress))
        self.to_word = Dense(self.uniform(concepts + compress, words), self.uniform(words))
        self.after_hidden = [roles, compress]

    def inputs(self, messages: list[Message], packing: Packing, previous: Tensor) -> Wiring:
        return Wiring(messages, packing)

    def forward(self, batch: Batch[Wiring]) -> tuple[Tensor, Tensor]:
        wiring, sizes = batch.inputs, batch.packing.sizes
        cwhat_net = self.cword_to_cwhat.index_select(0, batch.previous)
        cwhere = wiring.to_roles(cwhat_net.sigmoid()).softmax(1)
        cwhere2 = wiring.earlier_rows.mm(cwhere.detach())
        ccompress = self.cword_to_ccompress.index_select(0, batch.previous).sigmoid_()
        drive = torch.cat([ccompress, cwhere, cwhere2, wiring.events], 1).mm(self.to_hidden)
        hidden = elman(drive, self.context_to_hidden, sizes, self.switched_on)
        where, compress = self.from_hidden(hidden).sigmoid_().split_with_sizes(self.after_hidden, 1)
        what = wiring.to_concepts(where, self.concept_bias).sigmoid()
        recalled = what.detach().index_select(0, wiring.row_before)
        own_loss = functional.binary_cross_entropy_with_logits(
            cwhat_net[sizes[0] :], recalled, reduction="sum"
        )
        return self.to_word(torch.cat([what, compress], 1)), own_loss
