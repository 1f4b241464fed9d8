"""Values that are nearly JSON: written by Python's json module, which allows NaN, or by its repr."""

import ast
import json
import warnings
from typing import Any

from cup.ingest.limits import MAX_LITERAL_BYTES

LENIENT_JSON = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def parse_value(text: str) -> Any:
    """Parses and never evaluates. Raises ValueError with the reason."""
    try:
        return LENIENT_JSON.decode(text)
    except RecursionError as error:
        raise ValueError("is nested too deeply") from error
    except ValueError as error:
        reason = f"is not valid JSON ({getattr(error, 'msg', 'a number is too long').removesuffix(' at')})"
    if len(text) > MAX_LITERAL_BYTES:
        raise ValueError(reason)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError) as error:
        raise ValueError(reason) from error


def to_json(value: Any) -> str:
    try:
        return whole_characters(json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain))
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError("holds a value that JSON cannot") from error


def whole_characters(text: str) -> str:
    """Without the halves of surrogate pairs that truncated emoji leave behind."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def _plain(value: object) -> object:
    if isinstance(value, set):
        return sorted(value)
    raise TypeError
