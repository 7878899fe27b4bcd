"""The one training loop. Its clock runs for the first weights and the updates, but not for making batches."""

from __future__ import annotations

import json
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from peers.networks.network import Network
from peers.serving import Clock, Example, Options, Training

#: The training examples on which the formulations race, and those on which the winner warms up.
TRIAL, WARM_UP = 192, 1000
#: Batches are made this many at a time, so that making them does not cool the cache for each update.
BATCHES_AHEAD = 32

Step = Callable[[list[Tensor], float], None]
#: Batches, each with its number of examples.
Stretch = list[tuple[Any, int]]


# Both call the kernels behind `torch.optim` directly: its bookkeeping costs more than a small step.
def adam(parameters: list[Tensor]) -> Step:
    means, squares = ([torch.zeros_like(weights) for weights in parameters] for _ in range(2))
    count = torch.zeros(())

    def step(gradients: list[Tensor], rate: float) -> None:
        counts = [count.add_(1)] * len(parameters)
        torch._fused_adam_(
            parameters, gradients, means, squares, [], counts,
            lr=rate, beta1=0.9, beta2=0.999, weight_decay=0.0, eps=1e-8, amsgrad=False, maximize=False,
        )  # fmt: skip

    return step


def sgd(parameters: list[Tensor]) -> Step:
    return lambda gradients, rate: torch._foreach_add_(parameters, gradients, alpha=-rate)


def descend(network: Network[Any, Any], stretches: Iterable[Stretch], updates: int) -> float:
    """Trains from new weights, and returns the CPU seconds."""
    with Clock() as clock:
        network.parameters = []
        network.initialise()
        optimiser = {"dense-adam": adam, "sgd": sgd}[network.options.get("optimiser", "sgd")]
        step = optimiser([weights.detach() for weights in network.parameters])
    rates = (network.rate(update / updates) for update in range(updates))
    for stretch in stretches:
        shares = [torch.tensor(1 / count) for _, count in stretch]
        with clock:
            for (batch, _), share, rate in zip(stretch, shares, rates):
                gradients = torch.autograd.grad(network.loss(batch), network.parameters, share)
                step([gradient.contiguous() for gradient in gradients], rate)
    return clock.seconds


class Trainer:
    def __init__(self, kind: type[Network[Any, Any]], options: Options, notes: Path) -> None:
        self.kind, self.options, self.notes = kind, options, notes
        self.size: int = options["batch"]

    def batches(self, lessons: Sequence[Any]) -> Stretch:
        chunks = (lessons[start : start + self.size] for start in range(0, len(lessons), self.size))
        return [(self.network.batch(chunk), len(chunk)) for chunk in chunks]

    def epochs(self, shuffler: random.Random) -> Iterator[Stretch]:
        lessons, ahead = list(self.network.lessons), BATCHES_AHEAD * self.size
        for _ in range(self.options["epochs"]):
            shuffler.shuffle(lessons)
            for start in range(0, len(lessons), ahead):
                yield self.batches(lessons[start : start + ahead])

    def warm_up(self, shuffler: random.Random) -> None:
        """Leaves the fastest formulation switched on, with its kernels compiled."""
        network = self.network
        batches = self.batches(shuffler.sample(network.lessons, min(WARM_UP, len(network.lessons))))
        trial = batches[: math.ceil(TRIAL / self.size)]

        def seconds(switched_on: tuple[str, ...]) -> float:
            network.switched_on = switched_on
            return min(descend(network, [trial], len(trial)) for _ in range(3))

        counts = range(len(network.switches) + 1)
        formulations = (chosen for count in counts for chosen in combinations(network.switches, count))
        network.switched_on = min(formulations, key=seconds)
        descend(network, [batches], len(batches))

    def fit(self, training: Training) -> float:
        network = self.network = self.kind(self.options, training)
        shuffler, epochs = random.Random(training["seed"]), self.options["epochs"]
        self.warm_up(shuffler)
        torch.manual_seed(training["seed"])
        updates = epochs * math.ceil(len(network.lessons) / self.size)
        seconds = descend(network, self.epochs(shuffler), updates)
        multiply_adds = network.multiply_adds()
        note = {"formulation": network.switched_on, "flops": multiply_adds and 2 * epochs * multiply_adds}
        with self.notes.open("a") as notes:
            print(json.dumps(note), file=notes)
        return seconds

    def predict(self, examples: list[Example]) -> list[str]:
        with torch.no_grad():
            return self.network.predict(examples)
