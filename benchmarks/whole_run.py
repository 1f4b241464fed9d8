"""A cold default run on a data set's reviews.parquet and items.parquet, and then the commands that read its lake."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import typer
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse

import cup
from benchmarks.generated import files_in
from benchmarks.measure import CUP, precisions, process, report, timed
from cup.lake.lake import Lake
from cup.pipeline.run import last_run
from cup.pipeline.status import statuses
from cup.profiles.items import item_texts

EMBED = """
import sys, polars, sentence_transformers
model = sentence_transformers.SentenceTransformer(sys.argv[1], model_kwargs={"dtype": sys.argv[3]})
model.max_seq_length = 128
model.encode(polars.read_parquet(sys.argv[2])["text"].to_list())
"""


def main(data: Path):
    with tempfile.TemporaryDirectory() as folder:
        lake = Path(folder, "lake")
        cold = process(*CUP, "run", *files_in(data), "--lake", lake)
        for precision in precisions():
            peer = f"sentence-transformers in {precision}, the same texts once"
            report(f"A cold `cup run` on {data.name}", cold, peer, embed_once(lake, precision))
        stages(lake)
        report("A second, identical `cup run`", process(*CUP, "run", "--lake", lake))
        commands(lake, data)
        python_calls(lake)


def embed_once(lake, precision):
    bundle = cup.Recommender.open(lake).bundle
    profiles = bundle.lake.table(bundle.artifact, "profiles")["text"]
    profiles.append(item_texts(bundle.catalogue.items)).to_frame("text").write_parquet(
        texts := lake.with_name("texts.parquet")
    )
    return process(sys.executable, "-c", EMBED, bundle.settings.encode.model, texts, precision)


def stages(lake):
    store = Lake(lake, quick=True)
    times = (f"{status.step.name} {status.artifact.seconds:.1f}" for status in statuses(store, last_run(store)))
    report("Its stages, in seconds", ", ".join(times))


def commands(lake, data):
    recommender, at = cup.Recommender.open(lake), ["--lake", lake]
    user, item = recommender.users[0], recommender.items["item_id"][0]
    own, arrivals, stock = (lake.with_name(name) for name in ("own.parquet", "arrivals.parquet", "stock.txt"))
    recommender.profile(user).reviews.select("item_id", "rating", "text").write_parquet(own)
    new_items(recommender).write_parquet(arrivals)
    stock.write_text("\n".join(recommender.items["item_id"].gather_every(2)))
    peer = process(sys.executable, "-c", "import torch", repeats=3)
    for name, words in {
        "--help": ["--help"],
        "status": ["status", *at],
        "profile --user": ["profile", "--user", user, *at],
        "recommend --user": ["recommend", "--user", user, *at],
        "recommend --user --like": ["recommend", "--user", user, "--like", item, *at],
        "recommend --user --query": ["recommend", "--user", user, "--query", "space war", *at],
        "recommend --user --only-items": ["recommend", "--user", user, "--only-items", stock, *at],
        "recommend --user --evidence": ["recommend", "--user", user, "--evidence", *at],
        "recommend --user --add-items": ["recommend", "--user", user, "--add-items", arrivals, *at],
        "recommend --reviews": ["recommend", "--reviews", own, *at],
        "recommend --text": ["recommend", "--text", "slow-burn mysteries set in Iceland", *at],
        "report": ["report", "--out", lake.with_name("report.html"), *at],
    }.items():
        report(f"`cup {name}` on {data.name}", process(*CUP, *words, repeats=2), "`import torch`", peer)
    everyone = process(*CUP, "recommend", "--all-users", "--out", lake.with_name("all.parquet"), *at)
    report(f"`cup recommend --all-users` on {data.name}", everyone, "implicit's `recommend` alone", als(recommender))


def new_items(recommender):
    return recommender.items.head(100).with_columns(pl.col("item_id", "work_id") + "-new")


def als(recommender):
    """The dense part of the same vectors, for a sample of the users and scaled to all."""
    bundle, peer = recommender.bundle, AlternatingLeastSquares()
    peer.user_factors, peer.item_factors = bundle.user_vectors.dense, bundle.item_vectors.dense
    rows = np.arange(min(len(recommender.users), 10_000))
    reviewed = sparse.csr_matrix(bundle.reviewed(rows))
    return timed(lambda: peer.recommend(rows, reviewed)) * (len(recommender.users) / len(rows))


def python_calls(lake):
    recommender = cup.Recommender.open(lake)
    user = recommender.users[0]
    reviews = recommender.profile(user).reviews.select("item_id", "rating", "text")
    for name, call in {
        "recommend(user)": lambda: recommender.recommend(user),
        "recommend(user, query=…)": lambda: recommender.recommend(user, query="space war"),
        "recommend(user, evidence=True)": lambda: recommender.recommend(user, evidence=True),
        "recommend(1,000 users)": lambda: recommender.recommend(recommender.users.head(1000)),
        "with_items(100 items)": lambda: recommender.with_items(new_items(recommender)),
        "recommend_new(text)": lambda: recommender.recommend_new("slow-burn mysteries set in Iceland"),
        "recommend_new(reviews=…)": lambda: recommender.recommend_new(reviews=reviews),
    }.items():
        report(f"`{name}`", timed(call, 4))


if __name__ == "__main__":
    typer.run(main)
