"""Real processes meet real faults. The published model must go on answering, and the next run must be right."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cup
from cup.lake.lake import Lake, label_of
from cup.pipeline.steps import STEP_NAMES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tonight(tables, assignments, tmp_path_factory):
    """The command for inputs that outdate every stage."""
    (reviews, items), folder = tables, tmp_path_factory.mktemp("tonight")
    reviews.slice(5).with_columns(pl.col("text") + " Volcanoes fascinate me.").write_parquet(folder / "reviews.parquet")
    items.with_columns(pl.col("description") + " Now in paperback.").write_parquet(folder / "items.parquet")
    files = ["--reviews", folder / "reviews.parquet", "--items", folder / "items.parquet"]
    return ["run", *map(str, files), *assignments, "--publish-anyway"]


@pytest.fixture(scope="module")
def undisturbed(first, tonight, cli, tmp_path_factory):
    lake = shutil.copytree(first.lake, tmp_path_factory.mktemp("undisturbed") / "lake")
    cli(*tonight, "--lake", lake)
    return lake


@pytest.fixture
def start(tonight, lake):
    started = []

    def start():
        command = [sys.executable, "-m", "cup", *tonight, "--lake", lake]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen(command, start_new_session=True, **output))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def assert_recovers(lake, first, tonight, undisturbed, cli, lists, assert_same_lists):
    def check():
        assert_frame_equal(lists(lake), lists(first.lake))
        cli(*tonight, "--lake", lake)
        assert_same_lists(lake, undisturbed)

    return check


def wait_for_attempt(process, lake, steps):
    """Returns as soon as the process begins to build one of the steps."""
    before = set((lake / "data").iterdir())
    while process.poll() is None:
        if any(label_of(f"data/{folder.name}") in steps for folder in set((lake / "data").iterdir()) - before):
            return
        time.sleep(0.001)
    pytest.fail(process.communicate()[0])


def test_sigkill_in_every_stage(lake, first, undisturbed, start, lists, assert_recovers):
    seconds = {artifact.label: artifact.seconds for artifact in Lake(undisturbed).manifests()}
    chance, expected = random.Random(0), lists(first.lake)
    for place, step in enumerate(STEP_NAMES):
        process = start()
        wait_for_attempt(process, lake, STEP_NAMES[place:])
        time.sleep(chance.uniform(0, 0.5) * seconds[step] * (step != "publish"))
        process.kill()
        assert process.wait() == -signal.SIGKILL
        assert_frame_equal(lists(lake), expected)
    assert_recovers()


def test_ctrl_c_ends_the_run_quietly_and_leaves_no_half_attempt(lake, start, assert_recovers):
    wait_for_attempt(process := start(), lake, ["encode"])
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[0]
    assert process.returncode != 0
    store = Lake(lake)
    assert set(store.storage.folders("data")) == {artifact.folder for artifact in store.manifests()}
    assert store.storage.names("leases") == []
    assert_recovers()


@pytest.mark.parametrize("free_megabytes", [0, 30])
def test_a_full_disk_is_named(lake, tonight, tmp_path, assert_recovers, free_megabytes):
    private_mounts = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private_mounts, "true"], check=False).returncode:
        pytest.skip("a small disk needs Linux user namespaces")
    (small := tmp_path / "small").mkdir()
    script = f"""
        mount -t tmpfs tmpfs small && cp -r lake small/ || exit 9
        mount -o remount,size=$(( $(du -sk small | cut -f1) + {free_megabytes * 1024} ))k small || exit 9
        "$@"; status=$?
        rm -r lake && cp -r small/lake . && exit $status
    """
    command = [
        *private_mounts,
        "sh",
        "-c",
        script,
        "sh",
        sys.executable,
        "-m",
        "cup",
        *tonight,
        "--lake",
        small / "lake",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    assert "`cup gc --apply` may make room" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert_recovers()


def test_a_damaged_file_in_every_artifact_but_the_published_one(lake, first, assert_recovers):
    for artifact in Lake(lake).manifests():
        if artifact.label != "publish":
            os.truncate(lake / artifact.folder / max(artifact.files), 3)
    assert cup.run(lake=lake).release.version == 1
    assert_recovers()


def test_two_runs_on_one_lake_both_finish(lake, start, undisturbed, assert_same_lists):
    for process in [start(), start()]:
        output = process.communicate()[0]
        assert process.returncode == 0, output
    assert_same_lists(lake, undisturbed)
    assert cup.run(lake=lake).built == []


def test_gc_during_a_run_removes_nothing(lake, start, cli, undisturbed, assert_same_lists):
    wait_for_attempt(process := start(), lake, ["train"])
    process.send_signal(signal.SIGSTOP)
    before = Lake(lake).storage.sizes("data")
    assert "A run is using the lake" in cli("gc", "--apply", "--keep", 1, "--lake", lake).stdout
    assert Lake(lake).storage.sizes("data") == before
    process.send_signal(signal.SIGCONT)
    process.communicate()
    assert process.returncode == 0
    cli("gc", "--apply", "--keep", 1, "--lake", lake)
    assert_same_lists(lake, undisturbed)
