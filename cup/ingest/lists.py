"""Cells that hold several values: as JSON, as a Python literal, or with separators between them."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from cup.ingest.literals import parse_value, whole_characters

STRINGS = pl.List(pl.String)
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})*"'
FLAT_JSON = rf"^\[ ?(?:{_STRING}(?:, ?{_STRING})*)? ?\]$"
_FIELD = rf'"[a-z_]+": ?(?:{_STRING}|\d+)'
_NAMED = rf'\{{(?:{_FIELD}, ?)*"name": ?{_STRING}\}}'
NAMED_JSON = rf"^\[{_NAMED}(?:, ?{_NAMED})*\]$"
STRUCTURED = r"""^(?:\[\s*(?:u?["']|[\[{]|null|None)(?s:.*)\]|\{\s*["'](?s:.*)\})$"""
# NumPy prints an array of strings with no commas, and Python would read that as one string.
NUMPY_GAP = re.compile(r"""(?<=[^\s,\[\\]['"])\s+(?=['"])""")


def as_lists(cells: pl.Series, split: bool) -> pl.Series:
    """With `split`, plain text is cut at bars or, if it has none, at semicolons or else commas."""
    if cells.dtype == STRINGS:
        return cells
    cells = cells.str.strip_chars().fill_null("[]")
    flat, named = cells.str.contains(FLAT_JSON), cells.str.contains(NAMED_JSON)
    odd = cells.filter(~flat & ~named & cells.str.contains(STRUCTURED)).unique()
    cell = pl.col("cell")
    parsed = cell.replace_strict(
        odd, pl.Series([_parse(text) for text in odd], dtype=STRINGS), default=None, return_dtype=STRINGS
    )
    plain = pl.concat_list(cell)
    if split:
        bare = cell.str.replace(r"^\[([^\[\]]*)\]$|^\{([^{}]*)\}$", "$1$2")
        plain = bare.str.split(",")
        for separator in ";|":
            plain = pl.when(bare.str.contains(separator, literal=True)).then(bare.str.split(separator)).otherwise(plain)
    from_json = pl.when(flat).then(cell).str.json_decode(STRINGS)
    objects = pl.when(named).then(cell).str.json_decode(pl.List(pl.Struct({"name": pl.String})))
    names = objects.list.eval(pl.element().struct["name"])
    return cells.to_frame("cell").select(pl.coalesce(from_json, names, parsed, plain)).to_series()


def joined(cells: pl.Series, separator: str) -> pl.Series:
    """Text stays as it is, and a list becomes one text."""
    parts = as_lists(cells, split=False).list.eval(pl.element().str.strip_chars())
    return parts.list.filter(pl.element() != "").list.join(separator)


def _parse(text: str) -> list[str] | None:
    try:
        value = parse_value(text if "," in text else NUMPY_GAP.sub(", ", text))
        return [whole_characters(part) for part in _leaves(value)]
    except (ValueError, RecursionError):
        return None


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        names = [value[key] for key in ("name", "title", "description", "label") if key in value]
        yield from _leaves(names[0] if names else list(value))
    elif isinstance(value, list | tuple | set):
        for part in sorted(value, key=str) if isinstance(value, set) else value:
            yield from _leaves(part)
    elif value is not None:
        yield str(value)
