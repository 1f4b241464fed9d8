import shutil

import polars as pl
import pytest

import cup


@pytest.fixture(scope="session")
def tables(shop):
    return pl.read_parquet(shop / "reviews.parquet"), pl.read_parquet(shop / "items.parquet")


@pytest.fixture(scope="session")
def first(prefect_server, shop, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return cup.run(shop / "reviews.parquet", shop / "items.parquet", lake=folder, settings=quick)


@pytest.fixture
def lake(first, tmp_path):
    return shutil.copytree(first.lake, tmp_path / "lake")


@pytest.fixture(scope="session")
def lists():
    return lambda lake: cup.Recommender.open(lake).recommend()
