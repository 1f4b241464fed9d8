from datetime import UTC, date, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from cup.errors import CupError
from cup.evaluation.split import split_reviews, training_reviews
from cup.settings.split import SplitSettings

PAIR = ["user_id", "item_id"]
NO_NEW_ITEMS = {"new_validation_items": 0, "new_test_items": 0}
HELD_OUT = pl.col("part") != "train"


@pytest.mark.parametrize("method", ["author", "author-count", "random", "time"])
def test_every_review_has_one_part_whatever_the_row_order(reviews, items, method):
    settings = SplitSettings(method=method)
    split = split_reviews(reviews, items, settings)
    shuffled = split_reviews(reviews.sample(fraction=1, shuffle=True, seed=1), items.reverse(), settings)
    assert_frame_equal(split, shuffled, check_row_order=False)
    assert_frame_equal(split.select(PAIR), reviews.select(PAIR))
    assert set(split["part"]) == {"train", "validation", "test"}


@pytest.mark.parametrize("method", ["author", "author-count"])
def test_a_users_author_is_in_one_part(reviews, items, method):
    split = split_reviews(reviews, items, SplitSettings(method=method, **NO_NEW_ITEMS)).join(items, on="item_id")
    assert split.group_by("user_id", "author").agg(pl.col("part").n_unique())["part"].max() == 1


@pytest.mark.parametrize("method", ["author", "author-count", "random"])
def test_nobody_loses_their_last_training_like(reviews, items, method):
    split = split_reviews(reviews, items, SplitSettings(method=method, validation=0.45, test=0.45))
    assert set(split.filter("liked", part="train")["user_id"]) == set(reviews.filter("liked")["user_id"])


def test_the_papers_split_gives_each_part_an_author_and_spares_users_with_under_three(reviews, items):
    split = split_reviews(reviews, items, SplitSettings(method="author-count", max_users=0, **NO_NEW_ITEMS))
    users = split.filter("liked").join(items, on="item_id").group_by("user_id").agg(pl.col("author", "part").n_unique())
    assert set(users.select(pl.col("author") >= 3, "part").rows()) == {(True, 3), (False, 1)}


def test_tomorrows_users_do_not_reshuffle_todays(reviews, items):
    today = split_reviews(reviews.filter(pl.col("user_id") < "reader-400"), items, SplitSettings())
    tomorrow = split_reviews(reviews, items, SplitSettings())
    assert_frame_equal(today, tomorrow.filter(pl.col("user_id") < "reader-400"))


def test_only_a_bounded_sample_of_users_is_held_out_from(reviews, items):
    split = split_reviews(reviews, items, SplitSettings(max_users=50, **NO_NEW_ITEMS))
    assert 30 < split.filter(HELD_OUT)["user_id"].n_unique() <= 50


def test_nothing_of_a_withheld_item_is_trained_on(reviews, items):
    split = split_reviews(reviews, items, SplitSettings())
    withheld = set(split.filter("withheld")["item_id"])
    assert withheld
    assert not withheld & set(training_reviews(reviews, split)["item_id"])


def test_the_time_split_has_one_cut_off_for_everyone(reviews, items):
    split = split_reviews(reviews, items, SplitSettings(method="time", cutoff=date(2024, 10, 1))).join(reviews, on=PAIR)
    train, validation, test = (split.filter(part=part)["timestamp"] for part in ("train", "validation", "test"))
    assert train.max() < validation.min() < validation.max() < datetime(2024, 10, 1, tzinfo=UTC) <= test.min()
    with pytest.raises(CupError, match="needs a time"):
        split_reviews(reviews.with_columns(timestamp=None), items, SplitSettings(method="time"))
