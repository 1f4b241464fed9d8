"""NDCG@10 of the published model beside its peers, on held-out likes that the pipeline never sees.

A data set is a folder with reviews.parquet and items.parquet (the input), and with heldout.parquet (user_id, item_id)
and new_items.txt, which only the scoring reads. "all" ranks the catalogue, and "new" the new items alone. ALS and
EASE get the best of their settings on the held-out likes, which favours them. No scoring code is the product's.
"""

import tempfile
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl
import typer
from scipy import sparse

import cup
from cup.lake.lake import Lake
from cup.profiles.items import item_texts
from cup.ranking.bm25 import documents_of
from cup.ranking.terms import count_terms, smooth_idf, tf_idf, vocabulary_of
from cup.settings.load import parse_assignments
from cup.settings.training import Part, RelatednessSettings
from cup.training.relatedness import factorize
from cup.training.token_states import CachedEncoder

K, USERS_PER_BLOCK, MOST_ITEMS_FOR_EASE = 10, 1024, 20_000
GAINS = 1 / np.log2(np.arange(2, K + 2))
ALS = list(product([16, 32, 64], [(1, 3), (10, 3), (10, 10), (30, 10), (100, 30)]))
ABLATIONS = {
    "the tuned top layer": {"train.frozen": True},
    "weighted negatives": {"negatives.method": "uniform"},
    **{part: {"train.without": [part]} for part in get_args(Part)},
}


