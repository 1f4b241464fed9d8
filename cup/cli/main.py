"""Gathers the commands, and turns a user's mistake into a short message."""

import gc as collector
import logging
import os
import sys
from io import TextIOWrapper

import typer

from cup.cli.compare import compare
from cup.cli.demo import demo
from cup.cli.deploy import deploy, up
from cup.cli.export import export
from cup.cli.gc import gc
from cup.cli.idf import idf
from cup.cli.ingest import ingest
from cup.cli.models import models, rollback
from cup.cli.output import Progress, plain
from cup.cli.profile import profile
from cup.cli.recommend import recommend
from cup.cli.report import report
from cup.cli.run import run
from cup.cli.serve import serve
from cup.cli.status import status
from cup.errors import CupError

OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="Recommendations from concise, readable profiles of users' reviews.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    ingest,
    run,
    status,
    export,
    profile,
    recommend,
    compare,
    report,
    serve,
    idf,
    models,
    rollback,
    gc,
    up,
    deploy,
):
    app.command()(command)


def main() -> None:
    # The libraries leave a million lasting objects, and looking for cycles among them took a quarter of their import.
    collector.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title may be in a script that the terminal's encoding lacks
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logger = logging.getLogger("cup")
    logger.handlers, logger.propagate = [Progress()], False
    logger.setLevel(logging.INFO)
    try:
        app(prog_name="cup")
    except (CupError, OSError) as error:
        sys.exit(f"Error: {plain(str(error))}")
    finally:
        collector.freeze()  # or Python would search them all again as it exits
