"""The ingest stage: users' files in, the reviews, items and rejected tables out."""

import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from cup.ingest.ahead import ahead
from cup.ingest.catalogue import Catalogue
from cup.ingest.cells import quoted
from cup.ingest.headers import check_headers
from cup.ingest.layout import MissingColumns, open_source
from cup.ingest.ratings import Ratings
from cup.ingest.rejects import Rejects
from cup.ingest.reviews import UNKNOWN_ITEM, ReviewCleaner, latest
from cup.ingest.roles import REVIEW_FILES
from cup.ingest.selection import chosen_users, drops_items, selects_users
from cup.ingest.sources import InputFile, InputFiles
from cup.ingest.spill import Spill, write_parquet
from cup.ingest.summary import IngestSummary, RowCounts
from cup.progress import track
from cup.settings.ingest import IngestSettings
from cup.tables import ITEMS, REJECTED, REVIEWS

SHOWN_REJECTS, SHOWN_NOTES = 5, 8


def ingest(files: InputFiles, settings: IngestSettings, out: Path) -> IngestSummary:
    """Write reviews.parquet, items.parquet and rejected.parquet into the empty folder `out`."""
    # Beside the output, as the system's temporary folder may be held in memory.
    with tempfile.TemporaryDirectory(prefix="spill-", dir=out) as scratch:
        try:
            catalogue = Catalogue(files, settings, Path(scratch))
        except MissingColumns:
            check_headers(files, settings)
            raise
        reviews = _Reviews(files.reviews, catalogue.works, settings, Path(scratch))
        kept = write_parquet(ahead(reviews.parts()), REVIEWS, out / "reviews.parquet")
        advice = (
            f"The items have ids like {', '.join(map(repr, catalogue.works['item_id'].head(3)))}. Check that the files "
            "belong together, or name the columns with ingest.review_columns.item_id and ingest.item_columns.item_id."
        )
        reviews.rejects.check(reviews.read, {UNKNOWN_ITEM: advice})

        items = catalogue.parts()
        if drops_items(settings):
            items = (part.filter(pl.col("work_id").is_in(reviews.works.implode())) for part in items)
        kept_items = write_parquet(items, ITEMS, out / "items.parquet")
        rejects = [reviews.rejects, catalogue.rejects, *catalogue.other_rejects]
        write_parquet(chain.from_iterable(role.parts() for role in rejects), REJECTED, out / "rejected.parquet")
        return IngestSummary(
            reviews=_counts(reviews.read, reviews.rejects.height, reviews.distinct, kept),
            items=_counts(catalogue.read, catalogue.rejects.height, catalogue.works.height, kept_items),
            users=reviews.users,
            likes=reviews.likes,
            like_rule=reviews.ratings.rule(),
            rating_scale=reviews.ratings.scale,
            notes=[*_few(reviews.notes), *_few(catalogue.notes)],
            first_rejected=[row for role in rejects for row in role.first(SHOWN_REJECTS)][:SHOWN_REJECTS],
        )


class _Reviews:
    """All the reviews of a run, kept on disk. The counts are complete once `parts` has been read."""

    def __init__(self, files: list[InputFile], works: pl.DataFrame, settings: IngestSettings, scratch: Path) -> None:
        self._catalogue, self._settings = works, settings
        self._rows = Spill(scratch / "reviews", "user_id")
        self.ratings = Ratings(settings)
        self.rejects = Rejects(scratch / "rejected-reviews", "reviews", [file.name for file in files])
        self.notes: list[str] = []
        for number, file in enumerate(files):
            source = open_source(file, REVIEW_FILES, settings)
            self.notes += source.notes()
            cleaned = map(ReviewCleaner(source, self.ratings).clean, ahead(source.batches()))
            for rows in track(ahead(cleaned), f"Reading {file.name!r}"):
                self._rows.add(self.rejects.sift(rows, number))
        self.read = self._rows.height + self.rejects.height
        self.distinct = self.users = self.likes = 0
        self.works = pl.Series(dtype=pl.String)

    def parts(self) -> Iterator[pl.DataFrame]:
        """The reviews table, in order."""
        settings = self._settings
        chosen = chosen_users(self._standing(reject=False), settings) if selects_users(settings) else None
        for reviews in self._standing(reject=True):
            self.distinct += reviews.height
            if chosen is not None:
                reviews = reviews.filter(pl.col("user_id").is_in(chosen.implode()))
            if drops_items(settings):
                self.works = pl.concat([self.works, reviews["work_id"]]).unique()
            self.users += reviews["user_id"].rle().len()
            self.likes += int(reviews["liked"].sum())
            yield reviews

    def _standing(self, reject: bool) -> Iterator[pl.DataFrame]:
        for rows in track(self._rows.ranges(), "Sorting reviews"):
            works = self._catalogue
            if works.height > rows.height:  # Or a huge catalogue would be hashed anew for every range.
                works = works.filter(pl.col("item_id").is_in(rows["item_id"].implode()))
            rows = rows.join(works, on="item_id", how="left")
            if rows["work_id"].null_count():
                if reject:
                    reason = pl.format(f"{UNKNOWN_ITEM} {{}}", quoted("item_id"))
                    self.rejects.add(rows.filter(pl.col("work_id").is_null()), reason)
                rows = rows.drop_nulls("work_id")
            yield latest(self.ratings.settle(rows.drop("place")))


def _counts(read: int, rejected: int, distinct: int, kept: int) -> RowCounts:
    superseded = read - rejected - distinct
    return RowCounts(read=read, kept=kept, superseded=superseded, filtered=distinct - kept, rejected=rejected)


def _few(notes: list[str]) -> list[str]:
    return (
        notes if len(notes) <= SHOWN_NOTES else [*notes[:SHOWN_NOTES], f"… and {len(notes) - SHOWN_NOTES} more lines"]
    )
