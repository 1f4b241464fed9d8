"""Rows that are set aside, each with its file, line and reason."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from cup.errors import CupError
from cup.ingest.spill import Spill
from cup.ingest.summary import RejectedRow

LINES_IN_A_FILE = 2**40
# A reason up to the first value that it quotes or counts.
KIND = r"^[^'(0-9]*"


class Rejects:
    """The rejected rows of one role. A row's `place` is its file's number and its line in one integer."""

    def __init__(self, stem: Path, role: str, names: list[str]) -> None:
        self._rows, self._role, self._names = Spill(stem, "place"), role, pl.Series(names, dtype=pl.String)

    @property
    def height(self) -> int:
        return self._rows.height

    def sift(self, rows: pl.DataFrame, file_number: int) -> pl.DataFrame:
        """Keep the rows that have a `problem`, and return the others."""
        rows = rows.with_columns(place=pl.col("line") + file_number * LINES_IN_A_FILE).drop("line")
        if rows["problem"].null_count() < rows.height:
            self.add(rows.filter(pl.col("problem").is_not_null()), pl.col("problem"))
            rows = rows.filter(pl.col("problem").is_null())
        return rows.drop("problem")

    def add(self, rows: pl.DataFrame, reason: pl.Expr) -> None:
        self._rows.add(rows.select("place", reason=reason))

    def parts(self) -> Iterator[pl.DataFrame]:
        for rows in self._rows.ranges():
            rows = rows.sort("place", "reason")
            files = self._names.gather(rows["place"] // LINES_IN_A_FILE)
            yield rows.select(file=files, line=pl.col("place") % LINES_IN_A_FILE, reason="reason")

    def first(self, count: int) -> list[RejectedRow]:
        return [RejectedRow(**row) for row in next(self.parts(), pl.DataFrame()).head(count).to_dicts()]

    def check(self, read: int, advice: dict[str, str]) -> None:
        """Fail if there are no rows or most are rejected. `advice` is for the commonest kind of reason."""
        if not read:
            raise CupError(f"There are no {self._role} in {', '.join(self._names.head(3))}, only column names.")
        if self.height * 2 <= read:
            return
        counts, examples = Counter[str](), dict[str, RejectedRow]()
        for rows in self.parts():
            for (kind,), same in rows.group_by(pl.col("reason").str.extract(KIND, 0).str.strip_chars().alias("kind")):
                counts[str(kind)] += same.height
                examples.setdefault(str(kind), RejectedRow(**same.row(0, named=True)))
        commonest = min(counts, key=lambda kind: (-counts[kind], kind))
        example = examples[commonest].sentence()
        raise CupError(
            f"{self.height:,} of {read:,} {self._role} were rejected, most often like {example}. "
            + advice.get(commonest, "Mend the file, or check that its columns hold what their names say.")
        )
