"""What is measured, and how a contest is judged."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median, variance


@dataclass
class Bench:
    wugbench: str
    torch_python: str
    #: Tiny sizes, which show that everything runs and nothing about speed.
    smoke: bool
    #: An empty folder for the data and the runs.
    folder: Path


@dataclass
class Entrant:
    """One learner's runs in one contest."""

    name: str
    cpu_s: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    #: The CPU seconds after which it was stopped, if it did not finish.
    stopped_after_s: float | None = None

    def add(self, cpu_s: float, accuracy: float) -> None:
        self.cpu_s.append(cpu_s)
        self.accuracy.append(accuracy)

    @property
    def seconds(self) -> float:
        return self.stopped_after_s or median(self.cpu_s)

    def variance_of_accuracy(self, test_size: int) -> float:
        """Of the mean over the runs. Few runs can agree by chance, so the test's own noise is the floor."""
        of_test = mean(self.accuracy) * (1 - mean(self.accuracy)) / test_size
        return max(of_test, variance(self.accuracy) if len(self.accuracy) > 1 else 0) / len(self.accuracy)


@dataclass
class Outcome:
    contest: str
    size: str
    test_size: int
    target: float | None
    ours: Entrant
    peers: list[Entrant]
    #: Our learner with its options.
    learner: str
    #: The useful FLOPs of one fit's dense matrix products.
    flops: float | None = None
    #: For each run, the switches with which PyTorch was fastest.
    formulations: list[list[str]] = field(default_factory=list)

    @property
    def fastest_peer(self) -> Entrant:
        return min((peer for peer in self.peers if peer.cpu_s), key=lambda peer: peer.seconds)

    @property
    def ratio(self) -> float:
        return self.fastest_peer.seconds / self.ours.seconds

    @property
    def is_less_accurate(self) -> bool:
        """By more than two standard errors."""
        noise = sum(side.variance_of_accuracy(self.test_size) for side in (self.ours, self.fastest_peer))
        return mean(self.fastest_peer.accuracy) - mean(self.ours.accuracy) > 2 * math.sqrt(noise)

    @property
    def verdict(self) -> str:
        if self.target is None:
            return ""
        if self.ratio < self.target:
            return "missed"
        return "missed: less accurate" if self.is_less_accurate else "met"


@dataclass
class Wait:
    """One thing that users wait for."""

    what: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    peak_memory_mb: float | None = None
    #: Each run behind the value.
    wall_s: list[float] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if self.at_most is None and self.at_least is None:
            return ""
        return "met" if (self.at_least or 0) <= self.value <= (self.at_most or math.inf) else "missed"
