"""Nights on which 1% of a data set's users bring one more review each, beside a cold run on the last night's data."""

import os
import socket
import statistics
import tempfile
from pathlib import Path

import polars as pl
import typer

from benchmarks import whole_run
from benchmarks.generated import save
from benchmarks.measure import CUP, Cost, process, report
from cup.flows import stack
from cup.lake.lake import Lake
from cup.pipeline.tables import read_table

MAIN = {"model": "cup", "protocol": "full", "slice": "all", "metric": "ndcg@10"}


def main(data: Path, nights: int = 10):
    reviews, items = (pl.read_parquet(data / f"{name}.parquet") for name in ("reviews", "items"))
    reviews = reviews.sample(fraction=1, shuffle=True, seed=0).with_row_index()
    each_night = reviews["user_id"].n_unique() // 100
    late = reviews.filter(pl.len().over("user_id") > 1).unique("user_id", keep="first", maintain_order=True)
    late = late.sample(nights * each_night, shuffle=True, seed=0)
    with tempfile.TemporaryDirectory() as name, prefect_server(name):
        warm_lake, cold_lake = Path(name, "warm"), Path(name, "cold")

        def run(night, lake):
            known = reviews.join(late.slice(night * each_night), on="index", how="anti").drop("index")
            return process(*CUP, "run", *save(Path(name), known, items), "--lake", lake)

        run(0, warm_lake)
        costs = []
        for night in range(1, nights + 1):
            costs.append(run(night, warm_lake))
            report(f"Night {night}, {quality(warm_lake)}", costs[-1])
        whole_run.stages(warm_lake)
        cold = run(nights, cold_lake)
        report(f"From scratch, {quality(cold_lake)}", cold)
        typical = Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_mb for cost in costs))
        report(f"The median night on {data.name}", typical, "a cold run", cold)


def prefect_server(folder):
    """Nightly runs have a server that is already running, and so does the cold one here."""
    os.environ["PREFECT_HOME"] = f"{folder}/prefect"
    with socket.create_server((stack.HOST, 0)) as free:
        return stack.server(free.getsockname()[1])


def quality(lake):
    value, (low, high) = read_table(Lake(lake), "metrics").filter(**MAIN).select("value", "interval").row(0)
    return f"NDCG@10 {value:.3f} ({low:.3f} to {high:.3f})"


if __name__ == "__main__":
    typer.run(main)
