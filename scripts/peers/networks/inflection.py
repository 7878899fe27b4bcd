"""The two LSTM networks, after learners/src/seq2seq.rs and transducer.rs, for lemmas without tags."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from peers.networks.network import Network
from peers.networks.search import END, greedy
from peers.serving import Example, Training, fillers, numbered

LEFT_EDGE, RIGHT_EDGE, UNKNOWN = 0, 1, 2
COPY, DELETE, INSERT = 1, 2, 3
IGNORED = -100
BARRED = -1e4
#: The share of the dropout rate at which a letter is shown as unknown.
HIDING = 0.1
#: Skips the padding, but loses oneDNN's fused kernel.
PACKED = "packed"

#: A lemma, and the actions that write its form.
Lesson = tuple[list[str], list[int]]


@dataclass
class Batch:
    """Matrices are steps by words, padded at the end."""

    letters: Tensor
    letter_counts: Tensor
    #: The rows of the flattened letters with each word backwards, so that padding still comes last.
    mirror: Tensor
    previous: Tensor
    targets: Tensor
    action_counts: Tensor
    #: The rows of the flattened letters that the decoder reads.
    read: Tensor
    #: Added to the scores of what must not be chosen.
    barred: Tensor


def padded(rows: Sequence[Sequence[int]], padding: int = 0) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[padding] * (longest - len(row))] for row in rows]).t().contiguous()


def flat_rows(positions: Tensor) -> Tensor:
    words = positions.shape[1]
    return (positions * words + torch.arange(words)).view(-1)


def pick(table: Tensor, rows: Tensor, words: int) -> Tensor:
    """Some rows of a flattened table, as steps by words by units."""
    return table.flatten(0, -2).index_select(0, rows.view(-1)).view(-1, words, table.shape[-1])


class Inflector(Network[Lesson, Batch]):
    fixed = {**Network.fixed, "layers": 1, "ensemble": 1, "beam": 1}
    switches = (PACKED,)
    #: The number of the action that writes the alphabet's first letter.
    first_letter: int

    @abstractmethod
    def actions(self, lemma: list[str], form: list[str]) -> list[int]: ...

    @abstractmethod
    def form(self, lemma: list[str], actions: list[int]) -> str: ...

    @abstractmethod
    def decoder_inputs(self, lessons: Sequence[Lesson], letter_counts: Tensor) -> tuple[Tensor, Tensor]:
        """A batch's `read` and `barred`."""

    @abstractmethod
    def decode(self, encoded: Tensor, batch: Batch) -> Tensor:
        """The net input of each action, for all first steps, then all second steps."""

    @abstractmethod
    def decoder_multiply_adds(self, letters: int, steps: int) -> int:
        """Forward, for one word."""

    def encode(self, training: Training) -> None:
        pairs = [(fillers(example), example["symbols"]) for example in training["train"]]
        self.alphabet = numbered(letter for pair in pairs for word in pair for letter in word)
        self.names, self.choices = list(self.alphabet), self.first_letter + len(self.alphabet)
        self.lessons = [(lemma, [*self.actions(lemma, form), END]) for lemma, form in pairs]
        self.embedding: int = self.options["embedding"]
        self.wide: int = 2 * self.options["hidden"]

    def lstm(self, inputs: int, hidden: int) -> nn.LSTM:
        lstm = nn.LSTM(inputs, hidden)
        for name, weights in lstm.named_parameters():
            limit = self.options["range"] * math.sqrt(3 / weights.shape[1]) if weights.dim() == 2 else 0
            weights.detach().uniform_(-limit, limit)
            # Ours has one bias for each gate.
            if weights.requires_grad_(name != "bias_hh_l0").requires_grad:
                self.parameters.append(weights)
        return lstm

    def initialise(self) -> None:
        self.letter_table = self.uniform(UNKNOWN + 1 + len(self.alphabet), self.embedding)
        self.action_table = self.uniform(self.choices, self.embedding)
        self.readers = [self.lstm(self.embedding, self.wide // 2) for _ in range(2)]
        self.to_action = self.dense(self.wide, self.choices)

    def batch(self, lessons: Sequence[Lesson]) -> Batch:
        lemmas = [
            [LEFT_EDGE, *(UNKNOWN + 1 + self.alphabet.get(letter, -1) for letter in lemma), RIGHT_EDGE]
            for lemma, _ in lessons
        ]
        letters, counts = padded(lemmas), torch.tensor([len(lemma) for lemma in lemmas])
        positions = torch.arange(len(letters))[:, None]
        mirror = flat_rows(torch.where(positions < counts, counts - 1 - positions, positions))
        actions = [actions for _, actions in lessons]
        previous = padded([[END, *steps[:-1]] for steps in actions])
        targets, steps = padded(actions, IGNORED).view(-1), torch.tensor([len(steps) for steps in actions])
        return Batch(letters, counts, mirror, previous, targets, steps, *self.decoder_inputs(lessons, counts))

    def drop_out(self, units: Tensor) -> Tensor:
        if not torch.is_grad_enabled():
            return units
        # Faster on a CPU than `functional.dropout`, which draws from a Bernoulli distribution.
        rate: float = self.options["dropout"]
        return units * torch.rand(units.shape).ge_(rate).div_(1 - rate)

    def run(self, lstm: nn.LSTM, inputs: Tensor, lengths: Tensor) -> Tensor:
        hidden: Tensor
        if PACKED in self.switched_on:
            packed = rnn.pack_padded_sequence(inputs, lengths, enforce_sorted=False)
            hidden, _ = rnn.pad_packed_sequence(lstm(packed)[0])
        else:
            hidden, _ = lstm(inputs)
        return hidden

    def forward(self, batch: Batch) -> Tensor:
        letters, counts, words = batch.letters, batch.letter_counts, len(batch.letter_counts)
        if torch.is_grad_enabled():
            is_hidden = torch.rand(letters.shape) < HIDING * self.options["dropout"]
            letters = letters.masked_fill(is_hidden & (letters > UNKNOWN), UNKNOWN)
        inputs = self.drop_out(pick(self.letter_table, letters, words))
        backwards = self.run(self.readers[1], pick(inputs, batch.mirror, words), counts)
        encoded = torch.cat(
            [self.run(self.readers[0], inputs, counts), pick(backwards, batch.mirror, words)], 2
        )
        return self.decode(encoded, batch)

    def loss(self, batch: Batch) -> Tensor:
        return functional.cross_entropy(
            self.forward(batch), batch.targets, reduction="sum", ignore_index=IGNORED
        )

    def predict(self, examples: list[Example]) -> list[str]:
        lemmas, most_steps = list(map(fillers, examples)), 2 * max(len(steps) for _, steps in self.lessons)
        found = greedy(lemmas, most_steps, lambda lessons: self.forward(self.batch(lessons))[-len(lessons) :])
        return [self.form(lemma, actions) for lemma, actions in zip(lemmas, found)]

    def multiply_adds(self) -> int:
        a_letter = 4 * self.wide * (self.embedding + self.wide // 2)
        # Each of the three LSTMs starts from zeros, which need no product.
        of_zeros = 2 * 4 * (self.wide // 2) ** 2 + 4 * self.wide**2
        sizes = ((len(lemma) + 2, len(actions)) for lemma, actions in self.lessons)
        return 3 * sum(
            letters * a_letter
            + steps * self.wide * self.choices
            + self.decoder_multiply_adds(letters, steps)
            - of_zeros
            for letters, steps in sizes
        )


class Seq2Seq(Inflector):
    first_letter = 1

    def initialise(self) -> None:
        super().initialise()
        self.summary = self.dense(self.wide, self.embedding)
        self.writer = self.lstm(2 * self.embedding, self.wide)
        self.combine = self.dense(2 * self.wide, self.wide)

    def actions(self, lemma: list[str], form: list[str]) -> list[int]:
        return [self.first_letter + self.alphabet[letter] for letter in form]

    def form(self, lemma: list[str], actions: list[int]) -> str:
        return "".join(self.names[action - self.first_letter] for action in actions)

    def decoder_inputs(self, lessons: Sequence[Lesson], letter_counts: Tensor) -> tuple[Tensor, Tensor]:
        edges = torch.stack([torch.zeros_like(letter_counts), letter_counts - 1])
        is_padding = torch.arange(int(letter_counts.max())) >= letter_counts[:, None, None]
        return flat_rows(edges), is_padding * BARRED

    def decode(self, encoded: Tensor, batch: Batch) -> Tensor:
        words = encoded.shape[1]
        previous = pick(self.action_table, batch.previous, words)
        summary = self.summary(pick(encoded, batch.read, words).sum(0)).expand_as(previous)
        hidden = self.run(self.writer, self.drop_out(torch.cat([previous, summary], 2)), batch.action_counts)
        keys = encoded.transpose(0, 1)
        attention = torch.baddbmm(batch.barred, hidden.transpose(0, 1), keys.transpose(1, 2)).softmax(2)
        both = torch.cat([attention.bmm(keys).transpose(0, 1), hidden], 2).flatten(0, 1)
        return self.to_action(self.drop_out(self.combine(both).sigmoid_() * 2 - 1))

    def decoder_multiply_adds(self, letters: int, steps: int) -> int:
        a_step = 4 * (2 * self.embedding + self.wide) + 2 * letters + 2 * self.wide
        return self.wide * (self.embedding + steps * a_step)


class Transducer(Inflector):
    first_letter = INSERT

    def initialise(self) -> None:
        super().initialise()
        self.editor = self.lstm(self.wide + self.embedding, self.wide)

    def actions(self, lemma: list[str], form: list[str]) -> list[int]:
        actions, read, written = [], 0, 0
        for in_lemma, in_form, length in SequenceMatcher(None, lemma, form).get_matching_blocks():
            inserted = [INSERT + self.alphabet[letter] for letter in form[written:in_form]]
            actions += [DELETE] * (in_lemma - read) + inserted + [COPY] * length
            read, written = in_lemma + length, in_form + length
        return actions

    @staticmethod
    def pointers(actions: list[int]) -> list[int]:
        """The letters that are consumed before each action."""
        return list(accumulate((action in (COPY, DELETE) for action in actions[:-1]), initial=0))

    def form(self, lemma: list[str], actions: list[int]) -> str:
        steps = ((action, at) for action, at in zip(actions, self.pointers(actions)) if action != DELETE)
        return "".join(lemma[at] if action == COPY else self.names[action - INSERT] for action, at in steps)

    def decoder_inputs(self, lessons: Sequence[Lesson], letter_counts: Tensor) -> tuple[Tensor, Tensor]:
        positions = 1 + padded([self.pointers(actions) for _, actions in lessons])
        is_done = (positions == letter_counts - 1).view(-1)
        barred = torch.zeros(len(is_done), self.choices)
        barred[:, END], barred[:, COPY], barred[:, DELETE] = ~is_done, is_done, is_done
        return flat_rows(positions), barred * BARRED

    def decode(self, encoded: Tensor, batch: Batch) -> Tensor:
        words = encoded.shape[1]
        inputs = torch.cat(
            [pick(encoded, batch.read, words), pick(self.action_table, batch.previous, words)], 2
        )
        hidden = self.run(self.editor, self.drop_out(inputs), batch.action_counts)
        return self.to_action(self.drop_out(hidden).flatten(0, 1)) + batch.barred

    def decoder_multiply_adds(self, letters: int, steps: int) -> int:
        return steps * 4 * self.wide * (2 * self.wide + self.embedding)
