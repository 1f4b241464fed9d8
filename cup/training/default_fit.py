"""Trains the default model: the top layer briefly, then the rest of the towers, then the blend."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from cup.evaluation.split import stand_ins
from cup.model import loop
from cup.model.reader import embed
from cup.model.readings import READINGS, Readings
from cup.model.softmax import SoftmaxTowers, batches, softmax_loss
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Matrix, Vectors
from cup.settings import Settings
from cup.training import blend
from cup.training.co_reviews import item_periods, neighbours, period_marks
from cup.training.default_model import Choices, DefaultModel, Known, Own
from cup.training.lessons import Fitted, Lessons
from cup.training.lexicon import Lexicon

LEARNING_RATE, HEAD_RATE, TOP_RATE, CAUTION = 0.03, 0.03, 0.02, 1.0
SOFT_LABELS, PROFILE_WEIGHTS = 0.3, (0.25, 0.5, 1.0)
MOST_QUIZZED = 2000


def fit(lessons: Lessons, settings: Settings, start: Callable[[str], Path] | None, savepoints: Path | None) -> Fitted:
    torch.manual_seed(settings.train.seed)
    # As by default, but unless it is said, Adagrad warns.
    torch.sparse.check_sparse_tensor_invariants.disable()  # type: ignore[no-untyped-call]
    course = Course(lessons, settings, savepoints)
    if start:
        course.inherit(DefaultModel.load(lessons.encoder, settings, start), Readings.load(start(READINGS)))
        course.train(validated=False)
        course.choose_blend([course.model.choices.profile_weight])
    else:
        if not settings.train.frozen:
            course.tune_top_layer()
        course.freeze_top_layer()
        course.train(validated=True)
        if settings.negatives.method == "weighted":
            course.choose_soft_labels()
        course.choose_blend(PROFILE_WEIGHTS)
    items = course.model.item_vectors(course.item_signals(), course.is_new)
    return Fitted(course.model, items, course.history, asdict(course.model.choices))


class Course:
    def __init__(self, lessons: Lessons, settings: Settings, savepoints: Path | None) -> None:
        self.lessons, self.options, self.savepoints = lessons, settings.train, savepoints
        items, people = lessons.axes.items, lessons.people
        lexicon, count = Lexicon.of(items), len(items)
        towers = SoftmaxTowers(lessons.encoder.top_layer(), lexicon.learned + count, self.options)
        self.towers = towers.to(lessons.encoder.device).eval()
        self.model = model = DefaultModel(
            settings, towers, lexicon, period_marks(people.reviews), Choices(self.options.epochs)
        )
        self.histories, self.described = model.histories(people, count), lexicon.describe(items)
        self.words, reviews = lexicon.words(people.texts), self.histories.sum(axis=0)
        self.is_new = reviews == 0
        review_words = model.unless("review-words", lexicon.review_words(people.reviews, count))
        self.bags = {
            "profile": lexicon.learnable(self.words),
            "content": model.unless("item-features", self.described.learned),
            "reception": sparse.hstack([review_words, sparse.diags_array((reviews > 0).astype(np.float32))], "csr"),
        }
        # Against the mean, so that a new item's prior holds when the refit has more reviews.
        popularity = np.log((reviews + 1) / (reviews.sum() / max((reviews > 0).sum(), 1) + 1))
        popularity = np.where(self.is_new, 1, popularity * ("popularity" not in self.options.without))
        self.plain_signals = {
            "popularity": Vectors.of(popularity[:, None]),
            "time": Vectors.of(item_periods(people.reviews, model.marks, count)),
            "neighbours": Vectors.of(neighbours(self.histories, self.options.seed)),
            "words": Vectors.of(self.described.words),
            "author": Vectors.of(self.described.authors),
        }
        self.quizzed, self.quiz = self._quiz(settings)
        self.periods = model.periods(people)[self.quizzed]
        self.history: list[dict[str, Any]] = []
        self._attach_readers()

    def inherit(self, parent: DefaultModel, readings: Readings) -> None:
        """Takes what was costly to find: the top layer with what it has read, and validation's choices.

        The rest is quick to train, and training it further, rather than afresh, overfits.
        """
        self.towers.top.load_state_dict(parent.towers.top.state_dict())
        self.model.choices, self.model.readings = parent.choices, readings
        self.freeze_top_layer()

    def tune_top_layer(self) -> None:
        """A fixed number of steps, so its cost does not grow with the data."""

        def losses(random: np.random.Generator) -> Iterator[Tensor]:
            return islice(chain.from_iterable(map(self._losses, repeat(random))), self.options.tuning_steps)

        self._run("top-layer", losses, None, 1)

    def freeze_top_layer(self) -> None:
        """From here on, each text is read once."""
        self.towers.top.requires_grad_(False)
        self._attach_readers()
        self.model.readings = Readings.of(self.towers.top.width, [part for r in self.readers for part in r.readings()])

    def train(self, validated: bool) -> None:
        choices = self.model.choices
        validate = (lambda: self._fit_blend()[1]) if validated and self.quiz else None
        choices.epochs = self._run("towers", self._losses, validate, choices.epochs).number

    def choose_soft_labels(self) -> None:
        """Trains again with the negatives' positive weights, and keeps the better towers."""
        if not self.quiz:
            return
        choices, hard = self.model.choices, deepcopy(self.towers.state_dict())
        best = max(epoch["validation"] for epoch in self.history if epoch["phase"] == "towers")
        choices.soft_labels = SOFT_LABELS
        self._run("soft-labels", self._losses, None, choices.epochs)
        self.history[-1]["validation"] = score = self._fit_blend()[1]
        if score <= best:
            choices.soft_labels = 0
            self.towers.load_state_dict(hard)

    def choose_blend(self, profile_weights: Sequence[float]) -> None:
        choices, tried = self.model.choices, []
        if self.quiz:
            for choices.profile_weight in profile_weights:
                choices.weights, score = self._fit_blend()
                tried.append((score, choices.profile_weight, choices.weights))
            _, choices.profile_weight, choices.weights = max(tried, key=lambda trial: trial[0])

    def item_signals(self) -> dict[str, Vectors]:
        return {"towers": Vectors.of(embed(self.items, np.arange(len(self.is_new)))), **self.plain_signals}

    def _attach_readers(self) -> None:
        self.readers = profiles, items = [
            *map(self.model.reader, (self.lessons.people.profiles, self.lessons.item_texts))
        ]
        self.profiles = partial(self.towers.profiles, profiles, self.bags["profile"])
        self.items = partial(self.towers.items, items, self.bags["content"], self.bags["reception"])

    def _losses(self, random: np.random.Generator) -> Iterator[Tensor]:
        for batch in batches(self.histories, self.lessons.pools, self.options, random):
            profiles, items = self.profiles(batch.users), self.items(batch.candidates)
            yield softmax_loss(batch, profiles, items, self.model.choices.soft_labels)

    def _run(
        self,
        phase: str,
        losses: Callable[[np.random.Generator], Iterator[Tensor]],
        validate: Callable[[], float] | None,
        epochs: int,
    ) -> loop.Epoch:
        """Trains heads and table from their starting point, and gives the best epoch."""
        towers, rate = self.towers, self.options.learning_rate or LEARNING_RATE
        towers.reset(*self.readers)
        groups: list[dict[str, Any]] = [
            {"params": [towers.table]},
            {"params": [towers.user_head.weight, towers.item_head.weight], "lr": rate * HEAD_RATE},
        ]
        if towers.top.query.weight.requires_grad:
            groups.append({"params": towers.top.parameters(), "lr": rate * TOP_RATE})
        optimizer = torch.optim.Adagrad(groups, rate, initial_accumulator_value=CAUTION)
        schedule = loop.Schedule(epochs, self.options.patience, self.options.seed)
        history = loop.train(towers, optimizer, losses, validate, schedule, self.savepoints and self.savepoints / phase)
        self.history += [{"phase": phase, **asdict(epoch)} for epoch in history]
        return loop.best_epoch(history)

    def _fit_blend(self) -> tuple[blend.Weights, float]:
        assert self.quiz
        rows, items = self.quizzed, self.item_signals()
        own = Own(self.histories[rows], embed(self.profiles, rows), self.words[rows], self.periods)
        known = Known(np.arange(len(self.is_new)), items["towers"].dense, self.described)
        return blend.fit_blend(self.model.user_signals(own, known), items, self.quiz, self.model.choices.weights)

    def _quiz(self, settings: Settings) -> tuple[np.ndarray, blend.Quiz | None]:
        """The rows of some users with validation likes, and those likes."""
        axes, validation = self.lessons.axes, self.lessons.validation
        if validation is None:
            return np.empty(0, np.int64), None
        # Other items without reviews can have no validation like, or have one by selection: both would skew the prior.
        withheld = stand_ins(axes.items, settings.split)
        candidates = ~self.is_new | withheld if withheld.any() else np.ones_like(withheld)
        sought = Matrix(axes.matrix(validation.filter("liked", "evaluated")).multiply(candidates))
        sought.eliminate_zeros()
        askable = np.flatnonzero(np.diff(sought.indptr))
        rows = np.sort(np.random.default_rng(self.options.seed).permutation(askable)[:MOST_QUIZZED])
        known = Axes(axes.users.gather(rows), axes.items).reviewed(self.lessons.people.reviews)
        head_start = -np.log(settings.split.validation) if withheld.any() else 0.0
        return rows, blend.Quiz(sought[rows], known, candidates, self.is_new, head_start) if len(rows) else None
