from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cup.cli.output import say


def idf(
    files: Annotated[list[Path], Argument(help="N-gram files of 2012 or 2020, gzipped or not, or folders of them.")],
    totals: Annotated[Path, Option(metavar="FILE", help="The same corpus's totalcounts file.")],
    out: Annotated[Path, Option(metavar="FILE", help="The Parquet file to write.")],
    since: Annotated[int, Option(metavar="YEAR", help="Count only books from this year on.")] = 0,
    min_volumes: Annotated[int, Option(metavar="N", min=1, help="Leave out terms in fewer books.")] = 100,
) -> None:
    """Build an idf table from Google Books n-gram files."""
    from cup.profiles.google_books import write_idf_table

    terms = write_idf_table(files, totals, out, since, min_volumes)
    say(f"Wrote {terms:,} terms to {out}. Use them with --set profiles.idf_table={out}")
