"""Sorting more rows than fit in memory, and writing them so that the same rows give the same bytes."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

RUN_BYTES = 2**26
RUN_GROUP_ROWS = 2**11
OUTPUT_GROUP_ROWS = 2**16


class Spill:
    """Rows go to disk as sorted runs, and come back as ranges of the key, each holding all the rows of its keys."""

    def __init__(self, stem: Path, key: str) -> None:
        self._stem, self._key = stem, key
        self._waiting: list[pl.DataFrame] = []
        self._waiting_bytes = 0
        self._runs: list[tuple[Path, pl.Series]] = []
        """Each file with the first key of each of its groups of rows."""
        self._groups_in_a_run = 1
        self.height = 0

    def add(self, rows: pl.DataFrame) -> None:
        if rows.height:
            self._waiting.append(rows)
            self._waiting_bytes += int(rows.estimated_size()) + 16 * rows.width * rows.height
            self.height += rows.height
        if self._waiting_bytes > RUN_BYTES:
            self._write_run()

    def ranges(self) -> Iterator[pl.DataFrame]:
        """In the key's order, though not sorted within a range."""
        if not self._runs:
            yield from [pl.concat(self._waiting)] if self._waiting else []
            return
        self._write_run()
        starts = pl.concat(starts for _, starts in self._runs).sort()
        bounds = starts.gather_every(self._groups_in_a_run).unique(maintain_order=True).to_list()
        left = [pl.DataFrame()] * len(self._runs)
        done = [0] * len(self._runs)
        for bound in [*bounds[1:], None]:
            parts = []
            for run, (path, starts) in enumerate(self._runs):
                end = starts.len() if bound is None else int(starts.search_sorted(bound, "left"))
                rows = pl.concat([left[run], *_read_groups(path, done[run], end)], how="diagonal")
                cut = (
                    rows.height
                    if bound is None or rows.is_empty()
                    else int(rows[self._key].search_sorted(bound, "left"))
                )
                parts += [rows[:cut]] if cut else []
                left[run], done[run] = rows[cut:], end
            if parts:
                yield pl.concat(parts)

    def _write_run(self) -> None:
        if not self._waiting:
            return
        rows = pl.concat(self._waiting).sort(self._key)
        self._waiting, self._waiting_bytes = [], 0
        path, table = self._stem.with_suffix(f".{len(self._runs)}"), rows.to_arrow(compat_level=pl.CompatLevel.oldest())
        with pa.ipc.new_file(str(path), table.schema) as file:
            file.write_table(table.combine_chunks(), RUN_GROUP_ROWS)
        self._runs.append((path, rows[self._key].gather_every(RUN_GROUP_ROWS)))
        self._groups_in_a_run = max(self._groups_in_a_run, self._runs[-1][1].len())


def _read_groups(path: Path, start: int, end: int) -> list[pl.DataFrame]:
    if start == end:
        return []
    with pa.OSFile(str(path)) as source:
        file = pa.ipc.open_file(source)
        return [pl.DataFrame(pa.Table.from_batches([file.get_batch(group) for group in range(start, end)]))]


def write_parquet(parts: Iterable[pl.DataFrame], schema: pl.Schema, path: Path) -> int:
    """Returns the number of rows. How they were divided into parts leaves no trace in the file."""
    waiting, height = schema.to_frame(), 0
    short = [name for name in schema if name not in ("text", "description")]
    options = {"compression": "zstd", "compression_level": 1, "use_dictionary": short, "write_statistics": short}
    with pq.ParquetWriter(path, _arrow(waiting).schema, **options) as file:
        for part in parts:
            height += part.height
            waiting = pl.concat([waiting, part.select(schema.names())])
            while waiting.height >= OUTPUT_GROUP_ROWS:
                file.write_table(_arrow(waiting[:OUTPUT_GROUP_ROWS]))
                waiting = waiting[OUTPUT_GROUP_ROWS:]
        if waiting.height:
            file.write_table(_arrow(waiting))
    return height


def _arrow(rows: pl.DataFrame) -> pa.Table:
    return rows.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
