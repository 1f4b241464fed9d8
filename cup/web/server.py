"""Listens, and serves until it is stopped."""

import os
import socket
from collections.abc import Callable

import uvicorn

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.web.app import create_app
from cup.web.guard import check_exposure
from cup.web.live import LiveModel

MOST_CONNECTIONS, GRACE_SECONDS = 1_000, 10


def serve(lake: Lake, host: str, port: int, token: str | None, announce: Callable[[str], None]) -> None:
    check_exposure(host, token)
    with _listen(host, port) as listener:  # first, so that a taken port is found before the model is loaded
        live = LiveModel(lake)
        config = uvicorn.Config(
            create_app(live, token),
            log_level="warning",
            access_log=False,  # addresses hold users' ids and searches
            server_header=False,
            ws="none",
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        announce(f"Serving model version {live.model.version.number} at {address}")
        with live.watching():
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
        raise CupError(f"Cannot listen on {host} port {port}: {cause}. Try another --port or --host.") from error
    # Connections inherit it. Without it an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
