import os
import sys
from typing import Annotated

from typer import Option

from cup.cli.options import LakeOption
from cup.cli.output import say


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but a loopback address needs a token in $CUP_TOKEN.")
    ] = "127.0.0.1",
    lake: LakeOption = None,
) -> None:
    """Serve the published model: an HTTP API, and a page to explore it. Runs until stopped."""
    from cup.lake.lake import Lake
    from cup.web import server

    def announce(message: str) -> None:
        say(message)
        sys.stdout.flush()

    server.serve(Lake(lake), host, port, os.environ.get("CUP_TOKEN") or None, announce)
