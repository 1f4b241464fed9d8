"""Writes a table in the format that a file's name asks for."""

import json
import uuid
from collections.abc import Callable
from pathlib import Path

import polars as pl
import polars.selectors as cs

from cup.errors import CupError

# A spreadsheet runs a cell that starts with one of these, even after white space.
FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
# One that splits on semicolons or tabs finds cells in the middle of a text. Bullets and smileys can do no harm there.
INNER_FORMULA = r"([;\t\r\n])(=|[+\-@][^\s(|]+[(|])"


def _write_csv(table: pl.DataFrame, path: Path) -> None:
    nested = [
        pl.Series(
            name,
            [None if cell is None else json.dumps(cell, ensure_ascii=False) for cell in table[name].to_list()],
            pl.String,
        )
        for name, kind in table.schema.items()
        if kind.is_nested()
    ]
    text = (cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
    inert = text.str.replace_all(INNER_FORMULA, "${1}'$2").str.replace(FORMULA, "'$1")
    table.with_columns(nested).with_columns(inert).write_csv(path, quote_style="non_numeric")


WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".parquet": pl.DataFrame.write_parquet,
    ".csv": _write_csv,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".ndjson": pl.DataFrame.write_ndjson,
    ".json": pl.DataFrame.write_json,
}


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise CupError(f"The name {path.name!r} does not say which format to write. End it in {', '.join(WRITERS)}.")
    if not path.absolute().parent.is_dir():
        raise CupError(f"There is no folder {path.parent} to write {path.name} into.")


def write_table(table: pl.DataFrame, path: Path) -> None:
    """The file appears whole or not at all, so a failure leaves the previous one."""
    check_destination(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        WRITERS[path.suffix.lower()](table, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
