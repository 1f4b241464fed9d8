"""A layout says which of a file's columns hold what. Names match whatever their case and spacing."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import polars as pl

from cup.errors import CupError
from cup.ingest.formats import open_table
from cup.ingest.sources import InputFile
from cup.ingest.streams import Dialect
from cup.ingest.table import Fields, Table
from cup.ingest.typed_file import open_frame
from cup.settings.ingest import IngestSettings


class MissingColumns(CupError):
    pass


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Mapping[str, str]
    """For each column to read, the names that it may have, best first, with spaces between them."""
    marks: str = ""
    """The names that a file must have to be taken for this layout. The layout with none takes any file."""
    finish: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    """Turns the source's own conventions into the usual ones."""


@dataclass(frozen=True)
class Role:
    """What a file is given as."""

    name: str
    layouts: Sequence[Layout]
    """In the order they are tried."""
    needed: Sequence[str]
    prefix: Literal["review", "item"] | None = None
    """What the names of its settings start with."""
    strict: bool = True
    """Whether a file must have the columns that the setting names. If not, it may use the usual names instead."""
    prose: str | None = None
    """The column that a file can do without, but that the model has most to gain from."""

    def naming(self, columns: Sequence[str]) -> str:
        return " ".join(f"--set ingest.{self.prefix}_columns.{column}=NAME" for column in columns)


@dataclass(frozen=True)
class Source:
    """A file, understood."""

    name: str
    table: Table
    layout: Layout
    fields: Fields
    role: Role

    def batches(self) -> Iterator[pl.DataFrame]:
        for rows in self.table.batches(self.fields):
            if rows.height:
                yield self.layout.finish(rows) if self.layout.finish else rows

    def notes(self) -> list[str]:
        if self.layout.marks:
            return [f"{self.name}: {self.table.form}, {self.layout.name}"]
        read = [
            column if names[0] == column else f"{column} from {names[0]!r}"
            for column, names in self.fields.items()
            if names
        ]
        used = {name for names in self.fields.values() for name in names}
        unused = [name for name in self.table.names if name and name not in used]
        rest, prose = f"; not used: {_listed(unused)}" if unused else "", self.role.prose
        notes = [f"{self.name}: {self.table.form}, with {', '.join(read)}{rest}"]
        if prose and unused and not self.fields.get(prose):
            notes.append(f"  NO {prose.upper()} was found. If an unused column has it, add {self.role.naming([prose])}")
        return notes


def open_source(
    data: InputFile | pl.DataFrame, role: Role, settings: IngestSettings, dialect: Dialect | None = None
) -> Source:
    dialect = dialect or (Dialect.of(role.prefix, settings) if role.prefix else Dialect())

    def chosen_among(names: Sequence[str]) -> Mapping[str, str]:
        named: Mapping[str, str] = getattr(settings, f"{role.prefix}_columns") if role.prefix else {}
        keys = {"", *map(name_key, names)}
        return {column: name for column, name in named.items() if role.strict or name_key(name) in keys}

    def fit(names: Sequence[str]) -> float:
        fields = _fields(_layout(names, role), names, chosen_among(names))
        found = sum(map(bool, fields.values()))
        # One known name alone may be a title, such as "Product".
        return found / (len(fields) + 1) + (found > 1 and all(fields[column] for column in role.needed))

    if isinstance(data, InputFile):
        name, table = data.name, open_table(data, fit, dialect)
    else:
        name, table = f"The {role.name} table", open_frame(data, f"The {role.name} table")
    layout, chosen = _layout(table.names, role), chosen_among(table.names)
    if table.all_names and layout.marks:
        names = [*table.names, *" ".join(layout.columns.values()).split(), *chosen.values()]
    else:
        names = table.all_names() if table.all_names else table.names
        table = Table(names, table.batches, table.form, table.all_names)
    fields = _fields(layout, list(dict.fromkeys(names)) if table.all_names else names, chosen)
    for found in fields.values():
        if len(found) > 1 and not table.all_names:
            raise CupError(f"{name} has {len(found)} columns called {found[0]!r}. Rename all but one.")
    if missing := [name for name, found in fields.items() if not found and (name in role.needed or chosen.get(name))]:
        wanted = " or ".join(repr(chosen[column]) if chosen.get(column) else column for column in missing)
        fix = "Rename one." + (f" Or, to name it, use {role.naming(missing)}." if role.prefix and role.strict else "")
        raise MissingColumns(f"{name} has no column {wanted}; its columns are: {_listed(names) or 'none'}. {fix}")
    return Source(name, table, layout, fields, role)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold()) or name


def _layout(names: Sequence[str], role: Role) -> Layout:
    keys = set(map(name_key, names))
    return next(layout for layout in role.layouts if keys.issuperset(map(name_key, layout.marks.split())))


def _fields(layout: Layout, names: Sequence[str], chosen: Mapping[str, str]) -> Fields:
    spellings: dict[str, list[str]] = {}
    for name in filter(None, names):
        spellings.setdefault(name_key(name), []).append(name)
    taken = {name_key(name) for name in chosen.values()}
    fields = {}
    for column in dict.fromkeys([*layout.columns, *chosen]):
        if column in chosen:
            found = spellings.get(name_key(chosen[column]), [])
            fields[column] = [name for name in found if name == chosen[column]] or found
        else:
            usual = (key for key in map(name_key, layout.columns[column].split()) if key not in taken)
            fields[column] = sorted(next((spellings[key] for key in usual if key in spellings), []))
    return fields


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:12]) + (", …" if len(names) > 12 else "")
