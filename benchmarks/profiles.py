"""Profiles beside a plain loop over users, the other methods' rates, and the stage on many users.

python -m benchmarks.profiles [FOLDER] [--models] [--users N ...]

FOLDER has reviews.parquet and items.parquet; without it the data is synthetic.
"""

import argparse
import math
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl
import sentencex
from wordfreq import word_frequency

from benchmarks.generated import shop
from benchmarks.measure import process, report, timed
from cup.lake.lake import Lake
from cup.lake.manifest import Recipe
from cup.model.checkpoints import locate_encoder
from cup.model.tokenizer import load_tokenizer
from cup.profiles.build import LIGHT_METHODS
from cup.profiles.refresh import refresh_profiles
from cup.profiles.shards import shards_of
from cup.profiles.workshop import Workshop
from cup.settings import Settings
from cup.settings.profiles import ProfileSettings

REVIEWS_A_USER = 10
MODEL_SAMPLE = 100


def idf(word):
    frequency = word_frequency(word, "en")
    return -math.log10(1 - math.exp(-2000 * frequency)) if frequency else None


def words_of(text):
    return re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", text.lower())


def plain_sentences(texts):
    def weight(sentence):
        known = [value for word in words_of(sentence) if (value := idf(word)) is not None]
        return sum(known) / len(known) if known else -1

    return sorted((sentence for text in texts for sentence in sentencex.segment("en", text)), key=weight, reverse=True)


def plain_phrases(texts):
    counts = Counter(word for text in texts for word in words_of(text))
    return sorted(counts, key=lambda word: counts[word] * (idf(word) or 0), reverse=True)


def plain_loop(reviews, rank, separator, tokenizer):
    """The paper's method as one would first write it, with the same splitter and tokenizer, and no tidying."""
    profiles = {}
    for user, texts in reviews.filter("liked").group_by("user_id").agg("text").iter_rows():
        chosen, room = [], 126
        for piece in rank(texts):
            room -= len(tokenizer.encode(piece + separator, add_special_tokens=False))
            if room < 0:
                break
            chosen.append(piece)
        profiles[user] = separator.join(chosen)
    return profiles


def as_ingested(reviews, items):
    reviews = reviews.with_columns(pl.col("text").fill_null(""), liked=pl.col("rating") >= 4)
    return reviews.unique(["user_id", "item_id"], keep="first").sort("user_id", "item_id"), items.sort("item_id")


def default_tokenizer():
    return load_tokenizer(locate_encoder(Settings().encode.model).folder)


def methods(reviews, items, with_models):
    tokenizer = default_tokenizer()

    def cost(reviews, repeats=1, **changes):
        settings = ProfileSettings(**changes)

        def build(rows):
            return [shard.build(settings, tokenizer, Workshop()) for shard in shards_of(rows, items, settings)]

        build(reviews.filter("liked").head(1))  # loads the word list or the model
        return timed(lambda: build(reviews), repeats)

    print(f"{reviews['liked'].sum():,} likes by {reviews['user_id'].n_unique():,} users")
    idf("the")
    loops = {"weighted-sentences": (plain_sentences, " "), "weighted-phrases": (plain_phrases, ", ")}
    for method in LIGHT_METHODS:
        peer = timed(lambda: plain_loop(reviews, *loops[method], tokenizer)) if method in loops else None  # noqa: B023
        report(method, cost(reviews, 2, method=method), "plain loop", peer)
        if peer:
            report(f"{method}, tidy=false", cost(reviews, 2, method=method, tidy=False), "plain loop", peer)
    report("weighted-phrases, ngram=3", cost(reviews, method="weighted-phrases", ngram=3))
    for method in ("similar-sentences", "t5-keywords") if with_models else ():
        report(f"{method}, {MODEL_SAMPLE} likes", cost(reviews.filter("liked").head(MODEL_SAMPLE), method=method))


def stage(folder, night):
    """The stage without Prefect, in a process of its own so that its memory can be read."""
    lake, settings, tokenizer = Lake(folder / "lake"), ProfileSettings(), default_tokenizer()
    recipe = Recipe(stage="profiles", version=1, inputs={"reviews": night})
    tables = [pl.read_parquet(folder / f"{name}.parquet") for name in (night, "items")]

    def build(shards):
        return (shard.build(settings, tokenizer, Workshop(lake)) for shard in shards)

    lake.produce(recipe, "profiles", lambda out: refresh_profiles(lake, recipe, *tables, settings, build, out))


def generate(folder, users):
    reviews, items = as_ingested(*shop(users, max(users // 2, 100), users * REVIEWS_A_USER))
    changed = pl.when(pl.col("user_id").str.ends_with("00")).then(pl.col("text") + " Superb.").otherwise("text")
    for name, table in {"items": items, "cold": reviews, "nightly": reviews.with_columns(text=changed)}.items():
        table.write_parquet(folder / f"{name}.parquet")


def scale(users):
    with tempfile.TemporaryDirectory() as folder:
        itself = [sys.executable, "-m", "benchmarks.profiles", folder]
        process(*itself, "--step", "generate", "--users", users)  # a child's peak memory starts from its parent's
        cold, nightly = (process(*itself, "--step", night) for night in ("cold", "nightly"))
        report(f"stage, {users:,} users, {users * REVIEWS_A_USER:,} reviews", cold)
        report("again with 1% of them changed", nightly, "cold", cold)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--models", action="store_true", help="also time the two methods that run a local model")
    parser.add_argument("--users", type=int, nargs="*", default=[25_000, 100_000])
    parser.add_argument("--step", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        return (
            generate(options.data, *options.users) if options.step == "generate" else stage(options.data, options.step)
        )
    for users in options.users:
        scale(users)
    tables = [pl.read_parquet(options.data / f"{name}.parquet") for name in ("reviews", "items") if options.data]
    return methods(*as_ingested(*(tables or shop(10_000, 5_000, 50_000))), options.models)


if __name__ == "__main__":
    main()
