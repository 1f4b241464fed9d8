"""One Prefect server, one small synthetic bookshop and one published model for the whole suite."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
import uuid

import pytest
from hypothesis import settings

# Before anything imports Prefect or a cloud client.
_prefect_home = tempfile.TemporaryDirectory(prefix="cup-prefect-", ignore_cleanup_errors=True)
for _name in [name for name in os.environ if name.startswith(("PREFECT_API_", "CUP_", "OPENAI_", "AWS_"))]:
    del os.environ[_name]
os.environ.update(PREFECT_HOME=_prefect_home.name, AWS_EC2_METADATA_DISABLED="true")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def prefect_server():
    """Programs that the tests start find it too."""
    from cup.api import quieten_prefect

    quieten_prefect()
    import cup.flows  # noqa: F401, I001  (telemetry goes off before Prefect is imported)
    from prefect.settings import get_current_settings
    from prefect.testing.utilities import prefect_test_harness

    with prefect_test_harness(server_startup_timeout=180), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_API_URL", get_current_settings().api.url)
        yield


@pytest.fixture(scope="session")
def checkpoint():
    """The default encoder, with its real weights."""
    from cup.model.checkpoints import locate_encoder
    from cup.settings import Settings

    return locate_encoder(Settings().encode.model)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A folder with the synthetic reviews.parquet and items.parquet."""
    from cup.demo.generate import synthetic_bookshop

    folder = tmp_path_factory.mktemp("shop")
    reviews, items = synthetic_bookshop(readers=120, books_per_genre=12)
    reviews.write_parquet(folder / "reviews.parquet")
    items.write_parquet(folder / "items.parquet")
    return folder


@pytest.fixture(scope="session")
def published_lake(prefect_server, shop, tmp_path_factory):
    """After a default run on the shop. Only read it; `lake` is a copy to change."""
    import cup

    folder = tmp_path_factory.mktemp("lake")
    cup.run(shop / "reviews.parquet", shop / "items.parquet", lake=folder)
    return folder


@pytest.fixture
def lake(published_lake, tmp_path):
    return shutil.copytree(published_lake, tmp_path / "lake")


@pytest.fixture(scope="session")
def cli():
    """Runs `cup` as a process of its own."""

    def run(*words, ok=True, **options):
        command = [sys.executable, "-m", "cup", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def s3():
    """Makes the URL of an empty lake on a local S3 server."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="cup-cache-") as cache:
        keys = {"ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy", "DEFAULT_REGION": "us-east-1"}
        for name, value in (keys | {"ENDPOINT_URL": endpoint}).items():
            patch.setenv(f"AWS_{name}", value)
        patch.setenv("CUP_CACHE", cache)
        boto3.client("s3", endpoint_url=endpoint).create_bucket(Bucket="lakes")
        yield lambda: f"s3://lakes/{uuid.uuid4().hex}"
    server.stop()


@pytest.fixture(scope="session")
def tiny_encoder(checkpoint, tmp_path_factory):
    """The default encoder's embeddings and first two layers, for tests that run the pipeline many times."""
    from transformers import AutoModel

    from cup.model.encoder import load_pretrained

    folder = tmp_path_factory.mktemp("tiny-encoder")
    model = load_pretrained(AutoModel, checkpoint.folder)
    del model.encoder.layer[2:]
    model.config.num_hidden_layers = 2
    model.save_pretrained(folder)
    shutil.copyfile(checkpoint.folder / "tokenizer.json", folder / "tokenizer.json")
    return folder


@pytest.fixture(scope="session")
def quick(tiny_encoder):
    """Settings for a run of a second or two."""
    return {"encode.model": str(tiny_encoder), "train.epochs": 3, "evaluate.resamples": 200}
