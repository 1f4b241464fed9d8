"""Printing. Users' text never acts as markup or as an escape code."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Sequence

# Control characters other than the line feed, and those that reorder the text around them.
UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return UNPRINTABLE.sub(lambda found: " " if found[0] in "\t\r" else "\ufffd", text)


def say(text: str = "") -> None:
    print(plain(text))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=1, default=str))


def say_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, with no cell cut short, so that ids can be copied."""
    from rich.cells import cell_len

    cells = [[_cell(value) for value in row] for row in [columns, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return plain(text).replace("\n", " ")


class Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(plain(record.getMessage()), file=sys.stderr)
