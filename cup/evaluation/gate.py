"""Decides whether a new model may replace the published one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from cup.evaluation.metrics import MAIN_METRIC, list_metrics
from cup.evaluation.protocols import Exam
from cup.evaluation.split import held_out, offered
from cup.evaluation.statistics import paired_difference
from cup.ranking.pairs import Axes, rows_of
from cup.ranking.vectors import Vectors
from cup.settings import Settings

PAIR = ["user_id", "item_id"]


class Finding(NamedTuple):
    text: str
    blocks: bool = False


@dataclass(frozen=True)
class EvaluatedModel:
    """A model that has not seen its split's test part."""

    axes: Axes
    split: pl.DataFrame
    users: Vectors
    items: Vectors

    @property
    def seen(self) -> pl.DataFrame:
        return self.split.filter(pl.col("part") != "test").select(PAIR)

    def vectors_on(self, axes: Axes) -> tuple[Vectors, Vectors]:
        item_rows = rows_of(axes.items["item_id"], self.axes.items["item_id"])
        return self.users[rows_of(axes.users, self.axes.users)], self.items[item_rows]


def against_popularity(user_metrics: pl.DataFrame, settings: Settings) -> Finding:
    main = user_metrics.filter(protocol="full", slice="all", metric=MAIN_METRIC)
    return _compare(main.filter(model="cup"), main.filter(model="popularity"), "popularity", settings)


def against_model(new: EvaluatedModel, old: EvaluatedModel, name: str, settings: Settings) -> Finding:
    """On the users and items that both know, and the test likes that neither has learned from."""
    users = new.axes.users.filter(new.axes.users.is_in(old.axes.users.implode()))
    axes = Axes(users, new.axes.items.join(old.axes.items, on="item_id", how="semi", maintain_order="left"))
    unseen = (
        held_out(new.split, "test")
        .join(old.seen, on=PAIR, how="anti")
        .join(axes.items, on="item_id", how="semi")
        .filter(pl.col("user_id").is_in(users.implode()))
    )
    exam = Exam(axes, pl.concat([new.seen, old.seen]), unseen, settings.evaluate.seed)
    if exam.likes.is_empty():
        return Finding(f"It could not be compared with {name}: they share no held-out like.")
    candidates = np.flatnonzero(offered(axes.items, new.split))
    ours, theirs = (list_metrics(exam.among(candidates, *model.vectors_on(axes)).likes) for model in (new, old))
    return _compare(ours.filter(metric=MAIN_METRIC), theirs.filter(metric=MAIN_METRIC), name, settings)


def against_rows(new: dict[str, int], old: dict[str, int], name: str, settings: Settings) -> Iterator[Finding]:
    for what, before in old.items():
        if new[what] < settings.publish.least_rows * before:
            yield Finding(f"The input has collapsed: {new[what]:,} {what}, where {name} had {before:,}.", blocks=True)


def _compare(ours: pl.DataFrame, theirs: pl.DataFrame, name: str, settings: Settings) -> Finding:
    # With too few resamples no p-value could be small enough, and everything would pass.
    resamples = max(settings.evaluate.resamples, round(10 / settings.publish.significance))
    gap = paired_difference(ours, theirs, settings.evaluate.model_copy(update={"resamples": resamples}))
    if gap is None:
        return Finding(f"It could not be compared with {name}: no like was held out.")
    significant = gap.p_value < settings.publish.significance
    relation = ("better than" if gap.value > 0 else "worse than") if significant else "level with"
    figures = f"NDCG@10 {gap.value:+.3f} on {len(ours):,} users, p = {gap.p_value:.2g}"
    return Finding(f"It is {relation} {name} ({figures}).", blocks=significant and gap.value < 0)
