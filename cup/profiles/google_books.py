"""Builds an idf table from Google Books n-gram files, a block at a time."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from cup.errors import CupError
from cup.progress import track

BLOCK_CHARACTERS = 2**24
# 2012: a line for each year, as `year TAB matches TAB volumes`. 2020: one line, with `year,matches,volumes` for each.
COUNT = "[0-9]{1,15}"
LINE = rf"^[^\t]+(?:(?:\t{COUNT}){{3}}|(?:\t{COUNT},{COUNT},{COUNT})+)$"
# This leaves out part-of-speech tags, numbers and contractions, which the corpus splits and so undercounts.
UP_TO_THREE_WORDS = r"^[\p{L}\p{M}]+(?: [\p{L}\p{M}]+){0,2}$"


def write_idf_table(files: Sequence[Path], totals: Path, out: Path, since: int = 0, min_volumes: int = 100) -> int:
    """Writes (term, idf) and returns the number of terms. A folder stands for the files in it."""
    listed = [file for path in files for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])]
    if missing := [path for path in (*listed, totals) if not path.is_file()]:
        raise CupError(f"There is no file {missing[0]}.")
    sources = [file for file in listed if not file.samefile(totals)]
    if out.is_dir() or (out.exists() and any(out.samefile(path) for path in (*sources, totals))):
        raise CupError(f"--out {out} is a folder or one of the input files. Name a new file.")
    if not sources:
        raise CupError("There are no n-gram files to read. Name some, such as 1-00000-of-00024.gz.")
    books = _total_volumes(totals, since)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        counted = pl.concat(_volumes(file, since, min_volumes) for file in track(sources, "reading n-grams"))
        # "The" and "the" are mostly in the same books, so the commonest spelling counts and not their sum.
        terms = counted.group_by(term=pl.col("ngram").str.to_lowercase()).agg(pl.col("volumes").max()).sort("term")
        if terms.is_empty():
            raise CupError(f"No word or phrase is in {min_volumes} books or more. Lower --min-volumes or --since.")
        if (terms["volumes"] > books).any():
            raise CupError(f"Some terms are in more books than {totals} counts. Give the totals of the same corpus.")
        draft = Path(folder, "idf.parquet")
        terms.select("term", idf=(books / pl.col("volumes")).log10()).rechunk().write_parquet(draft)
        draft.replace(out)
    return len(terms)


def _total_volumes(path: Path, since: int) -> int:
    """The file is a list of `year,matches,pages,volumes`."""
    books = 0
    for entry in (entry for block in _blocks(path) for entry in block.split()):
        if not (found := re.fullmatch(f"({COUNT}),{COUNT},{COUNT},({COUNT})", entry)):
            raise CupError(f"{path} is not a corpus's totals, which Google names totalcounts. Give that to --totals.")
        books += int(found[2]) if int(found[1]) >= since else 0
    if not books:
        raise CupError(f"{path} counts no books from the year {since} on. Check the file and --since.")
    return books


def _volumes(path: Path, since: int, least: int) -> pl.DataFrame:
    """(ngram, volumes), summed over the years."""
    line, counts, volumes = pl.col("line"), pl.col("counts"), pl.col("volumes").sum()
    parts, first_line = [pl.DataFrame(schema={"ngram": pl.String, "volumes": pl.Int64})], 1
    for block in _blocks(path):
        lines = pl.Series("line", [block.removesuffix("\n")]).str.split("\n").explode().str.strip_chars_end()
        if len(faults := ((lines != "") & ~lines.str.contains(LINE)).arg_true()):
            raise CupError(
                f"{path}, line {first_line + faults[0]}, is not an n-gram with its counts. "
                "Give Google Books n-gram files of 2012 or 2020, as downloaded."
            )
        first_line += len(lines)
        years = (
            pl.LazyFrame(lines)
            .select(line.str.splitn("\t", 2).struct.rename_fields(["ngram", "counts"]).struct.unnest())
            .filter(pl.col("ngram").str.contains(UP_TO_THREE_WORDS))
            .with_columns(
                pl.when(counts.str.contains(",", literal=True))
                .then(counts)
                .otherwise(counts.str.replace_all("\t", ",", literal=True))
                .str.split("\t")
            )
            .explode("counts")
            .select("ngram", counts.str.splitn(",", 3).struct.rename_fields(["year", "_", "volumes"]).struct.unnest())
            .filter(pl.col("year").cast(pl.Int64) >= since)
            .cast({"volumes": pl.Int64})
        )
        # The copy lets go of the block, which the short strings would otherwise keep in memory.
        parts.append(years.group_by("ngram").agg(volumes).collect().with_columns(pl.col("ngram").str.normalize()))
    return pl.concat(parts).group_by("ngram").agg(volumes).filter(pl.col("volumes") >= max(least, 1))


def _blocks(path: Path) -> Iterator[str]:
    """Runs of whole lines."""
    with path.open("rb") as file:
        gzipped = file.read(2) == b"\x1f\x8b"
    try:
        with (gzip.open if gzipped else open)(path, "rt", encoding="utf-8-sig") as text:
            while block := text.read(BLOCK_CHARACTERS):
                yield block + text.readline(BLOCK_CHARACTERS)
    except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise CupError(f"{path} is cut short, damaged or not UTF-8 text. Download it again.") from error
