"""A character Transformer in PyTorch, as an external learner that gives scores.

wugbench helper > examples/wugbench.py
wugbench run wugs --external 'transformer=python3 examples/transformer.py'
"""

from __future__ import annotations

import math

import torch
import wugbench
from torch import Tensor, nn

PAD, EDGE, UNKNOWN = 0, 1, 2
BATCH = 32


class Network(nn.Module):
    def __init__(self, symbols: int, width: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols, width, padding_idx=PAD)
        self.body = nn.Transformer(width, 4, layers, layers, 2 * width, dropout=0.1, batch_first=True)
        self.output = nn.Linear(width, symbols)

    def embed(self, symbols: Tensor) -> Tensor:
        """Each symbol's vector, plus sines and cosines of its position."""
        width = self.embedding.embedding_dim
        angles = torch.arange(symbols.shape[1])[:, None] / 100 ** (torch.arange(0, width, 2) / width)
        vectors: Tensor = self.embedding(symbols)
        return vectors + torch.cat([angles.sin(), angles.cos()], 1)

    def forward(self, lemmas: Tensor, so_far: Tensor) -> Tensor:
        """The log probability of each next symbol. Shape: words, positions, symbols."""
        hidden = self.body(
            self.embed(lemmas),
            self.embed(so_far),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(so_far.shape[1]),
            src_key_padding_mask=lemmas == PAD,
            memory_key_padding_mask=lemmas == PAD,
            tgt_is_causal=True,
        )
        return torch.log_softmax(self.output(hidden), -1)


def lemma(example: wugbench.Example) -> list[str]:
    return [str(symbol) for _, symbol, _ in example.bindings] + [f"<{tag}>" for tag in example.features]


class Transformer:
    def __init__(self, epochs: int = 20, width: int = 64, layers: int = 2, rate: float = 0.003) -> None:
        self.epochs, self.width, self.layers, self.rate = epochs, width, layers, rate
        torch.set_num_threads(1)

    def encode(self, words: list[list[str]]) -> Tensor:
        rows = [[EDGE, *(self.numbers.get(symbol, UNKNOWN) for symbol in word), EDGE] for word in words]
        return nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)

    def log_probabilities(self, examples: list[wugbench.Example]) -> Tensor:
        """Of each example's whole answer."""
        forms = self.encode([example.symbols for example in examples])
        following: Tensor = self.network(self.encode([lemma(example) for example in examples]), forms[:, :-1])
        return (following.gather(2, forms[:, 1:, None])[:, :, 0] * (forms[:, 1:] != PAD)).sum(1)

    def fit(self, data: wugbench.Data) -> None:
        if data.kind != "inflection":
            raise wugbench.Unsupported("it learns only inflection")
        torch.manual_seed(data.seed)
        seen = {symbol for example in data.train for symbol in lemma(example) + example.symbols}
        self.names = ["", "", "?", *sorted(seen)]
        self.numbers = {name: number for number, name in enumerate(self.names) if number > UNKNOWN}
        self.longest = max(len(example.symbols) for example in data.train) + 4
        self.separator = " " if all(one.answer == " ".join(one.symbols) for one in data.train) else ""
        self.network = Network(len(self.names), self.width, self.layers)

        optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        updates = self.epochs * math.ceil(len(data.train) / BATCH)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, self.rate, updates, pct_start=0.1)
        for _ in range(self.epochs):
            for batch in torch.split(torch.randperm(len(data.train)), BATCH):
                optimiser.zero_grad()
                torch.autograd.backward(-self.log_probabilities([data.train[row] for row in batch]).mean())
                nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
                optimiser.step()
                schedule.step()
        self.network.eval()

    @torch.no_grad()
    def predict(self, examples: list[wugbench.Example]) -> list[str]:
        answers = []
        for start in range(0, len(examples), 8 * BATCH):
            lemmas = self.encode([lemma(example) for example in examples[start : start + 8 * BATCH]])
            forms = torch.full((len(lemmas), 1), EDGE)
            while forms.shape[1] <= self.longest and not (forms[:, 1:] == EDGE).any(1).all():
                forms = torch.cat([forms, self.network(lemmas, forms)[:, -1:].argmax(2)], 1)
            for form in forms[:, 1:].tolist():
                symbols = form[: [*form, EDGE].index(EDGE)]
                answers.append(self.separator.join(self.names[symbol] for symbol in symbols))
        return answers

    @torch.no_grad()
    def score(self, examples: list[wugbench.Example]) -> list[float]:
        return self.log_probabilities(examples).double().exp().tolist()


if __name__ == "__main__":
    wugbench.serve(Transformer, family="connectionist")
