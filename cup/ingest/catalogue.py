"""All the items of a run, kept on disk, with Goodreads' authors and genres joined in."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from cup.ingest import goodreads
from cup.ingest.ahead import ahead
from cup.ingest.cells import as_id
from cup.ingest.items import cleaned_items, fullest, tidy_tags
from cup.ingest.layout import Role, open_source
from cup.ingest.lists import STRINGS
from cup.ingest.rejects import Rejects
from cup.ingest.roles import ITEM_FILES
from cup.ingest.sources import InputFile, InputFiles
from cup.ingest.spill import Spill
from cup.ingest.text import clean_text
from cup.settings.ingest import IngestSettings


class Catalogue:
    def __init__(self, files: InputFiles, settings: IngestSettings, scratch: Path) -> None:
        self._settings, self._scratch = settings, scratch
        self._rows = Spill(scratch / "items", "item_id")
        self.rejects = Rejects(scratch / "rejected-items", "items", [file.name for file in files.items])
        self.other_rejects: list[Rejects] = []
        self.notes: list[str] = []
        for number, file in enumerate(files.items):
            source = open_source(file, ITEM_FILES, settings)
            self.notes += source.notes()
            for rows in ahead(cleaned_items(source)):
                self._rows.add(self.rejects.sift(rows, number).drop("place"))
        self.read = self._rows.height + self.rejects.height
        self.rejects.check(self.read, {})
        self._authors = self._lookup(files.authors, goodreads.AUTHORS)
        self._genres = self._lookup(files.genres, goodreads.GENRES)
        self.works = pl.concat(fullest(rows).select("item_id", "work_id") for rows in self._rows.ranges())

    def parts(self) -> Iterator[pl.DataFrame]:
        """The items table, in order."""
        for rows in self._rows.ranges():
            items = fullest(rows)
            if self._authors is not None:
                names = items.join(self._authors, left_on="author", right_on="key", how="left", maintain_order="left")
                name = clean_text(names["value"])
                items = items.with_columns(author=pl.when(name != "").then(name).otherwise("author"))
            if self._genres is not None:
                genres = items.join(self._genres, left_on="item_id", right_on="key", how="left", maintain_order="left")
                tags = genres.select(pl.col("value").fill_null(pl.lit([], STRINGS)).list.concat("tags"))
                items = items.with_columns(tags=tidy_tags(tags.to_series()))
            yield items

    def _lookup(self, files: list[InputFile], role: Role) -> pl.DataFrame | None:
        if not files:
            return None
        key, value = role.needed
        rejects, parts = Rejects(self._scratch / role.name, role.name, [file.name for file in files]), []
        for number, file in enumerate(files):
            for rows in open_source(file, role, self._settings).batches():
                problem = pl.coalesce("problem", pl.when(as_id(key).is_null()).then(pl.lit(f"no {key}")))
                parts.append(rejects.sift(rows.select("line", problem, key=as_id(key), value=value), number))
        read = rejects.height + sum(part.height for part in parts)
        rejects.check(read, {})
        self.other_rejects.append(rejects)
        self.notes.append(f"{role.name.capitalize()}: {read:,} read, {rejects.height:,} rejected")
        return pl.concat(parts).select("key", "value").sort("key", "value").unique("key", keep="last")
