"""Lists of item ids: one a line, a JSON array, or the id column of a table."""

import csv
import json
from contextlib import suppress
from pathlib import Path

from cup.errors import CupError
from cup.ingest import own_files
from cup.ingest.cells import as_id
from cup.ingest.formats import EmptyFile, open_table
from cup.ingest.layout import name_key
from cup.ingest.sources import InputFile, Inputs, local_files
from cup.ingest.streams import Dialect, blocks

# Not "book" or "game", which could be ids where titles serve as such.
ID_NAMES = [name_key(name) for name in f"{own_files.ITEM_ID} id item product isbn isbn13 isbn10 ean".split()]


def read_id_list(path: Path) -> list[str]:
    """The distinct ids, in order."""
    if not path.exists() or path.is_dir():
        raise CupError(f"There is no file {str(path)!r}. Give a file with one item id a line.")
    with local_files(Inputs(reviews=[], items=[str(path)])) as files, suppress(EmptyFile):
        return list(dict.fromkeys(filter(None, _ids(files.items[0]))))
    return []


def _ids(file: InputFile) -> list[str]:
    table = open_table(file, lambda names: any(name_key(name) in ID_NAMES for name in names), Dialect())
    column = next((name for key in ID_NAMES for name in table.names if name_key(name) == key), None)
    names = [name for name in table.names if name]
    if (table.form.startswith("CSV") and (column is None or len(table.names) == 1)) or (table.form, names) == (
        "JSON",
        [],
    ):
        ids = _listed(b"".join(block for _, block in blocks(file, Dialect())).decode())
        return ids[ids.index(column) + 1 :] if column in ids else ids
    if column is None and len(names) != 1:
        raise CupError(f"{file.name} has no column item_id. Name the column so, or give one id a line.")
    # A sheet with no header starts with its first id.
    ids = names if column is None and table.form.startswith("Excel") else []
    for rows in table.batches({"item_id": [column or names[0]]}):
        for line, problem in rows.select("line", "problem").drop_nulls().head(1).rows():
            raise CupError(f"{file.name} line {line}: {problem}. Mend or remove the row.")
        ids += rows.select(as_id("item_id")).to_series().drop_nulls().to_list()
    return ids


def _listed(text: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(text, parse_int=str, parse_float=str), list):
            return [str(value).strip() for value in values if value is not None]
    # An id may hold a comma, so a line is not cut at one.
    return [_unquoted(line.strip()) for line in text.split("\n")]


def _unquoted(line: str) -> str:
    if len(line) > 1 and line[0] == line[-1] == '"' and len(cells := next(csv.reader([line]))) == 1:
        return cells[0].strip()
    return line
