"""Runs every speed benchmark, each in a process of its own, and prints their tables."""

import subprocess
import sys
from pathlib import Path

import typer


def main(data: Path):
    """DATA is a folder with reviews.parquet and items.parquet. It takes about an hour on two cores."""
    on_real_data = ["whole_run", "nightly", "profiles"]
    for name in [*on_real_data, "training", "kernels", "search", "ingest", "serving", "scale"]:
        print(f"\n## {name}\n\n| Work | CUP | Beside | Its cost | Ratio |\n|---|---|---|---|---|", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *[data] * (name in on_real_data)], check=True)


typer.run(main)
