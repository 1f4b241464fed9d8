"""The layouts that reviews and items may have. A new source is one file and its entries here."""

from cup.ingest import amazon, goodreads, own_files
from cup.ingest.layout import Role

REVIEW_FILES = Role(
    "reviews",
    [amazon.REVIEWS_2023, amazon.REVIEWS_2014_2018, amazon.KAGGLE_REVIEWS, goodreads.REVIEWS, own_files.REVIEWS],
    needed=["user_id", "item_id"],
    prefix="review",
    prose="text",
)

ITEM_FILES = Role(
    "items",
    [amazon.ITEMS_2023, amazon.ITEMS_2018, amazon.ITEMS_2014, amazon.KAGGLE_ITEMS, goodreads.BOOKS, own_files.ITEMS],
    needed=["item_id"],
    prefix="item",
    prose="description",
)
