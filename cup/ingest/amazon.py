"""The McAuley Lab's Amazon reviews of 2014, 2018 and 2023, and the Amazon Books pair on Kaggle."""

import polars as pl

from cup.ingest.layout import Layout
from cup.ingest.lists import as_lists, joined

# What Amazon's pages put around a name.
BYLINE = r"^(?:Visit Amazon's |by\s+)|\s+Page$|\s*\((?:Author|Editor)[^)]*\)(?s:.*)$|\s*Format: (?s:.*)$"


def _finish_items(rows: pl.DataFrame) -> pl.DataFrame:
    description, author, category = joined(rows["description"], "\n"), joined(rows["author"], ", "), pl.col("category")
    tags = pl.lit(as_lists(rows["tags"], split=False))
    return rows.with_columns(
        description=pl.when(description != "").then(description).otherwise(joined(rows["features"], "\n")),
        author=pl.when(author != "").then(author).otherwise(pl.col("maker").str.replace_all(BYLINE, "")),
        tags=pl.when(tags.list.len() > 0).then(tags).otherwise(pl.concat_list(category).list.drop_nulls()),
    )


REVIEWS_2023 = Layout(
    "Amazon reviews 2023",
    {
        "user_id": "user_id",
        "item_id": "parent_asin",
        "rating": "rating",
        "text": "text",
        "headline": "title",
        "timestamp": "timestamp sort_timestamp",
    },
    marks="user_id parent_asin rating title text",
)

REVIEWS_2014_2018 = Layout(
    "Amazon reviews 2014 or 2018",
    {
        "user_id": "reviewerID",
        "item_id": "asin",
        "rating": "overall",
        "text": "reviewText",
        "headline": "summary",
        "timestamp": "unixReviewTime",
    },
    marks="reviewerID asin overall unixReviewTime",
)

KAGGLE_REVIEWS = Layout(
    "Amazon Books reviews from Kaggle",
    {
        "user_id": "User_id",
        "item_id": "Title",
        "rating": "review/score",
        "text": "review/text",
        "headline": "review/summary",
        "timestamp": "review/time",
    },
    marks="Id Title User_id profileName review/score review/text",
)

_PRODUCT = {"item_id": "asin", "title": "title", "description": "description", "author": "author", "maker": "brand"}

ITEMS_2023 = Layout(
    "Amazon items 2023",
    _PRODUCT
    | {
        "item_id": "parent_asin",
        "tags": "categories",
        "features": "features",
        "category": "main_category",
        "maker": "store",
    },
    marks="parent_asin main_category features",
    finish=_finish_items,
)

ITEMS_2018 = Layout(
    "Amazon items 2018",
    _PRODUCT | {"tags": "category", "features": "feature", "category": "main_cat"},
    marks="asin main_cat",
    finish=_finish_items,
)

ITEMS_2014 = Layout(
    "Amazon items 2014",
    _PRODUCT | {"tags": "categories", "features": "", "category": ""},
    marks="asin imUrl",
    finish=_finish_items,
)

KAGGLE_ITEMS = Layout(
    "Amazon Books items from Kaggle",
    {"item_id": "Title", "title": "Title", "description": "description", "author": "authors", "tags": "categories"},
    marks="Title authors previewLink infoLink",
)
