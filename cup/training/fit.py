"""Trains the towers and turns users and items into vectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
import torch
from torch import Tensor

from cup.evaluation.metrics import mean_ndcg
from cup.evaluation.protocols import Exam
from cup.model import loop
from cup.model.encoder import Encoder
from cup.model.pairwise import PairwiseTowers, Pools, batches, pairwise_loss
from cup.model.reader import Reader, Rows, Texts, passes
from cup.model.states import States
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Floats, Vectors
from cup.settings import Settings

LEARNING_RATES = {"uniform": 4e-4, "weighted": 4e-5}


@dataclass(frozen=True)
class Lessons:
    """All that training may see."""

    axes: Axes
    reviews: pl.DataFrame
    profiles: Texts
    item_texts: Texts
    pools: Pools
    validation: pl.DataFrame | None
    """Pairs without their text; none in the refit."""


@dataclass(frozen=True)
class Fitted:
    weights: dict[str, Tensor]
    users: Vectors
    items: Vectors
    history: list[loop.Epoch]


def profile_texts(profiles: pl.DataFrame, states: list[States]) -> Texts:
    return Texts(states, np.append(np.flatnonzero(profiles["chunk"] == 0), len(profiles)))


def embed(tower: Callable[[Rows], Tensor], rows: Rows) -> Floats:
    with torch.no_grad():
        return torch.cat([tower(rows[part]) for part in passes(len(rows))]).cpu().numpy()


def fit(encoder: Encoder, lessons: Lessons, settings: Settings, start: dict[str, Tensor] | None) -> Fitted:
    options, axes = settings.train, lessons.axes
    torch.manual_seed(options.seed)
    towers = PairwiseTowers(encoder.top_layer().requires_grad_(not options.frozen), options).to(encoder.device)
    if start:
        towers.load_state_dict(start)
    users = partial(towers.users, Reader(towers.top, lessons.profiles, options.pooling))
    items = partial(towers.items, Reader(towers.top, lessons.item_texts, options.pooling))
    likes = axes.rows(lessons.reviews.filter("liked"))

    def losses(random: np.random.Generator) -> Iterator[Tensor]:
        return (pairwise_loss(batch, users, items) for batch in batches(likes, lessons.pools, options, random))

    def item_vectors() -> Vectors:
        return Vectors.of(embed(items, np.arange(len(axes.items))))

    validate = None
    if lessons.validation is not None and len(asked := lessons.validation.filter("liked", "evaluated")):
        examined = Axes.of(asked, axes.items)
        exam, rows = Exam(examined, lessons.reviews, asked, options.seed), np.unique(axes.rows(asked)[0])

        def validate() -> float:
            return mean_ndcg(exam.full(Vectors.of(embed(users, rows)), item_vectors()).likes)

    rate = options.learning_rate or LEARNING_RATES[settings.negatives.method]
    schedule = loop.Schedule(options.epochs if validate else options.refit_epochs, options.patience, options.seed)
    history = loop.train(towers, torch.optim.Adam(towers.parameters(), rate, fused=True), losses, validate, schedule)
    all_users = Vectors.of(embed(users, np.arange(len(axes.users))))
    return Fitted(towers.state_dict(), all_users, item_vectors(), history)
