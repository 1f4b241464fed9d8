"""Lays a preset, a file and single changes over each other, and explains what is wrong with them."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cup.errors import CupError
from cup.settings import Settings
from cup.settings.presets import PRESETS


def flatten(settings: Settings) -> dict[str, Any]:
    """Every setting by its `section.key` name."""
    return dict(_dotted(settings.model_dump(mode="json")))


def load_settings(
    changes: Mapping[str, Any] | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    base: Settings | None = None,
) -> Settings:
    """Later layers win: `base` (or the defaults), the preset, the file, the changes. A preset replaces `base`."""
    if preset is not None and preset not in PRESETS:
        raise CupError(f"There is no preset {preset!r}. Use one of: {', '.join(PRESETS)}.")
    values = flatten(base if base and not preset else Settings())
    for layer in (PRESETS[preset or "default"], _read_config(config) if config else {}, changes or {}):
        for name, value in _dotted(layer):
            _change(values, name, value)
    sections: dict[str, dict[str, Any]] = {}
    for name, value in values.items():
        section, key = name.split(".")
        sections.setdefault(section, {})[key] = value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        first = error.errors()[0]
        place, message = ".".join(map(str, first["loc"][:2])), first["msg"].removeprefix("Value error, ")
        given = f"{place}={first['input']!r}" if len(first["loc"]) > 1 else f"A {place} setting"
        raise CupError(f"{given} is not valid: {message}.") from error


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """`section.key=value` words from the command line."""
    changes = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise CupError(f"{assignment!r} has no value. Write it as section.key=value.")
        changes[name.strip()] = value.strip()
    return changes


def _change(values: dict[str, Any], name: str, value: Any) -> None:
    table, _, entry = name.rpartition(".")
    if isinstance(values.get(table), dict):
        values[table] = values[table] | {entry: value}
    elif name in values:
        values[name] = _from_words(value, values[name]) if isinstance(value, str) else value
    else:
        same_key = [known for known in values if known.endswith(f".{entry}")]
        nearest = get_close_matches(name, same_key or values, n=1, cutoff=0)
        raise CupError(f"There is no setting {name!r}. Did you mean {nearest[0]!r}?")


def _from_words(text: str, current: Any) -> Any:
    """Text stays text, for the field's type to convert, except lists, tables and `null`."""
    if isinstance(current, list | dict) and text.startswith(("[", "{")):
        try:
            return tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            text = text.strip("[]")
    if isinstance(current, list):
        return [word.strip() for word in text.split(",") if word.strip()]
    return None if text == "null" else text


def _dotted(layer: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in layer.items():
        if isinstance(value, Mapping) and "." not in name:
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value


def _read_config(path: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise CupError(f"The settings file {path} cannot be read as UTF-8 TOML: {error}") from error
