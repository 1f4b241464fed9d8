"""Runs every speed benchmark, each in a process of its own, and prints their tables."""

import subprocess
import sys
from pathlib import Path

import typer

ON_REAL_DATA = ["whole_run", "nightly", "profiles", "model_profiles"]
ON_SYNTHETIC_DATA = ["training", "kernels", "search", "ingest", "serving", "scale"]


def main(data: Path):
    """DATA is a folder with reviews.parquet and items.parquet. It takes under an hour on two cores."""
    for name in ON_REAL_DATA + ON_SYNTHETIC_DATA:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *[data] * (name in ON_REAL_DATA)], check=True)


typer.run(main)
