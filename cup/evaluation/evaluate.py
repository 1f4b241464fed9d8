"""Measures the model and the baselines on the test part."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from cup.evaluation.baselines import BASELINES, TrainingData
from cup.evaluation.metrics import list_metrics, sampled_metrics
from cup.evaluation.protocols import LIST_LENGTH, Exam, Protocol
from cup.evaluation.slices import slices_of
from cup.evaluation.split import held_out, offered
from cup.evaluation.statistics import estimate, paired_difference
from cup.progress import track
from cup.ranking.bm25 import SearchIndex
from cup.ranking.vectors import Vectors
from cup.settings.evaluate import EvaluateSettings

MODEL = "cup"
MEASURE = ["model", "protocol", "slice", "metric"]
_names = dict.fromkeys(MEASURE, pl.String())
PER_USER = pl.Schema({**_names, "user_id": pl.String(), "total": pl.Float64(), "count": pl.Int64()})
METRICS = pl.Schema(
    {**_names, "value": pl.Float64(), "interval": pl.List(pl.Float64), "users": pl.Int64(), "p_value": pl.Float64()}
)


def evaluate(
    model: tuple[Vectors, Vectors],
    data: TrainingData,
    split: pl.DataFrame,
    index: Callable[[], SearchIndex],
    settings: EvaluateSettings,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The metrics table, and the figures for each user that it is made from. Both are empty with no test like."""
    exam = Exam(data.axes, split.filter(pl.col("part") != "test"), held_out(split, "test"), settings.seed)
    if exam.likes.is_empty():
        return METRICS.to_frame(), PER_USER.to_frame()
    protocols = _protocols(exam, data, split, index, settings)
    slices = slices_of(exam.likes, data.reviews)
    figures, coverages = [], []
    for name in track(dict.fromkeys([MODEL, "popularity", *settings.baselines]), "evaluating"):
        vectors = model if name == MODEL else BASELINES[name](data)
        for protocol, rank in protocols.items():
            ranked = rank(*vectors)
            metrics = sampled_metrics if protocol in ("standard", "search") else list_metrics
            for group, likes in slices.items():
                within = ranked.likes.join(likes, on=["user_id", "item_id"], how="semi", maintain_order="left")
                labels = {"model": pl.lit(name), "protocol": pl.lit(protocol), "slice": pl.lit(group)}
                figures.append(metrics(within).with_columns(**labels).select(PER_USER.names()))
            if ranked.coverage is not None:
                users = exam.likes["user_id"].n_unique()
                coverages.append((name, protocol, "all", f"coverage@{LIST_LENGTH}", ranked.coverage, None, users, None))
    per_user = pl.concat(figures)
    return pl.DataFrame([*_summaries(per_user, settings), *coverages], METRICS, orient="row"), per_user


def _protocols(
    exam: Exam, data: TrainingData, split: pl.DataFrame, index: Callable[[], SearchIndex], settings: EvaluateSettings
) -> dict[str, Protocol]:
    candidates = offered(data.axes.items, split)
    makers: dict[str, Callable[[], Protocol]] = {
        "full": lambda: partial(exam.among, np.flatnonzero(candidates)),
        "new-items": lambda: partial(exam.among, np.flatnonzero(candidates & (data.likes.sum(axis=0) == 0))),
        "standard": lambda: partial(exam.against, exam.uniform_rivals),
        "search": lambda: partial(exam.against, exam.search_rivals(index())),
    }
    return {name: makers[name]() for name in dict.fromkeys(["full", *settings.protocols])}


def _summaries(per_user: pl.DataFrame, settings: EvaluateSettings) -> Iterator[tuple[object, ...]]:
    """A baseline's p-value is that of its paired difference from the model."""
    groups = per_user.partition_by(MEASURE, as_dict=True)
    for measure in sorted(groups, key=lambda measure: len(groups[measure]), reverse=True):
        rows, (name, *rest) = groups[measure], measure
        mean = estimate(rows, settings)
        gap = None if name == MODEL else paired_difference(groups[MODEL, *rest], rows, settings)
        yield *measure, mean.value, list(mean.interval), len(rows), gap.p_value if gap else None
