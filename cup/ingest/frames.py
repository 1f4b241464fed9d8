"""What Python programs may give as input: places, and polars or pandas frames."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from cup.errors import CupError
from cup.ingest.sources import Inputs

Data = Any
"""A path, a URL, a list of them, or a polars or pandas frame."""


@contextmanager
def as_inputs(**roles: Data) -> Iterator[tuple[Inputs | None, bool]]:
    """The inputs, or None if there are none, and whether any is a frame that was saved to a temporary file."""
    with tempfile.TemporaryDirectory(prefix="cup-frames-") as folder:
        named: dict[str, list[str]] = {}
        for role, data in roles.items():
            if (places := [] if data is None else places_in(data)) is None:
                places = [str(Path(folder, f"{role}.parquet"))]
                as_polars(data).write_parquet(places[0])
            named[role] = places
        yield Inputs(**named) if any(named.values()) else None, any(Path(folder).iterdir())


def places_in(data: Data) -> list[str] | None:
    """None if it is anything but a path, a URL or a list of them."""
    listed = data if isinstance(data, list | tuple) else [data]
    return list(map(os.fspath, listed)) if all(isinstance(place, str | os.PathLike) for place in listed) else None


def as_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return frame.drop(name for name, kind in frame.schema.items() if kind == pl.Object)
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise CupError(f"Expected a path, a URL, or a polars or pandas frame, not a {type(frame).__name__}.")
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.has_duplicates:
        raise CupError(
            f"The frame has two columns called {frame.columns[frame.columns.duplicated()][0]!r}. Rename one."
        )
    return pl.DataFrame({str(name): _from_pandas(column) for name, column in frame.items()})


def _from_pandas(column: Any) -> pl.Series:
    try:
        return pl.Series(pl.from_pandas(column))
    except (TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
        # A column of mixed types, such as the ids 7 and "7a", is spelled out as a file would have it.
        return pl.Series([None if gap else str(cell) for cell, gap in zip(column, column.isna(), strict=True)])
