"""Divides reviews into training, validation and test parts."""

from collections.abc import Callable
from datetime import UTC, datetime, time

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cup.errors import CupError
from cup.hashing import draw
from cup.settings.split import SplitSettings

TRAIN, VALIDATION, TEST = pl.lit("train"), pl.lit("validation"), pl.lit("test")
IN_TRAINING = pl.col("part") == "train"


def split_reviews(reviews: pl.DataFrame, items: pl.DataFrame, settings: SplitSettings) -> pl.DataFrame:
    """One row per review: user_id, item_id, part, liked, evaluated (the user is) and withheld (the item is).

    A withheld item stands in for a new one, so the evaluated model must learn nothing about it.
    """
    rows = reviews.select("user_id", "item_id", "liked", "timestamp").join(
        item_groups(items, settings), on="item_id", maintain_order="left"
    )
    rows = rows.with_columns(evaluated=pl.col("user_id").is_in(_evaluated_users(rows, settings).implode()))
    rows = rows.with_columns(part=METHODS[settings.method](rows, settings))
    if settings.method != "time":  # there, a like that is given back would come from the future
        rows = _give_back_last_likes(rows.with_columns(part=pl.coalesce("withheld_for", "part")))
    has_history = (pl.col("liked") & IN_TRAINING & pl.col("withheld_for").is_null()).any().over("user_id")
    return rows.select(
        "user_id",
        "item_id",
        "part",
        "liked",
        evaluated=pl.col("evaluated") & has_history,
        withheld=pl.col("withheld_for").is_not_null(),
    )


def training_reviews(reviews: pl.DataFrame, split: pl.DataFrame) -> pl.DataFrame:
    """All that an evaluated model may see. A withheld item's review that was given back waits for the refit."""
    visible = split.filter(IN_TRAINING & ~pl.col("withheld"))
    return reviews.join(visible, on=["user_id", "item_id"], how="semi", maintain_order="left")


def held_out(split: pl.DataFrame, part: str) -> pl.DataFrame:
    return split.filter(pl.col("part") == part).drop("part")


def offered(items: pl.DataFrame, split: pl.DataFrame) -> NDArray[np.bool_]:
    """An item withheld for validation can have no test like, so listing it would count against a model unfairly."""
    spent = split.filter("withheld", part="validation").join(split.filter(part="test"), on="item_id", how="anti")
    return ~items["item_id"].is_in(spent["item_id"].implode()).to_numpy()


def stand_ins(items: pl.DataFrame, settings: SplitSettings) -> NDArray[np.bool_]:
    """Which items are withheld for validation, reviewed or not."""
    return item_groups(items, settings)["withheld_for"].eq_missing("validation").to_numpy()


def item_groups(items: pl.DataFrame, settings: SplitSettings) -> pl.DataFrame:
    """Editions share an author and a fate; an item with no author is a group of its own."""
    chance = pl.lit(_draws(items["work_id"], settings, "work"))
    withheld_for = (
        pl.when(settings.method == "time")
        .then(None)
        .when(chance < settings.new_validation_items)
        .then(VALIDATION)
        .when(chance >= 1 - settings.new_test_items)
        .then(TEST)
    )
    author = pl.coalesce("by " + pl.col("author").min().over("work_id"), "work " + pl.col("work_id"))
    return items.select("item_id", "work_id", author=author, withheld_for=withheld_for)


def _evaluated_users(rows: pl.DataFrame, settings: SplitSettings) -> pl.Series:
    authors = rows.filter("liked").group_by("user_id").agg(pl.col("author").n_unique())
    users = authors.filter(pl.col("author") >= settings.min_authors)["user_id"]
    return users.gather(_draws(users, settings, "user").arg_sort()).head(settings.max_users or len(users))


def _draws(names: pl.Series, settings: SplitSettings, purpose: str) -> pl.Series:
    return pl.Series(draw(names, settings.seed, purpose), dtype=pl.Float64)


def _pair_draws(rows: pl.DataFrame, group: str, settings: SplitSettings) -> pl.Expr:
    return pl.lit(_draws(rows["user_id"] + "\0" + rows[group], settings, "pair"))


def _parts(is_test: pl.Expr, is_held_out: pl.Expr) -> pl.Expr:
    return pl.when(is_held_out).then(pl.when(is_test).then(TEST).otherwise(VALIDATION)).otherwise(TRAIN)


def _by_share(chance: pl.Expr, settings: SplitSettings) -> pl.Expr:
    return _parts(chance < settings.test, pl.col("evaluated") & (chance < settings.test + settings.validation))


def _by_author(rows: pl.DataFrame, settings: SplitSettings) -> pl.Expr:
    return _by_share(_pair_draws(rows, "author", settings), settings)


def _at_random(rows: pl.DataFrame, settings: SplitSettings) -> pl.Expr:
    return _by_share(_pair_draws(rows, "work_id", settings), settings)


def _by_author_count(rows: pl.DataFrame, settings: SplitSettings) -> pl.Expr:
    liked_author = pl.col("liked").any().over("user_id", "author")
    ranked = rows.with_columns(chance=pl.when(liked_author).then(_pair_draws(rows, "author", settings)))
    ranked = ranked.with_columns(place=pl.col("chance").rank("dense").over("user_id"))
    ranked = ranked.with_columns(authors=pl.col("place").max().over("user_id"))
    place, authors = pl.lit(ranked["place"]), pl.lit(ranked["authors"])
    tests, validations = ((authors * s).round().clip(1) for s in (settings.test, settings.validation))
    return _parts(place <= tests, pl.col("evaluated") & (place <= tests + validations))


def _by_time(rows: pl.DataFrame, settings: SplitSettings) -> pl.Expr:
    when = pl.col("timestamp")
    if missing := rows["timestamp"].null_count():
        raise CupError(f"split.method=time needs a time for every review, and {missing:,} have none.")
    test_start = when.quantile(1 - settings.test, "higher")
    if settings.cutoff:
        test_start = pl.lit(datetime.combine(settings.cutoff, time(), UTC))
    earlier_share = 1 - settings.validation / (1 - settings.test)
    validation_start = when.filter(when < test_start).quantile(earlier_share, "higher").fill_null(test_start)
    return _parts(when >= test_start, when >= validation_start)


def _give_back_last_likes(rows: pl.DataFrame) -> pl.DataFrame:
    """A user left with no training like gets one author back, or everything if all their likes are withheld."""
    ordinary = pl.col("withheld_for").is_null()
    needs_one = ~(pl.col("liked") & IN_TRAINING).any().over("user_id")
    spare = pl.col("author").filter(pl.col("liked") & ordinary).min().over("user_id")
    given_back = needs_one & (spare.is_null() | (ordinary & (pl.col("author") == spare)))
    return rows.with_columns(part=pl.when(given_back).then(TRAIN).otherwise("part"))


METHODS: dict[str, Callable[[pl.DataFrame, SplitSettings], pl.Expr]] = {
    "author": _by_author,
    "author-count": _by_author_count,
    "random": _at_random,
    "time": _by_time,
}
