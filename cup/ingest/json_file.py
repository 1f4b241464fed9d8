"""JSON Lines, JSON documents and lines of Python literals. Only blocks that polars refuses are parsed in Python."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import orjson
import polars as pl

from cup.errors import CupError
from cup.ingest import limits
from cup.ingest.literals import LENIENT_JSON, parse_value, to_json, whole_characters
from cup.ingest.sources import InputFile
from cup.ingest.streams import Dialect, blocks, count_lines
from cup.ingest.table import HEADER_ROWS, Fields, HeaderFit, Table, batch, check_width, wanted_names

BETWEEN_VALUES = re.compile(r"[\s,]*")
ONE_RECORD = re.compile(rb"\{.*\},?\s*")


@dataclass(frozen=True)
class _Records:
    """One record a line. `numbers` are the lines that they came from, if not those from `first` on."""

    data: bytes
    first: int = 1
    numbers: list[int] | None = None


def open_json(file: InputFile, head: bytes, fit: HeaderFit, dialect: Dialect) -> Table:
    top = [line for line in head.strip().splitlines() if line.strip()][:3]
    # Lines that are whole records make JSON Lines, even if the first is broken.
    opens = top[0].rstrip().endswith((b"[", b"{")) and not ONE_RECORD.fullmatch(top[-1])
    is_document = top[0].startswith(b"[") or opens or not any(map(ONE_RECORD.fullmatch, top))

    def in_file() -> Iterator[_Records]:
        if is_document:
            return _document(file, dialect)
        return (_Records(block, line) for line, block in blocks(file, dialect))

    records = (record for part in in_file() for _, record, problem in _parsed(part, file.name) if not problem)
    sample = list(islice(records, HEADER_ROWS))
    inner = _unwrapped(sample[0], fit) if len(sample) == 1 else []
    if inner and sum(1 for part in in_file() for _ in _parsed(part, file.name)) == 1:
        lines = "".join(json.dumps(record, default=str) + "\n" for record in inner).encode()
        return _table(file, lambda: iter([_Records(lines)]), inner, "JSON")
    return _table(file, in_file, sample, "JSON" if is_document else "JSON Lines")


def _table(file: InputFile, parts: Callable[[], Iterator[_Records]], sample: list[dict[str, Any]], form: str) -> Table:
    def all_names() -> list[str]:
        names: dict[str, None] = {}
        for part in parts():
            names |= _names(part, file.name)
            check_width(file.name, list(names))
        return list(names)

    def batches(fields: Fields) -> Iterator[pl.DataFrame]:
        return (_read(part, fields, file.name) for part in parts())

    return Table(list(_keys(sample)), batches, form, all_names)


def _read(part: _Records, fields: Fields, name: str) -> pl.DataFrame:
    schema = dict.fromkeys(wanted_names(fields), pl.String)
    count = count_lines(part.data) + (not part.data.endswith(b"\n"))
    if part.data.startswith(b"{"):
        with suppress(pl.exceptions.PolarsError, ValueError):
            cells = pl.read_ndjson(part.data, schema=schema).rechunk()
            if cells.height == count:
                numbers = part.numbers or pl.int_range(part.first, part.first + count, eager=True)
                return batch(_with_exact_lists(cells, part.data), fields, numbers)
    rows, lines, problems = [], [], []
    for line, record, problem in _parsed(part, name):
        try:
            rows.append([_cell(record.get(column)) for column in schema])
        except ValueError as error:
            rows.append([None] * len(schema))
            problem = f"the line {error}"
        lines.append(line)
        problems.append(problem)
    return batch(pl.DataFrame(rows, schema, orient="row"), fields, lines, problems)


def _cell(value: Any) -> str | None:
    if isinstance(value, str):
        return whole_characters(value)
    return None if value is None else to_json(value).removesuffix(".0")


def _with_exact_lists(cells: pl.DataFrame, data: bytes) -> pl.DataFrame:
    """Polars writes a list or an object as JSON without escaping its backslashes, so those are written again."""
    lines: list[bytes] = []
    for nested in cells.select(pl.all().str.starts_with("[") | pl.all().str.starts_with("{")):
        column = cells[nested.name]
        if nested.any() and (places := nested.arg_true().filter(column.filter(nested).str.contains(r"\\"))).len():
            lines = lines or data.split(b"\n")
            exact = [_cell(parse_value(lines[place].decode())[column.name]) for place in places]
            cells = cells.with_columns(column.scatter(places, pl.Series(exact)))
    return cells


def _names(part: _Records, name: str) -> dict[str, None]:
    with suppress(ValueError, TypeError):
        return dict.fromkeys(chain.from_iterable(map(dict.keys, map(orjson.loads, part.data.splitlines()))))
    return _keys(record for _, record, _ in _parsed(part, name))


def _keys(records: Iterable[dict[Any, Any]]) -> dict[str, None]:
    return {whole_characters(str(key)): None for key in dict.fromkeys(chain.from_iterable(records))}


def _parsed(part: _Records, name: str) -> Iterator[tuple[int, dict[str, Any], str]]:
    """For each line that is not blank: its number, its record, and what is wrong with it."""
    lines = part.data.splitlines(keepends=True)
    for number, whole in zip(part.numbers or range(part.first, part.first + len(lines)), lines, strict=True):
        if not (line := whole.decode().strip().removeprefix("\ufeff").removesuffix(",")):
            continue
        try:
            record = parse_value(line)
        except ValueError as error:
            if line.startswith("{") and not whole.endswith(b"\n") and "valid JSON" in str(error):
                raise CupError(
                    f"{name} is cut short: its last line, {number}, {error}. Download or export it again."
                ) from error
            yield number, {}, f"the line {error}"
        else:
            yield (number, record, "") if isinstance(record, dict) else (number, {}, "the line is not a JSON object")


def _document(file: InputFile, dialect: Dialect) -> Iterator[_Records]:
    """The values of arrays, or values that follow each other, without holding the whole document."""
    text, line, in_array, fault = "", 1, False, None
    for _, block in blocks(file, dialect, whole_lines=False):
        text += block.decode()
        records, numbers, at, counted = [], [], 0, 0
        while (at := BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line, counted = line + text.count("\n", counted, at), at
            if text[at] == ("]" if in_array else "["):
                in_array, at = not in_array, at + 1
                continue
            try:
                end = LENIENT_JSON.raw_decode(text, at)[1]
            except json.JSONDecodeError as error:
                fault = line + text.count("\n", at, error.pos), error.msg.removesuffix(" at")
                break
            except (RecursionError, ValueError) as error:
                raise CupError(f"{file.name} line {line}: a value is nested too deeply, or too long.") from error
            records.append(text[at:end].replace("\n", " "))
            numbers.append(line)
            at = end
        line, text = line + text.count("\n", counted, at), text[at:]
        if records:
            yield _Records("\n".join(records).encode() + b"\n", numbers=numbers)
        if len(text) > limits.MAX_ROW_BYTES:
            if fault and not fault[1].startswith("Unterminated") and fault[0] < line + text.count("\n"):
                break
            raise limits.row_too_long(file.name, line)
    if text or in_array:
        where, why = fault if text and fault else (line, "the array does not close")
        raise CupError(f"{file.name} is cut short or is not valid JSON: line {where}: {why}. Mend or export it again.")


def _unwrapped(document: dict[str, Any], fit: HeaderFit) -> list[dict[str, Any]]:
    """The rows of `{"reviews": [...]}`, or of a table by columns, which is how pandas writes one by default."""
    values = list(document.values())
    if fit(list(document)) < 1:
        lists = [rows for rows in values if isinstance(rows, list) and rows and all(isinstance(r, dict) for r in rows)]
        return max(lists, key=lambda rows: fit(list(rows[0])), default=[])
    if all(isinstance(column, dict) for column in values):
        keys = dict.fromkeys(chain.from_iterable(values))
        return [{name: column.get(key) for name, column in document.items()} for key in keys]
    if all(isinstance(column, list) and len(column) == len(values[0]) for column in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return []