@dataclass(frozen=True)
class DataSet:
    reviews: pl.DataFrame
    items: pl.DataFrame
    sought: pl.DataFrame
    new: list[str]

    @classmethod
    def read(cls, folder):
        tables = (pl.read_parquet(folder / f"{name}.parquet") for name in ("reviews", "items", "heldout"))
        return cls(*tables, (folder / "new_items.txt").read_text().splitlines())

    def thinned(self, copies, seed):
        """As many users as leave about one review an item. With `copies`, each item first becomes that many: each
        has another part of its description, and a random share of its reviews."""
        random, items = np.random.default_rng(seed), self.items

        def scattered(pairs):
            return pairs.with_columns(
                item_id=pairs["item_id"] + "/" + pl.Series(random.integers(copies, size=len(pairs))).cast(pl.String)
            )

        words = pl.col("description").str.split(" ")
        parts = [
            items.with_columns(
                item_id=pl.col("item_id") + f"/{copy}",
                description=words.list.slice(words.list.len() * copy // (copies + 1)).list.join(" "),
            ).drop("work_id", strict=False)
            for copy in range(copies)
        ]
        users = self.reviews["user_id"].unique().sort()
        kept = pl.col("user_id").is_in(
            users.sample(fraction=min(len(items) * copies / len(self.reviews), 1), seed=seed).implode()
        )
        new = [f"{item}/{copy}" for item in self.new for copy in range(copies)]
        return replace(
            self,
            reviews=scattered(self.reviews.filter(kept)),
            items=pl.concat(parts),
            sought=scattered(self.sought.filter(kept)),
            new=new,
        )

    def ndcg(self, lists, only_new):
        """The mean over the users who have a like to find. `lists` maps a user to item ids, best first."""
        sought = self.sought.filter(pl.col("item_id").is_in(self.new)) if only_new else self.sought
        return np.mean(
            [
                sum(gain for gain, item in zip(GAINS, lists.get(user, ()), strict=False) if item in liked)
                / GAINS[: len(liked)].sum()
                for user, liked in sought.group_by("user_id").agg("item_id").rows()
            ]
        )


def ours(data, lake, settings, preset, seed):
    """(all, new), and the run."""
    seeds = {f"{section}.seed": seed for section in ("split", "relatedness", "negatives", "train")}
    settings = seeds | {"compute.warm_runs": 0} | settings
    run = cup.run(data.reviews, data.items, lake=lake, settings=settings, preset=preset, publish_anyway=True)
    model, scores = cup.Recommender.open(lake), []
    users = model.users.filter(model.users.is_in(data.sought["user_id"].implode()))
    for only in (None, data.new):
        lists = model.recommend(users, K, only_items=only).group_by("user_id").agg(pl.col("item_id").sort_by("rank"))
        scores.append(data.ndcg(dict(lists.rows()), only is not None))
    return scores, run


def peers(data, run, seed):
    """(all, new) by name. They get the likes as the pipeline read them."""
    lake = Lake(run.lake)
    reviews, items = (lake.table(run.artifacts["ingest"], name) for name in ("reviews", "items"))
    users, ids = reviews["user_id"].unique().sort(), items["item_id"].to_numpy()
    rows, columns = (
        reviews[name].cast(pl.Enum(among)).to_physical().to_numpy()
        for name, among in (("user_id", users), ("item_id", ids))
    )
    shape, liked = (len(users), len(ids)), reviews["liked"].to_numpy()
    seen = sparse.csr_array((np.ones(len(rows), "f4"), (rows, columns)), shape)
    likes = sparse.csr_array((np.ones(liked.sum(), "f4"), (rows[liked], columns[liked])), shape)
    asked, random = np.flatnonzero(users.is_in(data.sought["user_id"].implode())), np.random.default_rng(seed)

    def judged(left, right):
        figures = []
        for only_new in (False, True):
            among, lists = np.flatnonzero(np.isin(ids, data.new) | (not only_new)), {}
            for block in np.array_split(asked, len(asked) // USERS_PER_BLOCK + 1):
                scores = left[block] @ right[among].T
                scores = np.where(
                    seen[block][:, among].toarray(), -np.inf, scores.toarray() if sparse.issparse(scores) else scores
                )
                scores = scores + 1e-9 * random.random(scores.shape)  # ties fall anew for each user
                best = np.argpartition(-scores, range(min(K, len(among))), axis=1)[:, :K]
                lists |= dict(zip(users.gather(block), ids[among[best]].tolist(), strict=True))
            figures.append(data.ndcg(lists, only_new))
        return figures

    def ease(penalty):
        inverse = np.linalg.inv((likes.T @ likes).toarray() + penalty * np.eye(len(ids), dtype="f4"))
        return judged(likes, (np.eye(len(ids), dtype="f4") - inverse / np.diag(inverse)).T)

    counts = count_terms(documents := documents_of(items), vocabulary_of(documents))
    words = tf_idf(counts, smooth_idf(counts))
    texts = CachedEncoder(lake, run.run.checkpoint(), run.run.settings).embed_items(item_texts(items).to_list())
    texts /= np.linalg.norm(texts, axis=1, keepdims=True)
    grid = (RelatednessSettings(factors=f, regularization=r, confidence=c, seed=seed) for f, (r, c) in ALS)
    return {
        "Popularity": judged(np.ones((len(users), 1)), likes.sum(axis=0)[:, None]),
        "ALS": max(judged(*factorize(likes, settings)) for settings in grid),
        **({"EASE": max(map(ease, [10, 30, 100, 300]))} if len(ids) <= MOST_ITEMS_FOR_EASE else {}),
        "TF-IDF": judged(likes @ words, words),
        "Untuned encoder": judged(likes @ texts, texts),
    }


def main(
    folder: Path,
    seeds: int = 3,
    ablation: bool = typer.Option(False, help="Leave out one part at a time, instead of running the peers."),
    thin: int = typer.Option(0, metavar="COPIES", help="Make this many items of each, with about one review each."),
    preset: str | None = None,
    changes: list[str] | None = typer.Option(None, "--set"),  # noqa: B008
    lake: Path | None = typer.Option(None, help="A lake for this benchmark alone, to keep its encodings."),  # noqa: B008
):
    settings, whole, results = parse_assignments(changes or []), DataSet.read(folder), {}
    with tempfile.TemporaryDirectory(prefix="cup-quality-") as temporary:
        lake = lake or temporary
        for seed in range(seeds):
            data = whole.thinned(thin, seed) if thin else whole
            scores, run = ours(data, lake, settings, preset, seed)
            others = (
                (f"without {name}", ours(data, lake, settings | change, preset, seed)[0])
                for name, change in ABLATIONS.items()
            )
            for name, figures in chain([("CUP", scores)], others if ablation else peers(data, run, seed).items()):
                results.setdefault(name, []).append(figures)
                typer.echo(f"seed {seed}, {name}: {figures[0]:.4f} / {figures[1]:.4f}", err=True)
    print(f"| {folder.name}: {len(data.items):,} items, {len(data.reviews):,} reviews | all | new |\n|---|---|---|")
    for name, figures in results.items():
        cells = (f"{column.mean():.3f} ({column.min():.3f} to {column.max():.3f})" for column in np.transpose(figures))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
