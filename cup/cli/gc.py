from typing import Annotated

from typer import Option

from cup.cli.options import LakeOption
from cup.cli.output import say


def gc(
    apply: Annotated[bool, Option("--apply", help="Remove for real. Otherwise it only says what would go.")] = False,
    keep: Annotated[int, Option(metavar="N", help="Model versions to keep, the published one included.")] = 3,
    lake: LakeOption = None,
) -> None:
    """Remove what neither a kept model nor the last run needs."""
    from cup.lake.lake import Lake
    from cup.pipeline.cleanup import LakeInUse, collect_garbage

    try:
        say("\n".join(collect_garbage(Lake(lake), keep, apply).lines(apply)))
    except LakeInUse as reason:
        say(str(reason))
