import csv
from typing import Annotated

from typer import Option

from cup.cli.options import Authors, Changes, Config, Genres, Items, Json, LakeOption, Preset, Reviews
from cup.cli.output import say, say_json, say_table


def compare(
    vary: Annotated[
        list[str], Option(metavar="SECTION.KEY=A,B,…", help='Values to try; "quote" one with commas. Repeatable.')
    ],
    one_at_a_time: Annotated[
        bool, Option("--one-at-a-time", help="Change one setting in each variant, not every combination.")
    ] = False,
    reviews: Reviews = None,
    items: Items = None,
    authors: Authors = None,
    genres: Genres = None,
    config: Config = None,
    preset: Preset = None,
    changes: Changes = None,
    as_json: Json = False,
    lake: LakeOption = None,
) -> None:
    """Evaluate a grid of settings, and print their quality, time and tokens. Nothing is published."""
    from cup import api
    from cup.evaluation.headline import comparison_headline, headline
    from cup.lake.lake import Lake
    from cup.pipeline.tables import read_table
    from cup.settings.load import parse_assignments

    grid: dict[str, list[str]] = {}
    for assignment in vary:
        for name, values in parse_assignments([assignment]).items():
            words = next(csv.reader([values], skipinitialspace=True), [])
            grid.setdefault(name, []).extend(word.strip() for word in words)
    table = api.compare(
        grid,
        reviews,
        items,
        authors=authors,
        genres=genres,
        lake=lake,
        settings=parse_assignments(changes or []),
        preset=preset,
        config=config,
        one_at_a_time=one_at_a_time,
    )
    if as_json:
        say_json(table.to_dicts())
    elif table.is_empty():
        say("Nothing was evaluated: no user has enough likes to hold some out.")
    else:
        shown = comparison_headline(table)
        say_table(shown.columns, shown.rows())
        first = read_table(Lake(lake), "breakdown").filter(variant=table["variant"][0])
        baselines = headline(first.remove(model="cup")).rename({"model": "baseline"})
        say()
        say_table(baselines.columns, baselines.rows())
        say("\nIntervals are 95%, and p tests the full-catalogue difference from the first row.")
        say("`cup export comparison --out FILE` has every metric, and `breakdown` every slice and baseline.")
