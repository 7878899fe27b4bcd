"""Greedy search. It is not timed, so it runs each prefix anew and keeps no state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from torch import Tensor

Input = TypeVar("Input")
#: The word or action that ends a sequence, and stands before its first.
END = 0
BATCH = 64


def greedy(
    inputs: Sequence[Input], most_steps: int, last_step: Callable[[list[tuple[Input, list[int]]]], Tensor]
) -> list[list[int]]:
    """`last_step` gets inputs with whole sequences, and gives the net input of each one's last step."""
    found: list[list[int]] = [[] for _ in inputs]
    for start in range(0, len(inputs), BATCH):
        unfinished = list(range(len(inputs))[start : start + BATCH])
        for _ in range(most_steps):
            best = last_step([(inputs[row], [*found[row], END]) for row in unfinished]).argmax(1).tolist()
            continued = {row: choice for row, choice in zip(unfinished, best) if choice != END}
            for row, choice in continued.items():
                found[row].append(choice)
            if not (unfinished := list(continued)):
                break
    return found
