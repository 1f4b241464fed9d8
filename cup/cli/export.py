from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cup.cli.options import LakeOption

TABLES = "reviews, items, rejected, split, profiles, item_factors, negatives, history, metrics or user_metrics."


def export(
    table: Annotated[str, Argument(help=TABLES)],
    out: Annotated[Path, Option(metavar="FILE", help="A .parquet, .csv, .jsonl or .json file.")],
    refit: Annotated[bool, Option("--refit", help="As made from all reviews, not from the training part.")] = False,
    lake: LakeOption = None,
) -> None:
    """Write one of the last run's tables to a file."""
    from cup.export import write_table
    from cup.lake.lake import Lake
    from cup.pipeline.tables import read_table

    write_table(read_table(Lake(lake), table, refit), out)
