import json
import os
import subprocess
import sys

import polars as pl
import pytest

from cup.pipeline.steps import STEP_NAMES


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def files(shop, tmp_path_factory):
    folder, reviews = tmp_path_factory.mktemp("files"), pl.read_parquet(shop / "reviews.parquet")
    reviews.drop("user_id").write_csv(folder / "no-users.csv")
    reviews.with_columns(rating=1).write_csv(folder / "no-likes.csv")
    reviews.write_csv(folder / "good.csv")
    pl.read_parquet(shop / "items.parquet").write_ndjson(folder / "items.jsonl")
    return folder


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run --reviews absent.csv --items items.jsonl", "absent.csv"),
        ("run --reviews no-users.csv --items items.jsonl", "user"),
        ("run --reviews no-likes.csv --items items.jsonl", "no usable users"),
        ("run --reviews good.csv", "both --reviews and --items"),
        ("run --set train.epoch=2", "train.epochs"),
        ("run --set encode.model=./no/such/model", "no/such/model"),
        ("run --only trian", "'train'"),
        ("recommend --user nobody", "'nobody'"),
        ("profile --user nobody", "'nobody'"),
        ("export reveiws --out x.csv", "reviews"),
        ("compare --vary train.epochs=1,none", "train.epochs"),
        ("rollback", "no earlier version"),
    ],
)
def test_a_mistake_gets_a_short_message_and_leaves_the_lake_alone(cli, published_lake, files, command, cause):
    before = contents(published_lake)
    done = cli(*command.split(), "--lake", published_lake, cwd=files, ok=False)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert contents(published_lake) == before


def test_a_successful_run_prints_only_its_own_lines(cli, lake):
    done = cli("run", "--set", "evaluate.seed=1", "--lake", lake)
    assert [line.split()[0] for line in done.stderr.splitlines()][: len(STEP_NAMES) + 1] == [*STEP_NAMES, "Model"]
    assert len(done.stderr.splitlines()) <= len(STEP_NAMES) + 2
    assert "popularity" in done.stdout


def test_lists_go_to_a_file_with_ids_ranks_and_titles(cli, published_lake, tmp_path):
    (tmp_path / "stock.txt").write_text("book-001\nbook-020\nbook-040\n")
    cli(
        "recommend",
        "--all-users",
        "--only-items",
        "stock.txt",
        "--out",
        "l.parquet",
        "--lake",
        published_lake,
        cwd=tmp_path,
    )
    lists = pl.read_parquet(tmp_path / "l.parquet")
    assert lists.columns == ["user_id", "item_id", "rank", "score", "title"]
    assert (lists["user_id"].n_unique(), set(lists["rank"])) == (120, {1, 2, 3})


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("split", "user_id item_id part"),
        ("profiles", "user_id text pieces"),
        ("item_factors", "item_id vector"),
        ("negatives", "user_id item_id positive_weight negative_weight"),
        ("metrics", "model protocol slice metric value interval"),
    ],
)
def test_each_table_exports_with_its_columns(cli, published_lake, tmp_path, table, columns):
    cli("export", table, "--out", tmp_path / "table.csv", "--lake", published_lake)
    exported = pl.read_csv(tmp_path / "table.csv")
    assert len(exported)
    assert set(columns.split()) <= set(exported.columns)


def test_a_profile_names_its_sources(cli, published_lake):
    profile = json.loads(cli("profile", "--user", "reader-001", "--json", "--lake", published_lake).stdout)
    reviews = {review["item_id"]: review["text"] for review in profile["reviews"]}
    assert 0 < profile["tokens"] <= 128
    assert all(piece["text"] in reviews[piece["item_id"]] for piece in profile["pieces"] if piece["source"] == "review")


@pytest.mark.parametrize("command", ["--help", "status", "models", "recommend --user reader-001"])
def test_reading_commands_load_neither_torch_nor_prefect(published_lake, command):
    words = [sys.executable, "-X", "importtime", "-m", "cup", *command.split()]
    done = subprocess.run(
        words, capture_output=True, text=True, check=True, env={"CUP_LAKE": str(published_lake), **os.environ}
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "prefect", "transformers"}
