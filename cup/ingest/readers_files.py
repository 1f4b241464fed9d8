"""Small inputs given when recommending: new items, and one reader's reviews. They are read as the stage reads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import polars as pl

from cup.errors import CupError
from cup.ingest.frames import Data, as_polars, places_in
from cup.ingest.items import cleaned_items, fullest
from cup.ingest.layout import Source, open_source
from cup.ingest.library_export import LIBRARY, find_books
from cup.ingest.ratings import Ratings
from cup.ingest.reviews import ReviewCleaner, latest
from cup.ingest.roles import ITEM_FILES, REVIEW_FILES
from cup.ingest.sources import InputFile, Inputs, local_files
from cup.ingest.streams import Dialect
from cup.settings.ingest import IngestSettings, RatingScale
from cup.tables import ITEMS, REVIEWS

READER = "reader"
READER_FILES = replace(REVIEW_FILES, layouts=[LIBRARY, *REVIEW_FILES.layouts], needed=["item_id"], strict=False)
NEW_ITEM_FILES = replace(ITEM_FILES, strict=False)


@dataclass(frozen=True)
class ReaderReviews:
    reviews: pl.DataFrame
    """With the REVIEWS columns. The user_id is the file's, or "reader" if it names none."""
    read: int
    """The reviews in the file. Books that are only on a to-read shelf are not counted."""
    matched: int
    """How many of them could be read and are of a known item."""
    problems: list[str] = field(default_factory=list)
    """The rows that could not be read, each with its line and reason."""


def read_items(places: Data, settings: IngestSettings) -> pl.DataFrame:
    """The items in files, folders, URLs or a frame. There is no rejected table here, so a bad row is an error."""
    parts = [ITEMS.to_frame()]
    with _given(places) as inputs:
        for data in inputs:
            source = open_source(data, NEW_ITEM_FILES, settings)
            for rows in cleaned_items(source):
                if problems := _problems(source, rows):
                    raise CupError(f"{problems[0]}. Mend or remove the row.")
                parts.append(rows.select(ITEMS.names()))
    return fullest(pl.concat(parts))


def read_reader_reviews(
    source: Data, items: pl.DataFrame, settings: IngestSettings, usual_scale: RatingScale = "auto"
) -> ReaderReviews:
    """One person's reviews from a path or a frame, with or without a user column, or a Goodreads library export.

    `usual_scale` is that of the model's own reviews. It settles whether a 1 is one star or a thumb up.
    """
    parts, problems, read = [], [], 0
    ratings = Ratings(settings)
    # The reader's file comes from another program than the shop's.
    dialect = Dialect(separator=settings.separator)
    with _given(source) as inputs:
        for data in inputs:
            opened = open_source(data, READER_FILES, settings, dialect)
            if opened.layout is LIBRARY:
                ratings = Ratings(IngestSettings(rating_scale="stars"))
                opened = open_source(data, READER_FILES, ratings.settings, dialect)
            cleaner = ReviewCleaner(opened, ratings)
            for cells in opened.batches():
                read += cells.height
                if opened.layout is LIBRARY:
                    # A book that is not in the catalogue is no fault of the file.
                    cells = cells.with_columns(item_id=find_books(cells, items))
                    cells = cells.filter(pl.col("item_id").is_not_null() | pl.col("problem").is_not_null())
                if cells["user_id"].null_count() == cells.height:
                    cells = cells.with_columns(user_id=pl.lit(READER))
                rows = cleaner.clean(cells)
                problems += _problems(opened, rows)
                parts.append(rows.filter(pl.col("problem").is_null()))
    if len(problems) * 2 > read:
        raise CupError(f"{len(problems):,} of {read:,} reviews cannot be read. The first is {problems[0]}.")
    if not parts:
        return ReaderReviews(REVIEWS.to_frame(), 0, 0)
    rows = pl.concat(parts)
    if (users := rows["user_id"].n_unique()) > 1:
        raise CupError(f"The reviews are by {users:,} different users. Give one person's reviews.")
    works = items.select("item_id", "work_id").filter(items["item_id"].is_in(rows["item_id"].implode()))
    known = rows.join(works, on="item_id")
    reviews = latest(_settled(known, ratings, usual_scale))
    return ReaderReviews(reviews.select(REVIEWS.names()), read, known.height, problems)


def _settled(rows: pl.DataFrame, ratings: Ratings, usual_scale: RatingScale) -> pl.DataFrame:
    def on(scale: RatingScale) -> Ratings:
        return replace(ratings, settings=ratings.settings.model_copy(update={"rating_scale": scale}))

    if ratings.settings.rating_scale == "auto" and usual_scale in ("stars", "thumbs") and ratings.values <= {-1, 0, 1}:
        ratings = on(usual_scale)
    settled = ratings.settle(rows)
    # Someone who rates nothing liked what they list.
    rates_nothing = settled["rating"].is_null().all() and not ratings.has_thumbs and ratings.values <= {0}
    return on("none").settle(rows) if rates_nothing else settled


def _problems(source: Source, rows: pl.DataFrame) -> list[str]:
    if rows["problem"].null_count() == rows.height:
        return []
    return [f"{source.name} line {line}: {why}" for line, why in rows.select("line", "problem").drop_nulls().rows()]


@contextmanager
def _given(data: Data) -> Iterator[Sequence[InputFile | pl.DataFrame]]:
    if (places := places_in(data)) is None:
        yield [as_polars(data)]
    else:
        with local_files(Inputs(reviews=places, items=[])) as files:
            yield files.reviews
