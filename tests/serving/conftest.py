import polars as pl
import pytest

import cup


@pytest.fixture(scope="session")
def recommender(published_lake):
    return cup.Recommender.open(published_lake)


@pytest.fixture(scope="session")
def written(shop):
    return pl.read_parquet(shop / "reviews.parquet")
