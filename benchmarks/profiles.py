"""The light profile methods beside a plain loop over users, on real reviews and on many synthetic ones."""

import math
import re
from collections import Counter
from functools import cache, partial
from pathlib import Path

import polars as pl
import sentencex
import typer
from wordfreq import word_frequency

from benchmarks.generated import shop
from benchmarks.measure import in_turns, report, timed
from cup.model.checkpoints import locate_encoder
from cup.model.tokenizer import load_tokenizer
from cup.profiles.build import LIGHT_METHODS
from cup.profiles.shards import shards_of
from cup.profiles.workshop import Workshop
from cup.settings import Settings
from cup.settings.profiles import ProfileSettings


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


def read_tables(folder):
    return as_ingested(*(pl.read_parquet(folder / f"{name}.parquet") for name in ("reviews", "items")))


@cache
def default_tokenizer():
    return load_tokenizer(locate_encoder(Settings().encode.model).folder)


def builder(reviews, items, **changes):
    """What the stage does for users who have no profile yet, with the word list or the model already loaded."""
    settings = ProfileSettings(**changes)

    def build(rows):
        return [shard.build(settings, default_tokenizer(), Workshop()) for shard in shards_of(rows, items, settings)]

    build(reviews.filter("liked").head(1))
    return partial(build, reviews)


def beside_loops(reviews, items, name, repeats):
    idf("the")  # loads the word list
    for method, loop in LOOPS.items():
        peer = partial(plain_loop, reviews, *loop, default_tokenizer())
        ours, theirs = in_turns(builder(reviews, items, method=method), peer, repeats)
        report(f"{method}, {reviews['liked'].sum():,} {name} likes", ours, "the plain loop", theirs)


LOOPS = {"weighted-sentences": (plain_sentences, " "), "weighted-phrases": (plain_phrases, ", ")}


def main(data: Path, users: int = 30_000):
    """DATA is a folder with reviews.parquet and items.parquet. USERS are the synthetic ones, with ten reviews each."""
    tables = read_tables(data)
    beside_loops(*tables, data.name, 5)
    report("weighted-phrases, ngram=3", timed(builder(*tables, method="weighted-phrases", ngram=3), 2))
    for method in (method for method in LIGHT_METHODS if method not in LOOPS):
        report(method, timed(builder(*tables, method=method), 2))
    beside_loops(*as_ingested(*shop(users, users // 2, 10 * users)), "synthetic", 2)


if __name__ == "__main__":
    typer.run(main)
