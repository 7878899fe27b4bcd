"""Prints a library's best rate of float32 matrix products, in FLOP/s: `python -m peers.peak LIBRARY`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module

import numpy as np

from peers.serving import Clock

SIDES = (384, 768, 1536)
TRIES = 4


def product(library: str, side: int) -> Callable[[], object]:
    left, right, out = np.random.default_rng(side).random((3, side, side), np.float32)
    if library == "numpy":
        return lambda: np.matmul(left, right, out=out)
    torch = import_module("torch")
    factors = [torch.from_numpy(matrix) for matrix in (left, right)]
    if library == "torch-onednn":
        factors = [factor.to_mkldnn() for factor in factors]
    return lambda: torch.nn.functional.linear(*factors)


def flops_a_second(library: str, side: int) -> float:
    multiply = product(library, side)
    with Clock() as clock:
        multiply()
    return 2 * side**3 / clock.seconds


if __name__ == "__main__":
    print(max(flops_a_second(sys.argv[1], side) for side in SIDES for _ in range(TRIES)))
