"""`cup up`: a real server and worker, with the installed package."""

import socket
import subprocess
import time
from contextlib import suppress

import httpx
import polars as pl
import pytest

import cup
from cup.lake.lake import Lake
from cup.pipeline.steps import STEP_NAMES

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 600


def eventually(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if found := find():
                return found
        time.sleep(0.5)
    pytest.fail("it did not happen")


class PatientClient(httpx.Client):
    """Prefect answers 503 while its SQLite database is locked, and its own client then asks again too."""

    def send(self, *arguments, **options):
        send = super().send
        return eventually(lambda: (reply := send(*arguments, **options)).status_code != 503 and reply)


@pytest.fixture
def start():
    started = []
    yield lambda *words: started.append(subprocess.Popen(list(map(str, words))))
    for process in reversed(started):
        process.terminate()
        process.wait()


@pytest.fixture
def api(wheel, install, start, shop, quick, tmp_path, monkeypatch):
    install(wheel)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    monkeypatch.setenv("PREFECT_API_URL", address := f"http://127.0.0.1:{port}/api")
    monkeypatch.setenv("PREFECT_WORKER_QUERY_SECONDS", "1")
    monkeypatch.setenv("PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS", "2")
    files = ["--reviews", shop / "reviews.parquet", "--items", shop / "items.parquet"]
    changes = [word for name, value in quick.items() for word in ("--set", f"{name}={value}")]
    start("cup", "up", "--port", port, "--cron", "* * * * *", "--lake", "lake", *files, *changes)
    with PatientClient(base_url=address, trust_env=False, timeout=60) as client:
        yield client


def listed(api, kind, **filters):
    return api.post(f"/{kind}/filter", json=filters).raise_for_status().json()


def ended(api, run):
    def final_state():
        state = api.get(f"/flow_runs/{run['id']}").json()["state"]
        return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

    return eventually(final_state)


def test_a_schedule_publishes_and_the_other_deployments_work(api, start, tmp_path):
    lake = tmp_path / "lake"
    under_way = {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    scheduled = eventually(lambda: listed(api, "flow_runs", flow_runs=under_way))[0]
    deployments = {deployment["name"]: deployment["id"] for deployment in listed(api, "deployments")}
    api.post(f"/deployments/{deployments['nightly']}/pause_deployment").raise_for_status()

    assert scheduled["auto_scheduled"]
    assert ended(api, scheduled)["type"] == "COMPLETED"
    assert pl.read_parquet(lake / "recommendations.parquet").equals(cup.Recommender.open(lake).recommend())
    eventually(lambda: {task["name"] for task in listed(api, "task_runs")} >= set(STEP_NAMES))
    assert {(made["type"], made["key"]) for made in listed(api, "artifacts")} >= {
        ("table", "cup-metrics"),
        ("progress", None),
    }

    def run(deployment, **parameters):
        made = api.post(f"/deployments/{deployments[deployment]}/create_flow_run", json={"parameters": parameters})
        return ended(api, made.raise_for_status().json())

    def rebuilt(deployment, **parameters):
        before = {artifact.folder for artifact in Lake(lake).manifests()}
        assert (state := run(deployment, **parameters))["type"] == "COMPLETED", state["message"]
        return {artifact.label for artifact in Lake(lake).manifests() if artifact.folder not in before}

    assert rebuilt("rerun", name="index") == {"index"}
    assert "absolute path" in run("rerun", name="index", lake="relative")["message"]
    assert rebuilt("grid", grid={"evaluate.seed": ["0", "1"]}) == {"evaluate", "compare"}
    assert rebuilt("all-users", k=3) == set()
    assert pl.read_parquet(lake / "recommendations.parquet")["rank"].max() == 3

    start("python", "-m", "prefect", "worker", "start", "--pool", "cup-gpu")
    settings = cup.Recommender.open(lake).bundle.settings.model_dump(mode="json")
    settings["compute"]["gpu_deployment"] = "cup-step/gpu"
    assert rebuilt("rerun", name="train", settings=settings) == {"train", "refit-train"}
    assert len(listed(api, "flow_runs", work_pools={"name": {"any_": ["cup-gpu"]}})) == 2

    assert rebuilt("weekly") == set()
    assert set(Lake(lake).storage.folders("data")) == {artifact.folder for artifact in Lake(lake).manifests()}
