"""The Goodreads Book Graph: reviews, books, and the optional authors and genres."""

import polars as pl

from cup.ingest.layout import Layout, Role
from cup.ingest.lists import as_lists

MAX_SHELVES = 10
# Shelves that say what a reader did with a book, not what it is about.
BOOKKEEPING = (
    r"(?i)(?:^|[-_ ])(?:to-?read|read|reads|reading|re-?read|unread|tbr|own|owned|have|buy|bought|borrowed|wish-?list|"
    r"wish|want|favou?rites?|faves?|favs?|kindle|nook|e-?books?|audio|audio-?books?|audible|library|default|dnf|"
    r"abandoned|finish|finished|unfinished|shelf|shelved|shelfari|bookshelf|my|maybe|paperback|hardcover|hardback|"
    r"arcs?|netgalley|giveaways?|reviewed|calibre|club|bookclub|stars?|hold|(?:19|20)\d\d)(?:$|[-_ ])"
    r"|^(?:books?|series)$"
)


def _finish_books(rows: pl.DataFrame) -> pl.DataFrame:
    shelves = as_lists(rows["tags"], split=False).list.filter(~pl.element().str.contains(BOOKKEEPING))
    # The first author only: translators and illustrators follow, and differ between editions.
    author_id = pl.col("author").str.extract(r"""["']author_id["']:\s*["']?(\d+)""")
    return rows.with_columns(
        tags=shelves.list.head(MAX_SHELVES),
        author=author_id,
        isbn=pl.when(pl.col("isbn13") != "").then("isbn13").otherwise("isbn"),
    )


def _finish_genres(rows: pl.DataFrame) -> pl.DataFrame:
    """From `{"history, biography": 3, "fiction": 9}` to a list, most votes first."""
    votes = pl.element().str.extract(r"(-?\d+)$").cast(pl.Int64, strict=False)
    genres = pl.col("genres").str.extract_all(r'"[^"]+":\s*-?\d+')
    ranked = genres.list.eval(
        pl.element().sort_by(-votes, pl.element()).str.extract(r'"([^"]+)"'),
    )
    return rows.with_columns(genres=ranked.list.join(", ").str.split(", "))


REVIEWS = Layout(
    "Goodreads Book Graph reviews",
    {
        "user_id": "user_id",
        "item_id": "book_id",
        "rating": "rating",
        "text": "review_text",
        "timestamp": "date_updated",
    },
    marks="user_id book_id review_id review_text date_updated",
)

BOOKS = Layout(
    "Goodreads Book Graph books",
    {
        "item_id": "book_id",
        "title": "title",
        "tags": "popular_shelves",
        "description": "description",
        "author": "authors",
        "work_id": "work_id",
        "isbn": "isbn",
        "isbn13": "isbn13",
    },
    marks="book_id work_id popular_shelves",
    finish=_finish_books,
)

AUTHORS = Role(
    "authors", [Layout("authors", {"author_id": "author_id id", "name": "name author_name"})], ["author_id", "name"]
)
GENRES = Role(
    "genres",
    [Layout("genres", {"book_id": "book_id item_id", "genres": "genres"}, finish=_finish_genres)],
    ["book_id", "genres"],
)
