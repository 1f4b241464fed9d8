"""Two Dask workers on an S3 lake."""

import os
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cup
from cup.lake.lake import Lake

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(prefect_server, s3):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        yield client


def test_a_run_that_loses_a_worker_matches_the_local_one(
    cluster, s3, shop, assignments, first, lists, assert_same_lists
):
    from cup.flows.batch import recommend

    lake, workers = s3(), cluster.run(os.getpid)
    files = ["--reviews", shop / "reviews.parquet", "--items", shop / "items.parquet"]
    on_dask = ["--set", f"compute.dask_scheduler={cluster.scheduler.address}"]
    command = [sys.executable, "-m", "cup", "run", "--lake", lake, *files, *assignments, *on_dask]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        while not (busy := [at for at, keys in cluster.processing().items() if "encode" in str(keys)]):
            assert run.poll() is None, run.communicate()[0]
            time.sleep(0.02)
        os.kill(workers[busy[0]], signal.SIGKILL)
        output = run.communicate()[0]
    assert run.returncode == 0, output
    assert "Traceback" not in output
    assert_same_lists(lake, first.lake)

    recommend(lake)
    assert_frame_equal(pl.read_parquet(Lake(lake).storage.read("recommendations.parquet")), lists(lake))


def test_token_states_past_the_disk_budget_are_refused_before_any_is_made(prefect_server, tables, quick, tmp_path):
    with pytest.raises(cup.CupError, match="disk_budget_gb"):
        cup.run(*tables, lake=tmp_path, settings=quick | {"compute.disk_budget_gb": 0.001})
    assert not list(tmp_path.glob("data/states-*"))
