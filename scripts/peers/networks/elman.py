"""Elman's layer, whose context passes no gradient, over sentences that are packed without padding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

#: Keeps the loop's activations and gives the gradient directly, where autograd needs one more product.
OWN_BACKWARD = "own backward"


class Packing:
    """One row for each word: all first words, then all second words, with the longest sentence first."""

    def __init__(self, lengths: Sequence[int]) -> None:
        counts = np.array(lengths)
        order = np.argsort(-counts, kind="stable")
        present = np.arange(counts.max())[:, None] < counts[order]
        self.sizes: list[int] = present.sum(1).tolist()
        self.step, place = present.nonzero()
        self.sentence = order[place]
        self.in_text = (counts.cumsum() - counts)[self.sentence] + self.step

    def pack(self, sentences: Sequence[Sequence[int] | NDArray[Any]]) -> Tensor:
        return torch.from_numpy(np.concatenate(sentences)[self.in_text])


def unroll(drive: Tensor, weights: Tensor, sizes: list[int], self_link: float) -> tuple[Tensor, Tensor]:
    """Each row's hidden layer and context, without a graph."""
    hidden, weights = drive.detach().clone(), weights.detach()
    context, contexts, rows = torch.full((sizes[0], len(weights)), 0.5), [], sizes[0]
    for step, size in zip(hidden.split_with_sizes(sizes), sizes):
        if size < rows:
            context, rows = context[:size], size
        contexts.append(context)
        step.addmm_(context, weights).sigmoid_()
        context = torch.add(step, context, alpha=self_link) if self_link else step
    return hidden, torch.cat(contexts)


class Unrolled(torch.autograd.Function):
    @staticmethod
    def forward(saved: Any, drive: Tensor, weights: Tensor, sizes: list[int], self_link: float) -> Tensor:
        hidden, contexts = unroll(drive, weights, sizes, self_link)
        saved.save_for_backward(hidden, contexts)
        return hidden

    @staticmethod
    def backward(saved: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        hidden, contexts = saved.saved_tensors
        of_drive = torch.ops.aten.sigmoid_backward.default(gradients[0], hidden)
        return of_drive, contexts.t().mm(of_drive), None, None


def elman(
    drive: Tensor, weights: Tensor, sizes: list[int], switched_on: tuple[str, ...], self_link: float = 0.0
) -> Tensor:
    if OWN_BACKWARD in switched_on:
        hidden: Tensor = Unrolled.apply(drive, weights, sizes, self_link)  # type: ignore[no-untyped-call]
        return hidden
    return torch.addmm(drive, unroll(drive, weights, sizes, self_link)[1], weights).sigmoid_()
