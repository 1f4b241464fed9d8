from typing import Annotated

from typer import Option

from cup.cli.options import Authors, Changes, Config, Genres, Items, Json, LakeOption, Preset, Reviews
from cup.cli.output import say, say_json, say_table


def compare(
    vary: Annotated[list[str], Option(metavar="SECTION.KEY=A,B,…", help="A setting's values to try. Repeatable.")],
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
    from cup.evaluation.headline import comparison_headline
    from cup.settings.load import parse_assignments

    grid: dict[str, list[str]] = {}
    for assignment in vary:
        for name, values in parse_assignments([assignment]).items():
            grid.setdefault(name, []).extend(value.strip() for value in values.split(","))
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
        say("\nIntervals are 95%, and p tests the full-catalogue difference from the first row.")
        say("`cup export comparison --out FILE` has every metric.")
