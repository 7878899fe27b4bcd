"""What the training loop needs of a network."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor

from peers.serving import Example, Options, Training

Lesson = TypeVar("Lesson")
Batch = TypeVar("Batch")


class Network(ABC, Generic[Lesson, Batch]):
    #: The options that the port knows at one value only.
    fixed: Options = {"optimiser": "dense-adam"}
    #: Other ways to compute the same function. Training tries every combination, and keeps the fastest.
    switches: tuple[str, ...] = ()
    #: The training examples, by number.
    lessons: list[Lesson]

    def __init__(self, options: Options, training: Training) -> None:
        for name, value in self.fixed.items():
            if options[name] != value:
                raise ValueError(f"the port has only {name}={value}")
        self.options = options
        self.switched_on: tuple[str, ...] = ()
        self.parameters: list[Tensor] = []
        self.encode(training)

    @abstractmethod
    def encode(self, training: Training) -> None:
        """Numbers the symbols, and sets `lessons`."""

    @abstractmethod
    def initialise(self) -> None:
        """Draws new weights, and adds them to `parameters`."""

    @abstractmethod
    def batch(self, lessons: Sequence[Lesson]) -> Batch:
        """Tensors that depend on no weight."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """Summed over the batch."""

    @abstractmethod
    def predict(self, examples: list[Example]) -> list[str]: ...

    def multiply_adds(self) -> int | None:
        """Of one epoch's dense products, forward and backward, without padding or sparse inputs."""
        return None

    def rate(self, progress: float) -> float:
        return float(self.options["rate"]) * (1 - progress)

    def uniform(self, *shape: int, scale: float = 1.0) -> Tensor:
        limit = scale * self.options.get("range", 1.0)
        self.parameters.append(torch.empty(shape).uniform_(-limit, limit).requires_grad_())
        return self.parameters[-1]

    def dense(self, inputs: int, outputs: int) -> Dense:
        weights = self.uniform(inputs, outputs, scale=math.sqrt(3 / inputs))
        return Dense(weights, self.uniform(outputs, scale=0))


class Dense:
    """Lighter to call than `nn.Linear`. At these sizes, sending the products to oneDNN gained nothing."""

    def __init__(self, weights: Tensor, bias: Tensor) -> None:
        self.weights, self.bias = weights, bias

    def __call__(self, rows: Tensor) -> Tensor:
        return torch.addmm(self.bias, rows, self.weights)
