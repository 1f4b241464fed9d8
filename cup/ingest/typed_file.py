"""Parquet files and frames, whose typed columns are spelled out so that they are read like any other file's."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from cup.errors import CupError
from cup.ingest import limits
from cup.ingest.table import BATCH_ROWS, Fields, Table, batch, wanted_names

# A float holds every whole number below this, and rounds those above.
EXACT_FLOATS: dict[type[pl.DataType], int] = {pl.Float32: 2**24, pl.Float64: 2**53}


def open_frame(frame: pl.DataFrame, name: str) -> Table:
    return Table(frame.columns, lambda fields: iter([_spelled(frame, fields, 1, name)]), "a frame")


def open_parquet(source: Path | io.BytesIO, name: str, size: int) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def damaged(error: Exception) -> CupError:
        return CupError(f"{name} is cut short or damaged ({str(error).splitlines()[0]}). Download or export it again.")

    def batches(fields: Fields) -> Iterator[pl.DataFrame]:
        row, unpacked = 1, 0
        try:
            _check_size(source, metadata, wanted_names(fields), name, size)
            with pq.ParquetFile(source, buffer_size=limits.MEGABYTE, pre_buffer=False) as file:
                for part in file.iter_batches(BATCH_ROWS, columns=wanted_names(fields)):
                    unpacked += part.nbytes
                    limits.check_expansion(name, size, unpacked)
                    yield _spelled(pl.DataFrame(part), fields, row, name)
                    row += part.num_rows
        except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
            raise damaged(error) from error

    try:
        metadata = pq.read_metadata(source)
    except (pa.ArrowException, OSError) as error:
        raise damaged(error) from error
    return Table(metadata.schema.to_arrow_schema().names, batches, "Parquet")


def _check_size(source: Path | io.BytesIO, metadata: Any, columns: list[str], name: str, size: int) -> None:
    stored = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    limits.check_expansion(name, size, stored)
    if stored < limits.FREE_EXPANSION_BYTES:
        # A long text that is stored once may stand in every row. Polars can measure it without making the copies.
        table = pl.scan_parquet(source if isinstance(source, Path) else source.getvalue(), glob=False).select(columns)
        lengths = table.select(pl.col(pl.String).str.len_bytes().cast(pl.Int64).sum()).collect()
        limits.check_expansion(name, size, sum(column.item() for column in lengths))


def _spelled(frame: pl.DataFrame, fields: Fields, first_row: int, name: str) -> pl.DataFrame:
    try:
        cells = pl.DataFrame([_as_text(frame[column]).alias(column) for column in wanted_names(fields)])
    except pl.exceptions.PolarsError as error:
        raise CupError(f"{name} has a column that cannot be read as text: {str(error).splitlines()[0]}") from error
    for column in (*fields.get("user_id", ()), *fields.get("item_id", ())):
        exact = EXACT_FLOATS.get(type(frame[column].dtype))
        if exact and (frame[column].fill_nan(None).abs() >= exact).any():
            raise CupError(f"{name}: {column!r} holds floats, which have lost the ids' last digits. Read ids as text.")
    return batch(cells, fields, pl.int_range(first_row, first_row + frame.height, eager=True))


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column
    if column.dtype.is_float():
        # pandas turns a column of whole numbers into floats when one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.6f")
    if column.dtype.is_nested():
        wrapped = pl.select(pl.struct(v=column).struct.json_encode()).to_series()
        return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)
    return column.cast(pl.String)
