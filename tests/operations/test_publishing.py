import json
import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cup
from cup.evaluation import gate
from cup.evaluation.split import split_reviews
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Vectors

# Adam's steps are so large that nothing of the encoder is left.
BROKEN = {"train.model": "paper", "train.learning_rate": 5, "train.epochs": 1}


def listed(cli, lake):
    return {row["version"]: row["state"] for row in json.loads(cli("models", "--json", "--lake", lake).stdout)}


def test_a_first_model_is_published_with_its_verdict(first):
    assert (first.release.version, first.release.held_back) == (1, False)
    assert "popularity" in first.release.message


def test_a_worse_model_is_held_back_loudly_unless_overruled(lake, first, cli, lists):
    done = cli("run", "--lake", lake, *(f"--set={name}={value}" for name, value in BROKEN.items()), ok=False)
    assert done.returncode == 3
    assert "NOT PUBLISHED. It is worse than version 1" in done.stderr
    assert_frame_equal(lists(lake), lists(first.lake))
    assert cup.run(lake=lake, publish_anyway=True).release.version == 2


def test_a_collapse_of_the_input_stops_publishing(lake, tables, quick):
    reviews, items = tables
    release = cup.run(reviews.head(len(reviews) // 3), items, lake=lake, settings=quick).release
    assert (release.version, release.held_back) == (1, True)
    assert "collapsed" in release.message


def test_a_rollback_returns_to_the_old_lists_and_outlasts_the_next_run(lake, first, cli, lists):
    assert cup.run(lake=lake, settings={"train.seed": 1}, publish_anyway=True).release.version == 2
    assert not lists(lake).equals(lists(first.lake))
    lists(lake).write_parquet(stored := lake / "recommendations.parquet")
    cli("rollback", "--lake", lake)
    assert_frame_equal(pl.read_parquet(stored), lists(first.lake))
    assert cup.run(lake=lake, settings={"evaluate.resamples": 300}).release.held_back
    assert cup.run(lake=lake).release.held_back
    assert listed(cli, lake) == {2: "kept", 1: "published"}
    assert_frame_equal(lists(lake), lists(first.lake))
    cli("rollback", 2, "--lake", lake)
    assert listed(cli, lake) == {2: "published", 1: "kept"}


def test_a_published_model_needs_no_other_artifact_no_model_cache_and_no_network(published_lake, cli, tmp_path):
    lake = shutil.copytree(published_lake, tmp_path / "lake")
    for folder in lake.glob("data/*"):
        if not folder.name.startswith("publish-"):
            shutil.rmtree(folder)
    bare = os.environ | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    assert len(json.loads(cli("recommend", "--text", "dragons", "--json", "--lake", lake, env=bare).stdout)) == 10


@pytest.fixture(scope="module")
def memoriser(tables):
    """Makes a model that knows its own training and validation likes by heart, and nothing else."""
    reviews, items = tables[0].with_columns(liked=pl.col("rating") > 3), tables[1].with_columns(work_id="item_id")
    axes = Axes.of(reviews, items)

    def make(seed):
        split = split_reviews(reviews, items, cup.Settings().split.model_copy(update={"seed": seed}))
        known = axes.likes(split.filter(pl.col("part") != "test"))
        return gate.EvaluatedModel(axes, split, Vectors.of(known.toarray()), Vectors.of(np.eye(len(items))))

    return make


def test_the_old_model_gets_no_credit_for_likes_that_it_learned_from(memoriser):
    finding = gate.against_model(memoriser(0), memoriser(1), "the old one", cup.Settings())
    assert not finding.blocks
    assert "level with the old one (NDCG@10 +0.000" in finding.text


@pytest.mark.parametrize(("ours", "blocks"), [(0.1, True), (0.3, False)])
def test_losing_to_popularity_blocks(ours, blocks):
    rows = [(model, str(user), value, 1) for model, value in [("cup", ours), ("popularity", 0.2)] for user in range(30)]
    table = pl.DataFrame(rows, ["model", "user_id", "total", "count"], orient="row")
    labels = {"protocol": pl.lit("full"), "slice": pl.lit("all"), "metric": pl.lit("ndcg@10")}
    assert gate.against_popularity(table.with_columns(**labels), cup.Settings()).blocks == blocks


@pytest.mark.parametrize(("worse", "blocks"), [(7, False), (20, True)])
def test_a_night_s_noise_passes_and_a_clear_loss_does_not_however_few_the_resamples(worse, blocks):
    labels = {"protocol": "full", "slice": "all", "metric": "ndcg@10", "user_id": range(100), "count": 1}
    popularity = pl.DataFrame(labels | {"model": "popularity", "total": 0.5})
    model = popularity.with_columns(model=pl.lit("cup"), total=0.5 - 0.1 * (pl.col("user_id") < worse))
    settings = cup.Settings.model_validate({"evaluate": {"resamples": 100}})
    assert gate.against_popularity(pl.concat([model, popularity]), settings).blocks == blocks


def test_whoever_may_read_one_file_of_a_lake_may_read_all(first):
    assert len({file.stat().st_mode for file in Path(first.lake).glob("data/**/*") if file.is_file()}) == 1
