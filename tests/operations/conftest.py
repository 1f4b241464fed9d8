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


@pytest.fixture(scope="session")
def assignments(quick):
    return [word for name, value in quick.items() for word in ("--set", f"{name}={value}")]


@pytest.fixture(scope="session")
def assert_same_lists(lists):
    """Up to rounding, which may swap two neighbours."""

    def check(lake, other):
        ours, theirs = lists(lake), lists(other)
        both = ours.join(theirs, on=["user_id", "item_id"])
        assert len(ours) == len(theirs)
        assert len(both) >= 0.98 * len(ours)
        assert (both["score"] - both["score_right"]).abs().max() < 0.02 * ours["score"].std()

    return check
