"""Load on `cup serve` over loopback, with a model that a real run trains on synthetic data.

The encoder is the default one, so new text costs what it really does. To keep the run short, it reads only the first
words of each item and trains for one epoch; neither changes the work that a request needs.
"""

import itertools
import json
import os
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import typer

import cup
from benchmarks.generated import shop
from benchmarks.measure import CUP
from cup.lake import published
from cup.lake.lake import Lake

SETTINGS = {"encode.item_tokens": 8, "train.epochs": 1, "train.refit_epochs": 1, "evaluate.protocols": ["full"]}
CLIENTS, LONGEST_SWAP_SECONDS, LOAD_SECONDS = 32, 120, 3


def questions(recommender):
    """For each kind of request, a function that draws a new one as (path, body)."""
    users, items = recommender.users, recommender.items

    def draw(values):
        return values[random.randrange(len(values))]

    def words(count):
        return " ".join(draw(items["description"]).split()[:count])

    def known(**options):
        return f"/api/recommendations?{urlencode({'user': draw(users), **options})}", None

    def reviews():
        return [{"item_id": draw(items["item_id"]), "rating": 5, "text": words(60)} for _ in range(4)]

    return {
        "Known user": known,
        "Known user, one tag": lambda: known(tags=draw(items["tags"])[0]),
        "Search, 3 words": lambda: known(query=words(3)),
        "More like an item": lambda: known(like=draw(items["item_id"])),
        "New text, 90 words": lambda: ("/api/recommendations", {"text": words(90)}),
        "Four new reviews": lambda: ("/api/recommendations", {"reviews": reviews()}),
        "Known user, with evidence": lambda: known(evidence="true"),
        "Profile": lambda: (f"/api/profile?{urlencode({'user': draw(users)})}", None),
        "Title search": lambda: (f"/api/titles?{urlencode({'q': draw(items['title'])[:7]})}", None),
        "Health": lambda: ("/api/health", None),
    }


@contextmanager
def serving(folder):
    command = [*CUP, "serve", "--port", "0", "--lake", folder]
    environment = {name: value for name, value in os.environ.items() if name != "CUP_TOKEN"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            yield lambda: closing(HTTPConnection("127.0.0.1", port, timeout=60))
        finally:
            server.terminate()


def ask(connection, path, body):
    """(seconds, answer), where the answer is None if the request failed."""
    started = time.perf_counter()
    try:
        content = body and json.dumps(body).encode()
        connection.request("POST" if body else "GET", path, content, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.loads(response.read())
        return time.perf_counter() - started, answer if response.status == 200 else None
    except (OSError, HTTPException, ValueError):
        connection.close()
        return time.perf_counter() - started, None


def row(name, results):
    median, tail = np.percentile([seconds for seconds, _ in results], [50, 95]) * 1000
    failed = sum(answer is None for _, answer in results)
    print(f"| {name} | {len(results):,} | {failed} | {median:.1f} ms | {tail:.1f} ms |", flush=True)


def swap_under_load(connect, kinds, lake):
    """Clients ask without a pause, 8 in 10 for a known user, through a publish and then a rollback.

    The new version is the same model, which the server loads afresh as it would any other.
    """
    mix = [*["Known user"] * 8, "Search, 3 words", "New text, 90 words"]
    results, done, deadline = [], threading.Event(), time.monotonic() + 2 * LONGEST_SWAP_SECONDS

    def client():
        with connect() as connection:
            while not done.is_set() and time.monotonic() < deadline:
                seconds, answer = ask(connection, *kinds[kind := random.choice(mix)]())
                results.append((kind, seconds, answer and answer["version"]))

    def await_version(number):
        started, seen = time.monotonic(), len(results)
        while not any(version == number for *_, version in results[seen:]):
            if time.monotonic() - started > LONGEST_SWAP_SECONDS:
                raise SystemExit(f"Version {number} was never served.")
            time.sleep(0.05)
        waited = time.monotonic() - started
        time.sleep(LOAD_SECONDS)
        return waited

    with ThreadPoolExecutor(CLIENTS) as pool:
        started, clients = time.monotonic(), [pool.submit(client) for _ in range(CLIENTS)]
        try:
            time.sleep(LOAD_SECONDS)
            first = published.current_version(lake)
            waits = (
                await_version(published.publish(lake, first.publication)),
                await_version(published.roll_back(lake, first.number).number),
            )
        finally:
            done.set()
        for finished in clients:
            finished.result()
    for name, own in itertools.groupby(sorted(results, key=lambda result: result[0]), lambda result: result[0]):
        row(f"{name}, {CLIENTS} clients through two swaps", [result[1:] for result in own])
    rate = len(results) / (time.monotonic() - started)
    print(f"\n{rate:.0f} requests a second.")
    print(f"The publish was served after {waits[0]:.1f} s, and the rollback after {waits[1]:.1f} s.")


def main(items: int = 100_000, users: int = 2_000, requests: int = 300, lake: Path | None = None):
    """Give a folder as `lake` to keep the model for the next time."""
    random.seed(0)
    with tempfile.TemporaryDirectory() as temporary:
        folder = lake or Path(temporary)
        cup.run(*shop(users, items, 10 * users), lake=folder, settings=SETTINGS, publish_anyway=True)
        recommender = cup.Recommender.open(folder)
        kinds, vectors = questions(recommender), recommender.bundle.item_vectors.dense
        print(f"{len(vectors):,} items of {vectors.shape[1]} dimensions, {len(recommender.users):,} users\n")
        print("| Request | Sent | Failed | Median | p95 |\n|---|---|---|---|---|")
        with serving(folder) as connect:
            with connect() as connection:
                ask(connection, "/api/health", None)  # waits for the server to start
                for name, question in kinds.items():
                    row(name, [ask(connection, *question()) for _ in range(requests)])
            row("The floor: NumPy's product and top 10, no HTTP", [floor(vectors, n) for n in range(requests)])
            swap_under_load(connect, kinds, Lake(folder))


def floor(vectors, number):
    started = time.perf_counter()
    best = np.argpartition(vectors @ vectors[number % len(vectors)], -10)[-10:]
    return time.perf_counter() - started, best


if __name__ == "__main__":
    typer.run(main)
