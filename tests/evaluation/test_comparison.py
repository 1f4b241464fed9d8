import json
import shutil

import polars as pl
import pytest

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.pipeline.comparison import variants
from cup.pipeline.tables import read_table
from cup.settings import Settings

MAIN = {"protocol": "full", "metric": "ndcg@10"}


def test_a_grid_is_every_combination_and_equal_variants_count_once():
    found = variants(Settings(), {"profiles.budget": ["64", "128", 64], "train.frozen": ["true", "false"]})
    assert [(s.profiles.budget, s.train.frozen) for s in found.values()] == [
        (64, True),
        (64, False),
        (128, True),
        (128, False),
    ]
    assert next(iter(found)) == "profiles.budget=64 train.frozen=true"


def test_one_at_a_time_is_the_base_and_each_change_alone():
    found = variants(Settings(), {"profiles.budget": [64, 128], "profiles.chunks": [2]}, one_at_a_time=True)
    assert list(found) == ["base", "profiles.budget=64", "profiles.chunks=2"]


def test_baselines_run_once_for_each_split():
    found = variants(Settings(), {"split.seed": [0, 1], "profiles.budget": [64, 128]})
    assert [bool(settings.evaluate.baselines) for settings in found.values()] == [True, False, True, False]


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ({}, "Say what to compare"),
        ({"profiles.budget": []}, "Say what to compare"),
        ({"profiles.methd": ["all-text"]}, "Did you mean 'profiles.method'"),
        ({"profiles.method": ["all-text", "tfidf"]}, "use one of"),
        ({"train.seed": range(30), "split.seed": range(30)}, "more than 500"),
    ],
)
def test_a_bad_grid_is_refused(grid, cause):
    with pytest.raises(CupError, match=cause):
        variants(Settings(), grid)


@pytest.mark.slow
def test_the_command_prints_and_stores_quality_time_and_tokens(prefect_server, cli, shop, quick, tmp_path):
    shutil.copytree(shop, tmp_path / "shop")
    words = ["compare", "--reviews", "shop/reviews.parquet", "--items", "shop/items.parquet", "--lake", "lake"]
    words += [f"--set={name}={value}" for name, value in (quick | {"train.model": "paper"}).items()]
    words += ["--one-at-a-time", "--vary", "profiles.method=item-tags", "--vary", "split.seed=1"]
    words += ["--vary", 'evaluate.protocols="full, search"']
    shown = cli(*words, cwd=tmp_path).stdout
    assert all(word in shown for word in ("profiles.method=item-tags", "llm_tokens", "seconds", "popularity", "tfidf"))

    lake = Lake(tmp_path / "lake")
    table, breakdown = read_table(lake, "comparison"), read_table(lake, "breakdown")
    base, tags, other_split, same_model = table.filter(**MAIN).rows(named=True)
    assert tags["difference"] == pytest.approx(tags["value"] - base["value"])
    assert tags["difference_interval"][0] < tags["difference"] < tags["difference_interval"][1]
    assert (same_model["difference"], same_model["p_value"]) == (0, 1)
    assert base["p_value"] is other_split["p_value"] is None
    assert 0 < tags["profile_tokens"] < base["profile_tokens"]
    assert (base["seconds"] > 0, base["llm_tokens"]) == (True, 0)
    assert {"sporadic", "heavy", "seen"} <= set(breakdown["slice"])
    assert breakdown.filter(variant="base", model="tfidf", slice="all", **MAIN)["p_value"].item() is not None
    assert [len(lake.manifests(stage)) for stage in ("ingest", "split", "train", "publish")] == [1, 2, 3, 0]

    again = cli(*words, "--json", cwd=tmp_path)
    assert "built in" not in again.stderr
    assert pl.DataFrame(json.loads(again.stdout), table.schema).equals(table)
