"""`cup ingest` beside the usual script, on synthetic files in the layout of Amazon reviews 2023.

python -m benchmarks.ingest [REVIEWS ...]
"""

import gzip
import html
import json
import sys
import tempfile
from pathlib import Path

import typer

from benchmarks.measure import CUP, process, report

SIZES = [500_000, 5_000_000]
REVIEWS_A_USER, REVIEWS_AN_ITEM, PART = 4, 25, 100_000
ASIDES = ["<br /><br />", " &#34;Really&#34;. ", " It’s a café & more. ", " 😀 ", ' "So" 5 < 6. ']


def generate(folder, count):
    """Like the real files: ASCII JSON, about 550 bytes a review, with markup, repeats and unknown items."""
    import numpy as np
    from isal import igzip
    from wordfreq import top_n_list

    chance = np.random.default_rng(0)
    vocabulary = np.array([word for word in top_n_list("en", 30_000) if word.isascii() and word.isalpha()])
    words = vocabulary[(len(vocabulary) ** chance.random(2_000_000)).astype(int) - 1].tolist()

    def texts(many, mean_words, asides=0.0):
        lengths = np.minimum(chance.lognormal(np.log(mean_words) - 0.5, 1, many).astype(int) + 1, 3000)
        starts, kinds = chance.integers(len(words) - 3000, size=many), chance.random(many)
        for start, length, kind in zip(starts.tolist(), lengths.tolist(), kinds.tolist(), strict=True):
            aside = ASIDES[int(kind / asides * len(ASIDES))] if kind < asides else " "
            middle = start + length // 2 + 1
            yield " ".join(words[start:middle]).capitalize() + aside + " ".join(words[middle : start + length + 1])

    items = count // REVIEWS_AN_ITEM
    with igzip.open(folder / "items.jsonl.gz", "wt") as file:
        for item, (title, description) in enumerate(zip(texts(items, 9), texts(items, 90, 0.25), strict=True)):
            row = {"main_category": "Books", "title": title, "average_rating": 4.5, "rating_number": 12}
            row |= {"features": [title], "description": [description], "price": 9.99, "images": [], "videos": []}
            row |= {"store": f"Maker {item % 5000}", "categories": ["Books", words[item % 300] + "s"]}
            print(json.dumps(row | {"details": {"Language": "English"}, "parent_asin": f"B{item:09}"}), file=file)

    image = {"small_image_url": "https://example.com/images/I/71abcdefghL._SL256_.jpg", "attachment_type": "IMAGE"}
    with igzip.open(folder / "reviews.jsonl.gz", "wt") as file:
        for first in range(0, count, PART):
            many = min(PART, count - first)
            users = chance.integers(count // REVIEWS_A_USER, size=many).tolist()
            products = (items * 1.001 * chance.random(many) ** 3).astype(int).tolist()
            times = chance.integers(10**12, 17 * 10**11, many).tolist()
            columns = zip(users, products, times, texts(many, 3), texts(many, 52, 0.25), strict=True)
            for user, item, time, title, text in columns:
                row = {"rating": float(min(time % 11, 5)), "title": title, "text": text}
                row |= {"images": [] if time % 20 else [image], "asin": f"B{item:09}", "parent_asin": f"B{item:09}"}
                row |= {"user_id": f"A{user * 0x9E3779B97F4A7C15F39CC0605CED % 16**27:027X}", "timestamp": time}
                print(json.dumps(row | {"helpful_vote": time % 3, "verified_purchase": True}), file=file)


def usual_script(folder):
    """gzip, json.loads per line, and pandas, with as much of the cleaning as these files need."""
    import pandas as pd

    def read(name, keys):
        with gzip.open(folder / name, "rt") as file:
            return pd.DataFrame([[row[key] for key in keys] for row in map(json.loads, file)], columns=keys)

    def clean(texts):
        texts = texts.str.replace(r"(?: *<br ?/?>)+ *", "\n", regex=True).str.replace(r"</?\w[^<>]*>", "", regex=True)
        return texts.map(html.unescape).str.normalize("NFC").str.strip()

    items = read("items.jsonl.gz", ["parent_asin", "title", "description", "categories", "store"])
    items["description"] = items["description"].map("\n".join)
    for column in ("title", "description", "store"):
        items[column] = clean(items[column])
    items.drop_duplicates("parent_asin").sort_values("parent_asin").to_parquet(folder / "usual-items.parquet")

    reviews = read("reviews.jsonl.gz", ["user_id", "parent_asin", "rating", "title", "text", "timestamp"])
    reviews = reviews.rename(columns={"parent_asin": "item_id"})
    reviews = reviews[reviews["item_id"].isin(set(items["parent_asin"]))]
    reviews["text"] = clean(reviews.pop("title")) + ". " + clean(reviews["text"])
    reviews["rating"] = reviews["rating"].where(reviews["rating"] > 0)
    reviews["timestamp"] = pd.to_datetime(reviews["timestamp"], unit="ms", utc=True)
    reviews = reviews.sort_values(["user_id", "item_id", "timestamp"])
    reviews.drop_duplicates(["user_id", "item_id"], keep="last").to_parquet(folder / "usual.parquet", index=False)


def compare(folder):
    """Both kept the same reviews. Theirs may have a headline that only repeats the text's start."""
    import polars as pl

    columns = ["user_id", "item_id", pl.col("rating").cast(pl.Float32), pl.col("timestamp").dt.epoch("ms"), "text"]
    ours = pl.read_parquet(next(folder.glob("lake/**/reviews.parquet"))).select(columns)
    theirs = pl.read_parquet(folder / "usual.parquet").select(columns)
    cut = theirs["text"].str.strip_suffix(ours["text"])
    same_text = (theirs["text"] == ours["text"]) | ours["text"].str.starts_with(cut.str.strip_suffix(". "))
    items = [pl.read_parquet(next(folder.glob(name))) for name in ("lake/**/items.parquet", "usual-items.parquet")]
    same_items = items[0]["description"].equals(items[1]["description"])
    if not (ours.drop("text").equals(theirs.drop("text")) and same_text.all(ignore_nulls=False) and same_items):
        raise SystemExit("The two results differ.")


def main(sizes: list[int] = typer.Argument(None)):  # noqa: B008
    script = "import sys, pathlib, benchmarks.ingest as own; own.usual_script(pathlib.Path(sys.argv[1]))"
    for size in sizes or SIZES:
        with tempfile.TemporaryDirectory() as name:
            generate(folder := Path(name), size)
            files = "--reviews", folder / "reviews.jsonl.gz", "--items", folder / "items.jsonl.gz"
            ours = process(*CUP, "ingest", *files, "--lake", folder / "lake")
            peer = process(sys.executable, "-c", script, folder)
            compare(folder)
            report(f"Ingest {size:,} reviews", ours, "gzip, json and pandas", peer)


if __name__ == "__main__":
    typer.run(main)
