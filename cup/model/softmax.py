"""The default model's towers: unit vectors, trained by a softmax over a sample of the items."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from cup.model.bags import Bags, bag_sums, dropout, survivors
from cup.model.pools import Pools, Rows
from cup.model.reader import Reader, spans
from cup.model.top_layer import TopLayer

if TYPE_CHECKING:
    from cup.settings.training import TrainSettings

SHARPNESS = 3.0
TEXT_DROPOUT, FEATURE_DROPOUT = 0.2, 0.3
# This often, an item is shown as if nobody had reviewed it, so that the tower works for new ones.
AS_NEW = 0.5
PROFILE_LOSS = 0.5
MOST_REVIEWS_PER_STEP, LEAST_STEPS = 32, 10
INITIAL_LENGTH, TEXTS_TO_RESET, LEAST_SPREAD = 0.4, 1024, 1e-4


class Head(nn.Module):
    """Takes away what all of a side's texts have in common, and projects the rest."""

    centre: Tensor

    def __init__(self, width: int, dimensions: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.weight = nn.Parameter(torch.zeros(width, dimensions))

    def centred(self, texts: Tensor) -> Tensor:
        return functional.normalize(functional.normalize(texts) - self.centre)

    def forward(self, texts: Tensor) -> Tensor:
        centred = self.centred(texts)
        return (dropout(centred, TEXT_DROPOUT) if self.training else centred) @ self.weight


class SoftmaxTowers(nn.Module):
    def __init__(self, top: TopLayer, features: int, settings: "TrainSettings") -> None:
        super().__init__()
        self.top, self.chunk_pooling = top, settings.chunk_pooling
        self.user_head, self.item_head = (Head(top.width, settings.dimensions) for _ in range(2))
        self.table = nn.Parameter(torch.zeros(features, settings.dimensions))

    @torch.no_grad()
    def reset(self, *readers: Reader) -> None:
        """From samples of profiles and of items. Untrained, the towers then rank by the encoder's own likeness."""
        samples = (np.unique(np.linspace(0, len(reader) - 1, TEXTS_TO_RESET).astype(int)) for reader in readers)
        profiles, items = (read(rows, nn.Identity(), "mean") for read, rows in zip(readers, samples, strict=True))
        for head, texts in ((self.user_head, profiles), (self.item_head, items)):
            head.centre.copy_(functional.normalize(texts).sum(0) / (len(texts) + 1))
        centred = self.item_head.centred(items)
        spreads, directions = torch.linalg.eigh(centred.T @ centred)
        # Few items span few directions. Rounding alone would choose the others, differently on every machine.
        directions = directions[:, spreads > LEAST_SPREAD * spreads[-1]].flip(1)[:, : self.table.shape[1]]
        directions *= directions.sum(0).sign()
        # A dimension that has no direction and starts at zero would stay there.
        noise = 1e-3 * torch.randn(self.item_head.weight.shape, generator=torch.Generator().manual_seed(0))
        for head in (self.user_head, self.item_head):
            head.weight.copy_(noise)
            head.weight[:, : directions.shape[1]] += INITIAL_LENGTH * directions
        self.table.zero_()

    def profiles(self, reader: Reader, words: Bags, rows: Rows) -> Tensor:
        return functional.normalize(reader(rows, self.user_head, self.chunk_pooling) + self._sum(words, rows))

    def items(self, reader: Reader, content: Bags, reception: Bags, rows: Rows) -> Tensor:
        """`content` is what the catalogue says of an item, and `reception` what only its reviews can tell."""
        described = reader(rows, self.item_head, self.chunk_pooling) + self._sum(content, rows)
        return functional.normalize(described + self._sum(reception, rows, AS_NEW))

    def _sum(self, bags: Bags, rows: Rows, dropped_whole: float = 0) -> Tensor:
        places, owners = spans(bags.indptr, rows)
        weights = bags.data[places]
        if self.training:
            if dropped_whole:
                kept = survivors(len(rows), dropped_whole).numpy()[owners]
            else:
                kept, weights = survivors(len(places), FEATURE_DROPOUT).numpy(), weights / (1 - FEATURE_DROPOUT)
            places, owners, weights = (entries.compress(kept) for entries in (places, owners, weights))
        return bag_sums(self.table, bags.indices[places], owners, weights, len(rows))


@dataclass(frozen=True)
class Batch:
    """Some users with their reviews. `owners` number the users, and `reviewed` and `drawn` the candidates."""

    users: Rows
    candidates: Rows
    offsets: NDArray[np.float32]
    """Log popularity, so that the towers need not learn it, less the log chance of being a candidate."""
    owners: Rows
    reviewed: Rows
    strengths: NDArray[np.float32]
    drawn_owners: Rows
    drawn: Rows
    positive_weights: NDArray[np.float32]


def batches(histories: Bags, pools: Pools, settings: "TrainSettings", random: np.random.Generator) -> Iterator[Batch]:
    """One epoch. A batch's candidates are its users' items and draws from their pools."""
    popularity, sizes = np.bincount(histories.indices), np.diff(histories.indptr)
    order = random.permutation(np.flatnonzero(sizes))
    ends = sizes[order].clip(max=MOST_REVIEWS_PER_STEP).cumsum()
    steps = max(LEAST_STEPS, round(ends[-1] / settings.batch_size))
    for users in filter(len, np.split(order, np.searchsorted(ends, ends[-1] * np.arange(1, steps) / steps))):
        places, owners = spans(histories.indptr, users)
        places = places[np.lexsort((random.random(len(places)), owners))]
        kept = np.arange(len(owners)) - np.searchsorted(owners, owners) < MOST_REVIEWS_PER_STEP
        places, owners = places[kept], owners[kept]
        drawers, drawn, weights = pools.draw(users[owners].repeat(settings.negatives_per_like), random)
        # An item with no review would only ever be pushed down.
        known = popularity[drawn.clip(max=len(popularity) - 1)] * (drawn < len(popularity)) > 0
        candidates, numbers = np.unique(np.append(histories.indices[places], drawn[known]), return_inverse=True)
        expected = popularity[candidates] * len(places) / len(histories.indices) + len(drawn) / len(popularity)
        sorter = users.argsort()
        yield Batch(
            users,
            candidates,
            np.log(popularity[candidates] / -np.expm1(-expected)).astype(np.float32),
            owners,
            numbers[: len(places)],
            histories.data[places],
            sorter[np.searchsorted(users, drawers[known], sorter=sorter)],
            numbers[len(places) :],
            weights[known],
        )


def softmax_loss(batch: Batch, profiles: Tensor, items: Tensor, soft_labels: float) -> Tensor:
    """Each review is predicted from the user's other items and, apart from that, from the profile.

    Apart, because the profile quotes the review: together, the user tower would learn to lean on that.
    """
    tensor = partial(torch.as_tensor, device=items.device)
    owners, reviewed, strengths = map(tensor, (batch.owners, batch.reviewed, batch.strengths))
    own = items.index_select(0, reviewed)
    parts = own * strengths.unsqueeze(1)
    sums = parts.new_zeros(len(batch.users), parts.shape[1]).index_add(0, owners, parts)
    sizes = torch.bincount(owners)[owners]
    offsets = tensor(batch.offsets).repeat(len(batch.users), 1)
    offsets[owners, reviewed] = -1e4  # a user's items are no rivals of each other
    own_offsets = tensor(batch.offsets)[reviewed]

    def surprise(scores: Tensor, rivals: Tensor) -> Tensor:
        return functional.softplus(rivals - SHARPNESS * scores - own_offsets)

    others = functional.normalize(sums.index_select(0, owners) - parts, eps=1e-3)
    rivals = torch.addmm(offsets.index_select(0, owners), others, items.T, alpha=SHARPNESS).logsumexp(1)
    logits = torch.addmm(offsets, profiles, items.T, alpha=SHARPNESS)
    totals = logits.logsumexp(1)
    from_items = surprise((others * own).sum(1), rivals) * (sizes > 1)
    from_profile = surprise((profiles.index_select(0, owners) * own).sum(1), totals.index_select(0, owners))
    loss = ((from_items + PROFILE_LOSS * from_profile) * strengths).sum()
    if soft_labels:
        drawers = tensor(batch.drawn_owners)
        drawn = logits.flatten().index_select(0, drawers * len(items) + tensor(batch.drawn))
        surprises = (totals.index_select(0, drawers) - drawn).clamp(max=100)
        loss = loss + soft_labels * (surprises * tensor(batch.positive_weights)).sum()
    return loss
