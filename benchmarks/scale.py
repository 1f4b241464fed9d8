"""Whole runs on synthetic data with a tiny encoder: as many items as users, ten reviews each, and a tenth of that."""

import tempfile
from pathlib import Path

import typer

from benchmarks import whole_run
from benchmarks.generated import save, shop, tiny_encoder
from benchmarks.measure import CUP, process, report


def main(users: int = 100_000, keep: Path | None = None):
    """With --keep, the data and lakes stay in that empty folder."""
    with tempfile.TemporaryDirectory() as name:
        folder, costs = keep or Path(name), []
        for size in (users // 10, users):
            data = folder / f"{size}-users"
            files, encoder = save(data, *shop(size, size, 10 * size)), tiny_encoder(data / "encoder")
            options = [*files, "--lake", data / "lake", "--set", f"encode.model={encoder}"]
            costs.append(process(*CUP, "run", *options))
            report(f"A cold `cup run` on {size:,} users and items", costs[-1])
            whole_run.stages(data / "lake")
        small, large = costs
        report("Ten times the data", f"{large.seconds / small.seconds:.1f}x the time")
        whole_run.commands(data / "lake", data)
        whole_run.python_calls(data / "lake")


if __name__ == "__main__":
    typer.run(main)
