"""Whole runs on synthetic data with a tiny encoder: as many items as users, ten reviews each, and a tenth of that."""

import sys
import tempfile
from pathlib import Path

import typer

from benchmarks import whole_run
from benchmarks.generated import files_in
from benchmarks.measure import CUP, process, report

GENERATE = """
import sys, pathlib
from benchmarks.generated import save, shop, tiny_encoder
folder, size = pathlib.Path(sys.argv[1]), int(sys.argv[2])
save(folder, *shop(size, size, 10 * size))
tiny_encoder(folder / "encoder")
"""


def main(users: int = 100_000, keep: Path | None = None):
    """With --keep, the data and lakes stay in that empty folder."""
    with tempfile.TemporaryDirectory() as name:
        folder, costs = keep or Path(name), []
        for size in (users // 10, users):
            data = folder / f"{size}-users"
            process(sys.executable, "-c", GENERATE, data, size)  # apart, as a child's peak memory starts from ours
            options = [*files_in(data), "--lake", data / "lake", "--set", f"encode.model={data / 'encoder'}"]
            costs.append(process(*CUP, "run", *options))
            report(f"A cold `cup run` on {size:,} users and items ({costs[-1].cpu_seconds:,.0f} CPU s)", costs[-1])
            whole_run.stages(data / "lake")
        small, large = costs
        growth = f"{large.seconds / small.seconds:.1f}x the time, {large.cpu_seconds / small.cpu_seconds:.1f}x the CPU"
        print(f"| Ten times the data | {growth} | | | |", flush=True)
        whole_run.commands(data / "lake", data)
        whole_run.python_calls(data / "lake")


if __name__ == "__main__":
    typer.run(main)
