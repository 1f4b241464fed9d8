"""What a run computes, and what it leaves alone."""

import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cup
from cup.lake.lake import Lake
from cup.pipeline.tables import read_table

pytestmark = pytest.mark.usefixtures("prefect_server")

COLD = {"compute.warm_runs": 0}


@pytest.fixture(scope="module")
def first(prefect_server, shop, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return cup.run(shop / "reviews.parquet", shop / "items.parquet", lake=folder, settings=quick | COLD)


@pytest.fixture
def lake(first, tmp_path):
    return shutil.copytree(first.lake, tmp_path / "lake")


def stages(cli, lake):
    return {row["stage"]: row for row in json.loads(cli("status", "--json", "--lake", lake).stdout)}


def test_the_default_model_recovers_the_planted_tastes(published_lake):
    main = read_table(Lake(published_lake), "metrics").filter(protocol="full", slice="all", metric="ndcg@10")
    found = dict(main.select("model", "value").rows())
    assert found["cup"] > 2 * found["popularity"]


def test_a_second_run_computes_nothing_even_from_moved_files(lake, shop, quick, tmp_path):
    moved = shutil.copytree(shop, tmp_path / "moved")
    assert cup.run(lake=lake).built == []
    again = cup.run(moved / "reviews.parquet", moved / "items.parquet", lake=lake, settings=quick | COLD)
    assert (again.built, again.release.version) == ([], 1)


def test_a_training_setting_reruns_train_and_what_follows(lake):
    assert cup.run(lake=lake, settings={"train.seed": 1}).built == ["train", "evaluate", "refit-train", "publish"]


def test_one_stage_runs_alone_and_status_says_what_that_outdated(lake, cli):
    assert cup.run(lake=lake, only="index", force=True).built == ["index"]
    assert cup.run(lake=lake, only="split", settings={"split.seed": 5}).built == ["split"]
    found = stages(cli, lake)
    assert (found["split"]["state"], found["index"]["state"]) == ("fresh", "fresh")
    assert (found["profiles"]["reason"], found["train"]["reason"]) == ("reviews changed", "waits for profiles")
    with pytest.raises(cup.CupError, match="train stage needs profiles"):
        cup.run(lake=lake, only="train")
    assert cup.run(lake=lake, start="split").built[0] == "profiles"


def test_an_edited_file_is_noticed_and_only_the_changed_text_is_encoded(lake, shop, quick, cli, tmp_path):
    edited = shutil.copyfile(shop / "reviews.parquet", tmp_path / "reviews.parquet")
    cup.run(edited, shop / "items.parquet", lake=lake, settings=quick | COLD)
    theirs = pl.col("user_id") == "reader-001"
    reviews = pl.read_parquet(edited)
    reviews.with_columns(text=pl.when(theirs).then(pl.lit("Volcanoes fascinate me.")).otherwise("text")).write_parquet(
        edited
    )
    assert stages(cli, lake)["ingest"]["reason"] == "reviews changed"
    result = cup.run(lake=lake)
    assert sum(result.artifacts[step].details["texts_encoded"] for step in ("encode", "refit-encode")) == 1
    assert cup.Recommender.open(lake).profile("reader-001").text == "Volcanoes fascinate me."


@pytest.mark.parametrize("step", ["ingest", "profiles", "train", "publish"])
def test_a_damaged_or_deleted_artifact_is_rebuilt_and_nothing_else(lake, first, step):
    folder = lake / first.artifacts[step].folder
    if step == "profiles":
        shutil.rmtree(folder)
    else:
        with min(folder.glob("*.*")).open("r+b") as file:
            file.write(b"damage")
    assert cup.run(lake=lake).built == [step]
    assert_frame_equal(cup.Recommender.open(lake).recommend(), cup.Recommender.open(first.lake).recommend())


def test_lost_token_states_are_encoded_again(lake):
    shutil.rmtree(min(lake.glob("data/states-*")))
    result = cup.run(lake=lake)
    assert set(result.built) <= {"encode", "refit-encode"}
    assert sum(result.artifacts[step].details["texts_encoded"] for step in result.built) > 0


def test_the_same_seed_gives_the_same_lists_whatever_the_row_order(first, shop, quick, tmp_path):
    shuffled = [
        pl.read_parquet(shop / f"{name}.parquet").sample(fraction=1, shuffle=True, seed=3)
        for name in ("reviews", "items")
    ]
    cup.run(*shuffled, lake=tmp_path, settings=quick)
    assert_frame_equal(cup.Recommender.open(tmp_path).recommend(), cup.Recommender.open(first.lake).recommend())


def test_held_out_text_changes_no_training_input(lake, first, shop, quick):
    split = read_table(Lake(lake), "split").select("user_id", "item_id", "part")
    reviews = pl.read_parquet(shop / "reviews.parquet").join(split, on=["user_id", "item_id"])
    leak = pl.when(part="train").then("text").otherwise("I shall adore " + pl.col("item_id"))
    result = cup.run(
        reviews.with_columns(text=leak).drop("part"), shop / "items.parquet", lake=lake, settings=quick | COLD
    )
    for step in ("profiles", "relatedness", "negatives", "encode", "train"):
        assert result.artifacts[step].key == first.artifacts[step].key
    assert "refit-profiles" in result.built
    assert read_table(Lake(lake), "profiles", refit=True)["text"].str.contains("shall adore").any()


@pytest.mark.parametrize(
    "options",
    [{"train.pooling": "mean"}, {"train.frozen": True}, {"profiles.chunks": 2, "profiles.budget": 24}],
    ids=str,
)
def test_the_model_options_train_and_publish(lake, options):
    result = cup.run(lake=lake, settings=options | {"train.epochs": 1}, publish_anyway=True)
    assert result.release.version == 2
    assert len(cup.Recommender.open(lake).recommend("reader-001")) == 10


def test_a_lone_user_with_one_like_still_gets_a_model(shop, quick, tmp_path):
    reviews = pl.read_parquet(shop / "reviews.parquet").filter(pl.col("rating") > 3).head(1)
    result = cup.run(reviews, shop / "items.parquet", lake=tmp_path, settings=quick)
    assert result.metrics.is_empty()
    assert len(cup.Recommender.open(tmp_path).recommend()) == 10


def test_a_comparison_shares_artifacts_and_publishes_nothing(lake, first, cli):
    before = stages(cli, lake)
    grid = {"profiles.method": ["weighted-sentences", "item-tags"], "negatives.seed": [0, 1]}
    table = cup.compare(grid, lake=lake).filter(protocol="full", metric="ndcg@10")
    made = {stage: len(Lake(lake).manifests(stage)) for stage in ("split", "relatedness", "profiles", "publish")}
    assert made == {"split": 1, "relatedness": 2, "profiles": 3, "publish": 1}  # two of each are the first run's
    assert table["variant"][3] == "profiles.method=item-tags negatives.seed=1"
    assert (
        table["value"][0]
        == first.metrics.filter(model="cup", protocol="full", slice="all", metric="ndcg@10")["value"][0]
    )
    assert table["p_value"].is_null().to_list() == [True, False, False, False]
    assert stages(cli, lake) == before
    assert_frame_equal(read_table(Lake(lake), "comparison").filter(protocol="full", metric="ndcg@10"), table)


def test_a_split_with_nothing_to_train_on_names_the_dates(lake):
    with pytest.raises(cup.CupError, match=r"no like to train on\. The reviews run from 2024-"):
        cup.run(lake=lake, settings={"split.method": "time", "split.cutoff": "2001-01-01"})
