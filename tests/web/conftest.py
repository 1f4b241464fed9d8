import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest

import cup

# Ingest takes ordinary tags out of prose. These pass it, and a browser would still run them.
MARKUP = "<script/x>window.ran = true</script/x><svg onload='window.ran = true'>"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def web_lake(prefect_server, shop, quick, tmp_path_factory):
    """Two published versions of a shop with markup in ids, titles, tags and reviews. Only read it."""
    folder = tmp_path_factory.mktemp("web")
    reviews, items = (pl.read_parquet(shop / f"{name}.parquet") for name in ("reviews", "items"))
    marked = reviews.filter(user_id="reader-001").with_columns(
        user_id=pl.lit(MARKUP), text=pl.lit(f"Dragons wrote {MARKUP} on the castle wall. ") + pl.col("text")
    )
    stray = reviews.head(1).with_columns(item_id=pl.lit(MARKUP))
    items = items.with_columns(
        title=pl.col("title") + f" {MARKUP}",
        author=pl.col("author") + f" {MARKUP}",
        description=pl.col("description") + f" {MARKUP}",
    )
    pl.concat([reviews, marked, stray]).write_csv(folder / "reviews.csv")
    items.write_ndjson(folder / "items.jsonl")
    for seed in (0, 1):
        files = folder / "reviews.csv", folder / "items.jsonl"
        cup.run(
            *files,
            lake=folder / "lake",
            settings=quick | {"train.seed": seed},
            publish_anyway=True,
        )
    return folder / "lake"


@pytest.fixture
def own_lake(web_lake, tmp_path):
    return shutil.copytree(web_lake, tmp_path / "lake")


@pytest.fixture(scope="session")
def recommender(web_lake):
    return cup.Recommender.open(web_lake)


@pytest.fixture(scope="session")
def explained_user(recommender):
    """One whose first recommendation has evidence, which so small a model does not give everybody."""
    return next(
        user for user in recommender.users[1:] if len(recommender.recommend(user, 1, evidence=True)["evidence"][0])
    )


@pytest.fixture(scope="session")
def live(web_lake):
    from cup.lake.lake import Lake
    from cup.web.live import LiveModel

    return LiveModel(Lake(web_lake))


@pytest.fixture(scope="session")
def client_of():
    """Calls the app inside this process."""
    from fastapi.testclient import TestClient

    from cup.web.app import create_app

    return lambda live, token=None: TestClient(create_app(live, token), base_url="http://127.0.0.1")


@pytest.fixture(scope="session")
def api(client_of, live):
    return client_of(live)


@pytest.fixture(scope="session")
def goodreads_export(recommender):
    """Two books that the shop has, one that it lacks, and one that is only on the to-read shelf."""
    books = recommender.items[:3]
    return pl.DataFrame(
        {
            "Book Id": [101, 102, 103, 104],
            "Title": [*books["title"][:2], "A Book That Nobody Stocks", books["title"][2]],
            "Author": [*books["author"][:2], "No Such Author", books["author"][2]],
            "My Rating": [5, 2, 4, 0],
            "Exclusive Shelf": ["read", "read", "read", "to-read"],
            "My Review": ["The dragons and their riders were wonderful company.", "Too slow.", "", ""],
        }
    ).write_csv()


@pytest.fixture(scope="session")
def serving():
    """Runs `cup serve` on a free port, and gives its address."""

    @contextmanager
    def serve(lake, **variables):
        command = [sys.executable, "-m", "cup", "serve", "--port", "0", "--lake", str(lake)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as process:
            try:
                address = process.stdout.readline().rpartition(" ")[2].strip()
                assert address.startswith("http://127.0.0.1:")
                yield address
            finally:
                process.terminate()

    return serve


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CUP_TEST_CHROMIUM") or shutil.which("chromium")
    assert program, "These tests need Chromium: put it on PATH, or set CUP_TEST_CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """Notes its requests. A test fails if a script fails, or markup from the data runs."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page, errors = context.new_page(), []
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        yield page
        assert not errors
        assert page.evaluate("window.ran") is None
