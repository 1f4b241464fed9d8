"""Deploys the flows, and runs a Prefect server and worker for them, all through Prefect's own commands."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import yaml

from cup.errors import CupError

PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]
HOST, POOL = "127.0.0.1", "cup"
START_SECONDS, STOP_SECONDS = 180, 30


def deploy(lake: str, nightly: dict[str, Any], cron: str | None) -> None:
    """To the server at PREFECT_API_URL. `nightly` holds further parameters of the scheduled run."""
    spec = yaml.safe_load(Path(__file__).with_name("prefect.yaml").read_bytes())
    retraining = spec["deployments"][0]
    retraining["parameters"] = retraining["parameters"] | nightly
    if cron:
        retraining["schedules"] = [{"cron": cron}]
    with tempfile.TemporaryDirectory(prefix="cup-deploy-") as folder:
        Path(folder, "prefect.yaml").write_text(yaml.safe_dump(spec), encoding="utf-8")
        _create_pools({deployment["work_pool"]["name"] for deployment in spec["deployments"]})
        done = subprocess.run(
            [*PREFECT, "deploy", "--all"],
            cwd=folder,
            env=os.environ | {"CUP_LAKE": lake},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    if done.returncode:
        raise CupError(f"Prefect refused the deployments: {' '.join(done.stdout.splitlines()[-4:])}")


@contextmanager
def server(port: int) -> Iterator[str]:
    """Yields its address, once it answers."""
    with socket.socket() as probe:
        if probe.connect_ex((HOST, port)) == 0:
            raise CupError(f"Port {port} is in use. Choose another with --port, or use that server with `cup deploy`.")
    address = f"http://{HOST}:{port}"
    os.environ["PREFECT_API_URL"] = f"{address}/api"
    with _process("server", "start", "--host", HOST, "--port", str(port), stdout=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(f"{address}/api/health"):
            if process.poll() is not None or time.monotonic() > deadline:
                raise CupError("The Prefect server did not start. `prefect server start` shows why.")
            time.sleep(0.5)
        yield address


def work() -> None:
    """Until it is stopped."""
    with _process("worker", "start", "--pool", POOL, "--type", "process") as worker:
        if worker.wait():
            raise CupError(f"The Prefect worker ended with status {worker.returncode}.")


def _create_pools(names: set[str]) -> None:
    """One that exists stays as it is, whatever its type."""
    from prefect import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.exceptions import ObjectAlreadyExists
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        if client.api_healthcheck():
            raise CupError("The Prefect server at PREFECT_API_URL does not answer.")
        for name in sorted(names):
            with suppress(ObjectAlreadyExists):
                client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))


def _answers(url: str) -> bool:
    with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=5):
        return True
    return False


@contextmanager
def _process(*words: str, stdout: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen([*PREFECT, *words], stdout=stdout)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
