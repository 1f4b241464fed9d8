"""The paper's model: a head per tower on the shared top layer, a dot product, and binary cross-entropy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from cup.model.pools import Pools, Rows
from cup.model.reader import Reader
from cup.model.top_layer import TopLayer

if TYPE_CHECKING:
    from cup.settings.training import TrainSettings


@dataclass(frozen=True)
class Batch:
    users: Rows
    items: Rows
    labels: NDArray[np.float32]
    """A sample's positive and negative clones equal one row with a soft label."""


class PairwiseTowers(nn.Module):
    def __init__(self, top: TopLayer, settings: "TrainSettings") -> None:
        super().__init__()
        self.top, self.chunk_pooling = top, settings.chunk_pooling
        self.user_head, self.item_head = (
            nn.Sequential(
                nn.Linear(top.width, settings.dimensions),
                nn.ReLU(),
                nn.Linear(settings.dimensions, settings.dimensions),
            )
            for _ in range(2)
        )

    def users(self, reader: Reader, rows: Rows) -> Tensor:
        return reader(rows, self.user_head, self.chunk_pooling)

    def items(self, reader: Reader, rows: Rows) -> Tensor:
        return reader(rows, self.item_head, self.chunk_pooling)


def batches(
    likes: tuple[Rows, Rows], pools: Pools, settings: "TrainSettings", random: np.random.Generator
) -> Iterator[Batch]:
    """One epoch: every like once, each with fresh negatives."""
    order = random.permutation(len(likes[0]))
    for start in range(0, len(order), settings.batch_size):
        users, items = (side[order[start : start + settings.batch_size]] for side in likes)
        drawers, drawn, weights = pools.draw(users.repeat(settings.negatives_per_like), random)
        yield Batch(np.append(users, drawers), np.append(items, drawn), np.append(np.ones(len(users), "f4"), weights))


def pairwise_loss(batch: Batch, users: Callable[[Rows], Tensor], items: Callable[[Rows], Tensor]) -> Tensor:
    """Each distinct text of the batch goes through its tower once."""
    scores = (_once_each(users, batch.users) * _once_each(items, batch.items)).sum(1)
    return functional.binary_cross_entropy_with_logits(scores, torch.from_numpy(batch.labels).to(scores.device))


def _once_each(tower: Callable[[Rows], Tensor], rows: Rows) -> Tensor:
    distinct, places = np.unique(rows, return_inverse=True)
    vectors = tower(distinct)
    # Unlike indexing, index_select adds up its gradient in a fixed order on the CPU.
    return vectors.index_select(0, torch.from_numpy(places).to(vectors.device))
