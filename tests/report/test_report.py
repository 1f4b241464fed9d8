import html
import re
import shutil
import subprocess
import sys

import polars as pl
import pytest

import cup
from cup.lake.lake import Lake
from cup.lake.published import published_model
from cup.pipeline.steps import STEP_NAMES
from cup.pipeline.tables import read_table
from cup.report.save import report_html
from cup.report.subject import Subject


def report_of(lake, readers=0):
    return report_html(Subject.of(Lake(lake)), readers).decode()


def text_of(page, section=None):
    if section:
        page = re.search(rf'<section id="{section}">(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def origins(page):
    return {step: re.search(rf" {step} (\w+)", text_of(page, "stages"))[1] for step in STEP_NAMES}


@pytest.fixture(scope="module")
def first_run(prefect_server, shop, quick, tmp_path_factory):
    """A lake with its report. Its users' ids hold markup, and so does a row that is rejected."""
    folder = tmp_path_factory.mktemp("report")
    reviews = pl.read_parquet(shop / "reviews.parquet").with_columns(pl.col("rating").cast(pl.String))
    reviews = reviews.with_columns(user_id="<script>" + pl.col("user_id"))
    pl.concat([reviews, reviews.head(1).with_columns(rating=pl.lit("<script>"))]).write_csv(folder / "reviews.csv")
    cup.run(folder / "reviews.csv", shop / "items.parquet", lake=folder / "lake", settings=quick)
    return folder / "lake"


@pytest.fixture(scope="module")
def page(first_run):
    return (first_run / "report.html").read_text()


@pytest.fixture
def lake(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "lake")


def test_it_shows_every_model_with_its_interval_and_the_slices(page, first_run):
    metrics = read_table(Lake(first_run), "metrics").filter(protocol="full", metric="ndcg@10")
    assert {"cup", "popularity"} <= set(metrics["model"])
    for model, group, value, (low, high) in metrics["model", "slice", "value", "interval"].rows():
        figure = f"{value:.3f} ({low:.3f} to {high:.3f})"
        assert f"{model} {figure}" in text_of(page, "quality") if group == "all" else figure in text_of(page, "slices")


def test_it_shows_what_was_read_and_rejected(page, shop):
    kept = len(pl.read_parquet(shop / "reviews.parquet"))
    assert f"Reviews {kept + 1} {kept} 0 0 1 " in text_of(page, "input")
    assert f"reviews.csv {kept + 2} " in text_of(page, "input")


def test_it_shows_readers_with_their_profiles_and_lists(page, first_run):
    recommender, text = cup.Recommender.open(first_run), text_of(page, "readers")
    users = re.findall(r"<script>reader-\d+", text)
    assert len(users) == 3
    for user in users:
        assert recommender.profile(user).text in text
        assert all(title in text for title in recommender.recommend(user, 5)["title"])
    assert "reader-" not in report_of(first_run, readers=0)


def test_it_holds_no_script_and_refers_to_nothing_outside(page):
    assert "<script" not in page
    places = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert sum(place.startswith("data:image/svg") for place in places) == 3
    assert all(place.startswith(("data:", "#")) for place in places)


def test_it_tells_built_from_reused_and_outlasts_a_run_that_computes_nothing(page, lake):
    assert set(origins(page).values()) <= {"built", "reused"}
    assert origins(page)["ingest"] == origins(page)["evaluate"] == "built"
    cup.run(lake=lake, settings={"evaluate.seed": 1})
    second = origins((lake / "report.html").read_text())
    assert (second["ingest"], second["train"], second["evaluate"]) == ("reused", "reused", "built")
    written = (lake / "report.html").stat().st_mtime_ns
    assert cup.run(lake=lake).report == str(lake / "report.html")
    assert (lake / "report.html").stat().st_mtime_ns == written


def test_cup_run_ends_with_the_place_and_draws_nothing_if_nothing_changed(lake):
    words = [sys.executable, "-X", "importtime", "-m", "cup", "run", "--lake", lake]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == f"Report: {lake / 'report.html'}"
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "prefect" in loaded
    assert "matplotlib" not in loaded


def test_it_says_why_a_model_was_held_back(lake, shop, quick):
    fewer = pl.read_parquet(shop / "reviews.parquet").head(150)
    result = cup.run(fewer, shop / "items.parquet", lake=lake, settings=quick)
    assert result.release.held_back
    assert result.release.message in text_of((lake / "report.html").read_text())


def test_a_comparison_shows_quality_and_cost_even_in_a_lake_with_no_run(lake):
    table = cup.compare({"profiles.budget": [128, 16]}, lake=lake).filter(protocol="full", metric="ndcg@10")
    shutil.rmtree(lake / "runs")
    page = report_of(lake)
    assert page.count("<img") == 1
    for number, (variant, value, tokens) in enumerate(table["variant", "value", "profile_tokens"].rows(), 1):
        assert re.search(rf"{number}\. {variant} {value:.3f} .* {tokens:,} ", text_of(page, "comparison"))


def test_a_lake_that_has_only_ingested_has_a_report_and_an_empty_one_a_message(cli, shop, tmp_path):
    assert "Nothing has run" in cli("report", "--lake", tmp_path, ok=False).stderr
    cli("ingest", "--reviews", shop / "reviews.parquet", "--items", shop / "items.parquet", "--lake", tmp_path)
    cli("report", "--out", tmp_path / "mine.html", "--lake", tmp_path)
    text = text_of((tmp_path / "mine.html").read_text())
    assert all(words in text for words in ("No model is published", "has not been evaluated", "split out of date"))
    assert ".html" in cli("report", "--out", tmp_path / "reviews.csv", "--lake", tmp_path, ok=False).stderr


def test_a_damaged_model_costs_only_the_readers_section(lake):
    store = Lake(lake)
    store.path(published_model(store), "item_vectors.safetensors").write_bytes(b"damaged")
    page = report_of(lake, readers=3)
    assert "damaged" in text_of(page, "readers")
    assert "popularity" in text_of(page, "quality")
