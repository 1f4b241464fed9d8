"""The export of one reader's Goodreads library, whose books are found by ISBN, or else by title and author."""

import polars as pl

from cup.ingest.items import bare_isbn
from cup.ingest.layout import Layout
from cup.ingest.text import clean_text

SERIES = r"\s*\([^()]*(?:#|\b(?:book|vol|volume|series|trilogy)\b)[^()]*\)\s*$"


def _only_read_books(rows: pl.DataFrame) -> pl.DataFrame:
    shelf = pl.col("shelf").fill_null("").str.strip_chars().str.to_lowercase()
    has_opinion = pl.col("rating").str.contains("[1-9]").fill_null(False) | (pl.col("text").fill_null("") != "")
    is_review = (shelf != "to-read") & (shelf.is_in(["read", ""]) | has_opinion)
    return rows.filter(is_review).with_columns(
        timestamp=pl.when(pl.col("timestamp").str.contains(r"\d")).then("timestamp").otherwise("added")
    )


LIBRARY = Layout(
    "a Goodreads library export",
    {
        "user_id": "",
        "item_id": "Book_Id",
        "title": "Title",
        "author": "Author",
        "isbn": "ISBN",
        "isbn13": "ISBN13",
        "rating": "My_Rating",
        "text": "My_Review",
        "shelf": "Exclusive_Shelf",
        "timestamp": "Date_Read",
        "added": "Date_Added",
    },
    marks="Title Author My_Rating",
    finish=_only_read_books,
)


def find_books(books: pl.DataFrame, items: pl.DataFrame) -> pl.Series:
    """The item_id of each book, or null."""
    found = _by_isbn(books, items)
    return found.fill_null(_by_title(books, items)) if found.null_count() else found


def _by_isbn(books: pl.DataFrame, items: pl.DataFrame) -> pl.Series:
    written = books.select(bare_isbn(pl.col("isbn13", "isbn")).fill_null("")).rows()
    forms = [[form for isbn in row for form in _isbn_forms(isbn)] for row in written]
    wanted = [form for row in forms for form in row]
    # Bookshops and Amazon often use the ISBN as the id.
    known = items.filter(pl.col("isbn").is_in(wanted) | pl.col("item_id").is_in(wanted)).sort(
        "item_id", descending=True
    )
    ids = {code: item_id for item_id, isbn in known.select("item_id", "isbn").rows() for code in (item_id, isbn)}
    return pl.Series([next((ids[form] for form in row if form in ids), None) for row in forms], dtype=pl.String)


def _isbn_forms(isbn: str) -> list[str]:
    """The same ISBN in 13 digits and in 10."""
    isbn = isbn.zfill(10) if len(isbn) >= 8 else ""  # A spreadsheet drops leading zeros.
    core = isbn[:9] if len(isbn) == 10 else isbn[3:12] if len(isbn) == 13 and isbn.startswith("978") else ""
    if not core.isdigit():
        return [isbn] if len(isbn) == 13 else []
    check_10 = sum(int(digit) * place for place, digit in enumerate(core, 1)) % 11
    check_13 = -sum(int(digit) * (1, 3)[place % 2] for place, digit in enumerate(f"978{core}")) % 10
    return [isbn, f"978{core}{check_13}", core + "0123456789X"[check_10]]


def _by_title(books: pl.DataFrame, items: pl.DataFrame) -> pl.Series:
    wanted = _keys(books.with_columns(clean_text(books["title"]), clean_text(books["author"]))).with_row_index("book")
    known = _keys(items.select("item_id", "title", "author", "work_id"))
    pairs = wanted.filter(pl.col("main") != "").join(known, on="main", suffix="_known")
    same_title = pl.col("whole") == pl.col("whole_known")
    # A subtitle may be left out on one side, but two different subtitles are two books.
    subtitled = (pl.col("whole") == pl.col("main")) | (pl.col("whole_known") == pl.col("main"))
    same_author = pl.col("names").list.set_difference("names_known").list.len() == 0
    same_author &= pl.col("names").list.len() > 0
    same_id = (pl.col("item_id") == pl.col("item_id_known")).fill_null(False)
    only_one = (pl.col("work_id").n_unique().over("book") == 1) & (pl.col("names_known").list.len() == 0)
    best = (
        pairs.filter((same_title | subtitled) & (same_author | same_id | (same_title & only_one)))
        .sort(~same_id, ~same_title, "item_id_known")
        .unique("book", keep="first")
    )
    return wanted.join(best, on="book", how="left", maintain_order="left")["item_id_known"]


def _keys(books: pl.DataFrame) -> pl.DataFrame:
    title = _folded(pl.col("title")).str.replace(SERIES, "").str.replace_all("&", "and", literal=True)
    return books.with_columns(
        whole=title.str.replace_all(r"[\W_]+", ""),
        main=title.str.replace(r":.*", "").str.replace_all(r"[\W_]+", ""),
        # Initials come and go, and "Last, First" is the same name.
        names=_folded(pl.col("author")).str.extract_all(r"\w{2,}"),
    )


def _folded(text: pl.Expr) -> pl.Expr:
    return text.fill_null("").str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "").str.to_lowercase()
