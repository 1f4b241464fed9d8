"""The paper's model, from training to vectors."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from cup.evaluation.metrics import mean_ndcg
from cup.evaluation.protocols import Exam
from cup.model import loop
from cup.model.encoder import Encoder
from cup.model.pairwise import PairwiseTowers, batches, pairwise_loss
from cup.model.reader import Reader, Texts, embed
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Rows, Vectors
from cup.settings import Settings
from cup.training.lessons import Fitted, Lessons, People

LEARNING_RATES = {"uniform": 4e-4, "weighted": 4e-5}


class PaperModel:
    edit_gain = 1.0

    def __init__(self, encoder: Encoder, settings: Settings, saved: Callable[[str], Path] | None) -> None:
        top, self._pooling = encoder.top_layer().requires_grad_(not settings.train.frozen), settings.train.pooling
        self.towers = PairwiseTowers(top, settings.train).to(encoder.device)
        if saved:
            self.towers.load_state_dict(load_file(saved("towers.safetensors")))

    def reader(self, texts: Texts) -> Reader:
        return Reader(self.towers.top, texts, self._pooling)

    def users(self, people: People, items: pl.DataFrame, vectors: Vectors) -> Vectors:
        return _vectors(partial(self.towers.users, self.reader(people.profiles)), np.arange(len(people.profiles)))

    def new_items(self, texts: Texts, items: pl.DataFrame) -> Vectors:
        return _vectors(partial(self.towers.items, self.reader(texts)), np.arange(len(texts)))

    def save(self, folder: Path) -> None:
        save_file(self.towers.state_dict(), folder / "towers.safetensors")


def fit(lessons: Lessons, settings: Settings, start: Callable[[str], Path] | None, savepoints: Path | None) -> Fitted:
    options, axes, reviews = settings.train, lessons.axes, lessons.people.reviews
    torch.manual_seed(options.seed)
    model = PaperModel(lessons.encoder, settings, start)
    users = partial(model.towers.users, model.reader(lessons.people.profiles))
    items = partial(model.towers.items, model.reader(lessons.item_texts))
    likes, catalogue = axes.rows(reviews.filter("liked")), np.arange(len(axes.items))

    def losses(random: np.random.Generator) -> Iterator[Tensor]:
        return (pairwise_loss(batch, users, items) for batch in batches(likes, lessons.pools, options, random))

    validate = None
    if lessons.validation is not None and len(asked := lessons.validation.filter("liked", "evaluated")):
        exam, rows = Exam(Axes.of(asked, axes.items), reviews, asked, options.seed), np.unique(axes.rows(asked)[0])

        def validate() -> float:
            return mean_ndcg(exam.full(_vectors(users, rows), _vectors(items, catalogue)).likes)

    rate = options.learning_rate or LEARNING_RATES[settings.negatives.method]
    optimizer = torch.optim.Adam(model.towers.parameters(), rate, fused=True)
    schedule = loop.Schedule(options.refit_epochs if start else options.epochs, options.patience, options.seed)
    history = loop.train(model.towers, optimizer, losses, validate, schedule, savepoints and savepoints / "towers")
    return Fitted(model, _vectors(items, catalogue), [{"phase": "towers", **asdict(epoch)} for epoch in history], {})


def _vectors(tower: Callable[[Rows], Tensor], rows: Rows) -> Vectors:
    return Vectors.of(embed(tower, rows))
