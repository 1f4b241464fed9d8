import polars as pl
import pytest

from cup.demo.generate import synthetic_bookshop


@pytest.fixture(scope="module")
def items():
    """Synthetic, with the first two books as editions of one work."""
    _, items = synthetic_bookshop(readers=1)
    return items.with_columns(work_id=pl.col("item_id").replace("book-002", "book-001"))


@pytest.fixture(scope="module")
def reviews(items):
    reviews, _ = synthetic_bookshop(readers=600)
    once = reviews.join(items.select("item_id", "work_id"), on="item_id").sort("user_id", "item_id")
    once = once.unique(["user_id", "work_id"], keep="first", maintain_order=True)
    return once.drop("work_id").with_columns(liked=pl.col("rating") >= 4)
