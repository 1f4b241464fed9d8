"""Times as people write them. A time with no zone is taken as UTC."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property

import polars as pl

from cup.errors import CupError
from cup.ingest.cells import tidy
from cup.ingest.layout import Source
from cup.settings.ingest import IngestSettings

TIME = pl.Datetime("us", "UTC")
FORMATS = [
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d %I:%M:%S %p",
    "%Y-%m-%d %I:%M %p",
    "%a %b %d %H:%M:%S %z %Y",
]
YEAR_FIRST = r"^(\d{4})(?:[/.]|年) ?(\d\d?)(?:[/.]|月) ?(\d\d?)日?"
YEAR_LAST = r"^(?P<a>\d\d?)(?P<mark>[/. -]) ?(?P<b>\d\d?)[/.,-] ?(?P<year>\d{4}|\d\d),?(?P<rest>[ T].*)?$"
ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}
# Numbers below this would be seconds before March 1973, so they may be dates of another kind.
SMALL = 1e8
EXCEL_DAYS_AT_EPOCH = 25_569
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
NO_YEAR = datetime(4, 1, 1)


class Times:
    """Reads one file's times. Where a spelling has two readings, the whole file decides."""

    def __init__(self, source: Source, settings: IngestSettings) -> None:
        self._source, self._settings = source, settings

    def read(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The times, and which cells could not be read."""
        if self._settings.time_format is None:
            whole = cells.cast(pl.Int64, strict=False)
            if whole.null_count() == cells.null_count() and not whole.is_between(1, SMALL).any():
                times, nothing = _from_epoch(whole), whole.is_null() | (whole <= 0)
                return times, times.is_null() & ~nothing
            # Most files spell every time as they do the first.
            first = cells.drop_nulls().head(1)
            pattern = next((pattern for pattern in FORMATS if not _parse(first, pattern).null_count()), None)
            if pattern and (times := _parse(cells, pattern)).null_count() == cells.null_count():
                return times, times.is_null() & cells.is_not_null()
        cells = tidy(cells)
        numbers = _numbers(cells)
        nothing = cells.is_null() | (numbers <= 0).fill_null(False) | cells.str.starts_with("0000-00-00")
        times = self._from_text(cells.set(nothing, None), numbers)
        return times, times.is_null() & ~nothing

    def _from_text(self, cells: pl.Series, numbers: pl.Series) -> pl.Series:
        if self._settings.time_format:
            try:
                # A typed column has no spelling of its own.
                return _parse(cells, self._settings.time_format).fill_null(_parse(cells, FORMATS[0]))
            except pl.exceptions.PolarsError as error:
                raise CupError(f"ingest.time_format is not a usable pattern: {str(error).splitlines()[0]}") from error
        times = _parse(cells, FORMATS[0])
        if numbers.null_count() < numbers.len():
            times = times.fill_null(self._from_numbers(numbers))
        left = cells.set(times.is_not_null() | numbers.is_not_null(), None)
        if left.null_count() == left.len():
            return times
        left = self._year_first(left)
        for pattern in FORMATS:
            times = times.fill_null(_parse(left, pattern))
            left = left.set(times.is_not_null(), None)
            if left.null_count() == left.len():
                return times
        odd = left.drop_nulls().unique()
        return times.fill_null(left.replace_strict(odd, pl.Series(map(_parse_odd, odd), dtype=TIME), default=None))

    def _from_numbers(self, numbers: pl.Series) -> pl.Series:
        times = _from_epoch(numbers)
        if numbers.is_between(0, SMALL, "none").any() and self._small_numbers_are_dates:
            return _from_calendar(numbers).fill_null(times)
        return times

    def _year_first(self, cells: pl.Series) -> pl.Series:
        cells = cells.str.replace(YEAR_FIRST, "$1-$2-$3")
        parts = _date_parts(cells)
        if parts["a"].null_count() == parts.height:
            return cells
        a, b, year = pl.col("a"), pl.col("b"), pl.col("year")
        day_first = pl.lit(self._day_first)
        century = pl.when(year.str.len_chars() == 4).then(pl.lit("")).when(year < "69").then(pl.lit("20"))
        turned = pl.format(
            "{}{}-{}-{}{}",
            century.otherwise(pl.lit("19")),
            year,
            pl.when(day_first).then(b).otherwise(a),
            pl.when(day_first).then(a).otherwise(b),
            pl.col("rest").fill_null(""),
        )
        return parts.select(pl.coalesce(turned, cells)).to_series()

    def _whole_column(self) -> Iterator[tuple[pl.Series, pl.Series]]:
        for rows in self._source.batches():
            yield tidy(rows["timestamp"]), rows["line"]

    @cached_property
    def _small_numbers_are_dates(self) -> bool:
        """Years, 20240331 and spreadsheets' day numbers, unless others show that they merely count up."""
        for cells, _ in self._whole_column():
            numbers = _numbers(cells)
            if (numbers.is_between(0, SMALL, "none") & _from_calendar(numbers).is_null()).any():
                return False
        return True

    @cached_property
    def _day_first(self) -> bool:
        if self._settings.date_order != "auto":
            return self._settings.date_order == "day-first"
        a, b = pl.col("a"), pl.col("b")
        kinds = {
            "day": a.is_between(13, 31) & (b <= 12),
            "month": b.is_between(13, 31) & (a <= 12),
            "either": (a <= 12) & (b <= 12) & (a != b),
            "undotted": pl.col("mark") != ".",
        }
        seen: dict[str, str] = {}
        for cells, lines in self._whole_column():
            parts = _date_parts(cells)
            for kind, places in parts.select(**kinds).to_dict().items():
                if places.any() and kind not in seen:
                    place = places.arg_true()[0]
                    seen[kind] = f"line {lines[place]}: {cells[place]!r}"
        if "day" in seen and "month" in seen:
            doubt = f"{seen['day']} has the day first, but {seen['month']} has the month first"
        elif "day" in seen or "month" in seen or "either" not in seen or "undotted" not in seen:
            return "month" not in seen  # Dates with dots have the day first wherever they are used.
        else:
            doubt = f"{seen['either']} could have the day or the month first"
        raise CupError(
            f"{self._source.name} {doubt}. "
            "Write dates as 2024-03-31, or say which with --set ingest.date_order=day-first or month-first."
        )


def _numbers(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _date_parts(cells: pl.Series) -> pl.DataFrame:
    return (
        cells.str.extract_groups(YEAR_LAST).struct.unnest().with_columns(pl.col("a", "b").cast(pl.Int8, strict=False))
    )


def _parse(cells: pl.Series, pattern: str) -> pl.Series:
    times = cells.str.to_datetime(pattern, time_unit="us", time_zone="UTC", strict=False)
    # %Y also takes a year of two digits, for one in the first century.
    return times.set(times.dt.year() < 1000, None)


def _from_epoch(numbers: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a year from 1973 to 2286."""
    n = pl.col("n")
    micros = pl.when(n < 10**10).then(n * 10**6).when(n.is_between(10**11, 10**13)).then(n * 1000)
    micros = micros.when(n.is_between(10**14, 10**16)).then(n).when(n >= 10**17).then(n // 1000)
    whole = pl.when(n > 0).then(micros.round() if numbers.dtype.is_float() else micros).cast(pl.Int64, strict=False)
    return numbers.to_frame("n").select(pl.when(whole <= 10**16).then(whole).cast(TIME)).to_series()


def _from_calendar(numbers: pl.Series) -> pl.Series:
    n = pl.col("n")
    digits = pl.when(n.is_between(1900, 2100)).then(n * 10_000 + 101).when(n.is_between(19e6, 21e6)).then(n)
    seconds = pl.when(n.is_between(EXCEL_DAYS_AT_EPOCH, 73_050)).then((n - EXCEL_DAYS_AT_EPOCH) * 86_400)
    written = digits.cast(pl.Int64).cast(pl.String).str.to_datetime("%Y%m%d", time_zone="UTC", strict=False)
    return (
        numbers.to_frame("n")
        .select(pl.coalesce(written, (seconds.round() * 1e6).cast(pl.Int64).cast(TIME)))
        .to_series()
    )


def _parse_odd(text: str) -> datetime | None:
    from dateutil import parser

    def offset(name: str | None, seconds: int | None) -> int:
        return ZONES[name] * 3600 if name and seconds is None else seconds or 0

    # dateutil would pick an order of its own for bare numbers.
    year_first = text[:4].isdigit()
    if len(text) > 80 or not (year_first or any(month in text.lower() for month in MONTHS)):
        return None
    try:
        time = parser.parse(
            text.partition(" (")[0].replace("GMT+", "+").replace("GMT-", "-"), default=NO_YEAR, tzinfos=offset
        )
        return (time.replace(tzinfo=UTC) - (time.utcoffset() or timedelta())) if time.year >= 1000 else None
    except (ValueError, OverflowError, KeyError):
        return None
