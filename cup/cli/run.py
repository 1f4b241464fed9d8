from typing import Annotated

from typer import Exit, Option

from cup.cli.metrics import say_metrics
from cup.cli.options import Authors, Changes, Config, Genres, Items, LakeOption, Preset, Reviews
from cup.cli.output import say

HELD_BACK = 3


def run(
    reviews: Reviews = None,
    items: Items = None,
    authors: Authors = None,
    genres: Genres = None,
    only: Annotated[str | None, Option(metavar="STAGE", help="Run this stage alone.")] = None,
    start: Annotated[str | None, Option("--from", metavar="STAGE", help="Run this stage and what follows it.")] = None,
    force: Annotated[bool, Option("--force", help="Rebuild what is up to date, too.")] = False,
    publish_anyway: Annotated[bool, Option("--publish-anyway", help="Even if the gate would hold it back.")] = False,
    config: Config = None,
    preset: Preset = None,
    changes: Changes = None,
    lake: LakeOption = None,
) -> None:
    """Run every stage that is out of date, then publish.

    Without --reviews and --items, the last run's inputs and settings are the starting point.
    """
    from cup import api
    from cup.settings.load import parse_assignments

    result = api.run(
        reviews,
        items,
        authors=authors,
        genres=genres,
        lake=lake,
        settings=parse_assignments(changes or []),
        preset=preset,
        config=config,
        only=only,
        start=start,
        force=force,
        publish_anyway=publish_anyway,
    )
    if (metrics := result.metrics) is not None:
        say_metrics(metrics)
    say(f"Report: {result.report}")
    if result.release and result.release.held_back:
        raise Exit(HELD_BACK)
