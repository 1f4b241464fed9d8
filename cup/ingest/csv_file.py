"""CSV and its relatives. Rows proven well formed go to polars, which misreads others without a word."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from cup.errors import CupError
from cup.ingest import limits
from cup.ingest.sources import InputFile
from cup.ingest.streams import Dialect, blocks
from cup.ingest.table import HEADER_ROWS, Fields, HeaderFit, Table, batch, check_width, find_header, wanted_names

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def open_csv(file: InputFile, fit: HeaderFit, dialect: Dialect) -> Table:
    """The separator is the one that splits a row near the top into the names of the needed columns."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
    top = next(blocks(file, dialect), (1, b""))[1].decode()
    quoting: Any = csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE
    candidates = []
    for separator in [*(dialect.separator or ""), *SEPARATORS]:
        reader = csv.reader(io.StringIO(top, newline=""), delimiter=separator, quoting=quoting, skipinitialspace=True)
        rows = [(row[: limits.MAX_COLUMNS + 1], reader.line_num) for row in islice(reader, HEADER_ROWS)] or [([], 0)]
        names, line = rows[find_header([row for row, _ in rows], fit)]
        candidates.append(_Csv(file, dialect, separator, [name.strip() for name in names], line))
    best = max(candidates, key=lambda found: (fit(found.names), len(found.names)))
    check_width(file.name, best.names)
    below = f", header on line {best.header_line}" if best.header_line > 1 else ""
    return Table(best.names, best.batches, f"CSV with {SEPARATORS.get(best.separator, repr(best.separator))}{below}")


@dataclass
class _Csv:
    file: InputFile
    dialect: Dialect
    separator: str
    names: list[str]
    header_line: int

    def batches(self, fields: Fields) -> Iterator[pl.DataFrame]:
        open_row: list[str] = []
        line = 1
        for first, block in blocks(self.file, self.dialect):
            data, line = "".join(open_row).encode() + block, first - len(open_row)
            if first == 1:
                data, line = b"".join(data.splitlines(keepends=True)[self.header_line :]), self.header_line + 1
            sound = self._well_formed_bytes(data)
            if sound:
                rows, line = self._read_well_formed(data[:sound], line, fields)
                yield rows
            rows, open_row, line = self._read_odd(io.StringIO(data[sound:].decode()).readlines(), line, fields)
            yield rows
            if sum(map(len, open_row)) > limits.MAX_ROW_BYTES:
                break
        if open_row:
            raise self._unclosed_quote(line)

    def _well_formed_bytes(self, data: bytes) -> int:
        """How long the run of rows at the start is that have the header's cells, quoted whole or not at all."""
        if not (self.dialect.quotes and self.separator.isascii() and 1 < len(self.names) <= 200):
            return 0
        separator = rf"\x{ord(self.separator):02x}"
        cell = rf'(?:"(?:[^"]|"")*"|[^"\n\x{{feff}}{separator}]*)'
        rows = rf"\A(?:{cell}(?:{separator}{cell}){{{len(self.names) - 1}}}\n)*"
        return len(data) - int(pl.Series([data]).cast(pl.String).str.replace(rows, "").str.len_bytes()[0])

    def _read_well_formed(self, data: bytes, line: int, fields: Fields) -> tuple[pl.DataFrame, int]:
        """The rows, and the line after them."""
        schema = {str(place): pl.String for place in range(len(self.names))}
        # A header of its own, or polars would take a first row that looks like compressed data for that.
        header = (self.separator.join(schema) + "\n").encode()
        cells = pl.read_csv(header + data, separator=self.separator, schema=schema)
        heights, filled = cells.select(
            heights=pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)).cast(pl.Int64) + 1,
            filled=pl.any_horizontal(pl.all().str.contains(r"\S")).fill_null(False),
        )
        wanted = pl.DataFrame({name: cells.to_series(self.names.index(name)) for name in wanted_names(fields)})
        return batch(wanted, fields, heights.cum_sum() - heights + line).filter(filled), line + int(heights.sum())

    def _read_odd(self, lines: list[str], line: int, fields: Fields) -> tuple[pl.DataFrame, list[str], int]:
        """The rows, then the lines of a last row whose quote is still open, and the first of them."""
        rows, numbers, problems, done = [], [], [], 0
        reader = self._reader(lines)
        while done < len(lines):
            try:
                row: list[str] | None = next(reader)
            except csv.Error as error:
                if "end of data" in str(error):
                    break
                row = self._reread("".join(lines[done : reader.line_num]))
                if row is None and reader.line_num > done + 1:
                    raise self._unclosed_quote(line + done) from error
            if row is None or any(cell.strip() for cell in row):
                problem = self._problem(row)
                if row and len(row) < self._width and not lines[reader.line_num - 1].endswith("\n"):
                    raise CupError(
                        f"{self.file.name} is cut short: its last row, on line {line + done}, {problem}. "
                        "Download or export it again, or remove that line."
                    )
                rows.append(None if problem else row)
                numbers.append(line + done)
                problems.append(problem and f"the row {problem}")
            done = reader.line_num
        places = {name: self.names.index(name) for name in wanted_names(fields)}
        cells = [pl.Series(name, [row and row[place] for row in rows], pl.String) for name, place in places.items()]
        return batch(pl.DataFrame(cells), fields, numbers, problems), lines[done:], line + done

    def _reader(self, lines: list[str], **changes: Any) -> Any:
        quoting = csv.QUOTE_MINIMAL if self.dialect.quotes else csv.QUOTE_NONE
        options: dict[str, Any] = {"quoting": quoting, "skipinitialspace": self.separator != " "} | changes
        return csv.reader(lines, delimiter=self.separator, strict=True, **options)

    def _reread(self, text: str) -> list[str] | None:
        """A row with spaces after a closing quote, with quotes escaped by backslashes, or with no quoting at all."""
        unpadded = re.sub(rf'" +(?={re.escape(self.separator)}|$)', '"', text)
        readers = self._reader([unpadded]), self._reader([text], escapechar="\\")
        for reader in (*readers, self._reader([text], quoting=csv.QUOTE_NONE)):
            try:
                row: list[str] = next(reader)
            except csv.Error:
                continue
            if not self._problem(row):
                return row
        return None

    @cached_property
    def _width(self) -> int:
        return max((place + 1 for place, name in enumerate(self.names) if name), default=0)

    def _problem(self, row: list[str] | None) -> str:
        if row is None:
            return "has a quote out of place"
        if len(row) < self._width or any(cell.strip() for cell in row[len(self.names) :]):
            return f"has {len(row)} cells where the header has {self._width}"
        return ""

    def _unclosed_quote(self, line: int) -> CupError:
        return CupError(
            f"{self.file.name} line {line}: a quote opens a cell and does not close it, or the file is cut short. "
            "Mend the row." + self.dialect.advice("quotes=false", "if no cell in the file is quoted")
        )
