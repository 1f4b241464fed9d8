import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cup.cli.options import Authors, Changes, Config, Genres, Items, LakeOption, Preset, Reviews
from cup.cli.output import say
from cup.errors import CupError, PassingFault

Cron = Annotated[str | None, Option(metavar="'M H D M W'", help="When to retrain, in UTC. Default: 03:00 daily.")]
Port = Annotated[int, Option(min=1, max=65535, help="The Prefect server's port on 127.0.0.1.")]


def up(
    reviews: Reviews = None,
    items: Items = None,
    authors: Authors = None,
    genres: Genres = None,
    cron: Cron = None,
    port: Port = 4200,
    config: Config = None,
    preset: Preset = None,
    changes: Changes = None,
    lake: LakeOption = None,
) -> None:
    """Start a Prefect server and a worker on this machine, and deploy nightly retraining. Runs until stopped."""
    from cup.flows import stack

    location, nightly = _nightly(
        lake, config, preset, changes, reviews=reviews, items=items, authors=authors, genres=genres
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the server and the worker are stopped too
    with stack.server(port) as address:
        stack.deploy(location, nightly, cron)
        say(f"Deployed. Watch and start runs at {address}. For other commands: export PREFECT_API_URL={address}/api")
        sys.stdout.flush()
        stack.work()


def deploy(
    reviews: Reviews = None,
    items: Items = None,
    authors: Authors = None,
    genres: Genres = None,
    cron: Cron = None,
    config: Config = None,
    preset: Preset = None,
    changes: Changes = None,
    lake: LakeOption = None,
) -> None:
    """Deploy the flows to the Prefect server at PREFECT_API_URL."""
    from cup.flows import stack

    if not os.environ.get("PREFECT_API_URL"):
        raise CupError("Set PREFECT_API_URL to your Prefect server, or let `cup up` start one.")
    stack.deploy(
        *_nightly(lake, config, preset, changes, reviews=reviews, items=items, authors=authors, genres=genres), cron
    )
    say(f"Deployed. Start a worker with `prefect worker start --pool {stack.POOL}`.")


def _nightly(
    lake: str | None, config: Path | None, preset: str | None, changes: list[str] | None, **roles: list[str] | None
) -> tuple[str, dict[str, Any]]:
    """Checked now and pinned, so that neither a typo nor a later experiment in the lake surprises at night."""
    from cup.ingest.frames import as_inputs
    from cup.ingest.headers import check_headers
    from cup.ingest.sources import local_files
    from cup.lake.lake import Lake
    from cup.pipeline.request import choose_settings, make_request
    from cup.settings.load import parse_assignments

    store = Lake(lake)
    with as_inputs(**roles) as (inputs, _):
        settings = choose_settings(store, inputs, parse_assignments(changes or []), preset, config)
    request = make_request(store, inputs, settings)
    if request.inputs is None:
        raise CupError("The last run read frames, which a worker cannot read again. Give --reviews and --items.")
    with suppress(PassingFault), local_files(request.inputs) as files:  # a URL may be in the workers' reach alone
        check_headers(files, settings.ingest)
    # A worker needs a URL whole, so here it is stored with its query.
    return store.location, {"inputs": dict(request.inputs), "settings": request.settings.model_dump(mode="json")}
