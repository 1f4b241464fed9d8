from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cup
from cup.evaluation.ancestors import honour_ancestors
from cup.evaluation.split import split_reviews
from cup.lake.lake import Lake
from cup.pipeline.cleanup import collect_garbage
from cup.pipeline.recipes import STAGES
from cup.settings.split import SplitSettings

PAIR = ["user_id", "item_id"]
ITEMS = pl.DataFrame({"item_id": [str(n) for n in range(30)], "author": [str(n // 2) for n in range(30)]})


@given(st.integers(0, 999), st.sampled_from(["author", "author-count", "random", "time"]))
def test_nothing_that_any_ancestor_learned_is_held_out(seed, method):
    everything = pl.DataFrame({"user_id": list("abcdefgh")}).join(ITEMS.select("item_id"), how="cross")
    everything = everything.sample(70, seed=seed, shuffle=True).with_columns(liked=True, timestamp=pl.int_range(70))
    settings, learned, trained, validated = SplitSettings(method=method), None, set(), set()
    for night in range(4):
        # Rows come and go, and the catalogue's works are regrouped.
        reviews = everything.sample(fraction=0.7, seed=seed + night).sort(PAIR)
        items = ITEMS.with_columns(work_id=pl.col("item_id") + str(night // 2))
        split, learned = honour_ancestors(split_reviews(reviews, items, settings), learned, items, settings)
        test, validation = (set(split.filter(part=part).select(PAIR).rows()) for part in ("test", "validation"))
        assert not trained & (test | validation)
        assert not validated & test
        known_items = {item for _, item in trained & set(reviews.select(PAIR).rows())}
        assert not known_items & set(split.filter("withheld")["item_id"])
        trained |= set(split.filter(part="train", withheld=False).select(PAIR).rows())
        validated |= validation


@pytest.fixture
def night(lake, tables, quick):
    """Each night brings one more reader."""

    def run(number, **changes):
        reviews, items = tables
        newcomers = [
            reviews.filter(user_id=f"reader-00{n + 1}").with_columns(
                user_id=pl.lit(f"newcomer-{n}"), text=pl.lit(f"Volcanoes number {n} fascinate me.")
            )
            for n in range(number)
        ]
        reviews = pl.concat([reviews, *newcomers])
        return cup.run(reviews, items, lake=lake, settings=quick | changes, publish_anyway=True)

    return run


def test_a_small_change_starts_warm_and_pays_only_for_what_changed(night, first, lake):
    result = night(1)
    assert result.artifacts["train"].recipe.inputs["start"] == first.artifacts["train"].content_hash
    assert sum(result.artifacts[step].details["texts_encoded"] for step in ("encode", "refit-encode")) == 1
    assert len(cup.Recommender.open(lake).recommend("newcomer-0")) == 10
    assert night(1).built == []

    collect_garbage(Lake(lake), keep=1, apply=True)
    assert night(1).built == []
    assert cup.run(lake=lake, only="profiles", force=True).built == ["profiles", "refit-profiles"]
    reseeded = night(1, **{"train.seed": 1})
    assert "start" not in reseeded.artifacts["train"].recipe.inputs
    assert "profiles" not in reseeded.built


def test_a_run_starts_cold_after_enough_warm_ones(night):
    runs = [night(number, **{"compute.warm_runs": 1}) for number in (1, 2, 3)]
    assert ["start" in run.artifacts["train"].recipe.inputs for run in runs] == [True, False, True]


def test_a_large_change_starts_cold(lake, tables, quick):
    reviews, items = tables
    result = cup.run(reviews.slice(len(reviews) // 4), items, lake=lake, settings=quick, publish_anyway=True)
    assert "start" not in result.artifacts["train"].recipe.inputs


def test_ingest_alone_neither_outdates_a_warm_lake_nor_loses_its_parent(
    lake, tables, quick, cli, assignments, tmp_path
):
    reviews, items = tables
    reviews.slice(1).write_parquet(tmp_path / "reviews.parquet")
    items.write_parquet(tmp_path / "items.parquet")
    files = ["--reviews", tmp_path / "reviews.parquet", "--items", tmp_path / "items.parquet"]
    cli("ingest", *files, *assignments, "--lake", lake)
    assert "start" in cup.run(lake=lake).artifacts["train"].recipe.inputs
    cli("ingest", *files, *assignments, "--lake", lake)
    assert "stale" not in cli("status", "--lake", lake).stdout.partition("\n")[2]


def test_another_reading_of_the_input_starts_cold(night):
    assert "start" not in night(1, **{"ingest.like_threshold": 3}).artifacts["train"].recipe.inputs


def test_new_training_code_does_not_start_from_the_old_code_s_model(night, monkeypatch):
    assert night(1).run.parent.train
    monkeypatch.setitem(STAGES, "train", replace(STAGES["train"], version=STAGES["train"].version + 1))
    result = night(1)
    assert "start" not in result.artifacts["train"].recipe.inputs
    assert result.built == ["train", "evaluate", "refit-train", "publish"]
