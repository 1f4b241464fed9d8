"""Weighted sums of a table's rows, and dropout, both at a fraction of the cost of torch's own on a CPU."""

from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from cup.model.pools import Rows


class Bags(Protocol):
    """Weighted sets of numbers, as the rows of a CSR matrix."""

    indptr: Rows
    indices: Rows
    data: NDArray[np.float32]


def survivors(count: int, dropped: float, device: torch.device | None = None) -> Tensor:
    """Whether each of some values stays. One random number decides for eight, so `dropped` counts in 256ths."""
    words = torch.empty(-(-count // 8), dtype=torch.int64, device=device).random_(-(2**63), None)
    return words.view(torch.uint8)[:count] >= round(256 * dropped)


def dropout(values: Tensor, dropped: float) -> Tensor:
    return values * survivors(values.numel(), dropped, values.device).view(values.shape) / (1 - dropped)


def bag_sums(table: Tensor, features: Rows, owners: Rows, weights: NDArray[np.float32], count: int) -> Tensor:
    """For each of `count` owners, which are in order, the weighted sum of its features' rows."""
    sums: Tensor = _BagSums.apply(table, features, owners, weights, count)  # type: ignore[no-untyped-call]
    return sums


class _BagSums(torch.autograd.Function):
    """The gradient is the same kind of sum with owners and features swapped. It has a row for each distinct feature
    alone, so a step's cost does not grow with the table."""

    @staticmethod
    def forward(saved: Any, table: Tensor, features: Rows, owners: Rows, weights: Any, count: int) -> Tensor:
        saved.entries, saved.shape = (features, owners, weights), table.shape
        return _sums(table, features, np.searchsorted(owners, np.arange(count)), weights)

    @staticmethod
    def backward(saved: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), (features, owners, weights) = gradients, saved.entries
        # A sort of whole numbers that end in their own place is several times quicker than a stable argsort.
        keys = np.sort((features.astype(np.int64) << 32) + np.arange(len(features)))
        features, order = keys >> 32, keys & (2**32 - 1)
        starts = np.flatnonzero(np.diff(features, prepend=-1) != 0)
        rows = _sums(gradient.contiguous(), owners.take(order), starts, weights.take(order))
        distinct = torch.as_tensor(features[None, starts], device=rows.device)
        summed = torch.sparse_coo_tensor(distinct, rows, saved.shape, is_coalesced=True, check_invariants=False)
        return summed, None, None, None, None


def _sums(table: Tensor, members: Rows, starts: Rows, weights: NDArray[np.float32]) -> Tensor:
    tensor = partial(torch.as_tensor, device=table.device)
    places, factors = tensor(members, dtype=torch.int64), tensor(weights)
    return functional.embedding_bag(places, table.detach(), tensor(starts), mode="sum", per_sample_weights=factors)
