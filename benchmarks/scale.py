"""Whole runs on synthetic data with a tiny encoder: as many items as users, ten reviews each, and a tenth of that."""

import tempfile
from pathlib import Path

import typer

from benchmarks import whole_run
from benchmarks.generated import save, shop, tiny_encoder
from benchmarks.measure import CUP, process, report


def main(users: int = 100_000):
    with tempfile.TemporaryDirectory() as name:
        encoder, costs = tiny_encoder(Path(name, "encoder")), []
        for size in (users // 10, users):
            data = Path(name, f"{size:,} users")
            files, lake = save(data, *shop(size, size, 10 * size)), data / "lake"
            costs.append(process(*CUP, "run", *files, "--lake", lake, "--set", f"encode.model={encoder}"))
            report(f"A cold `cup run` on {data.name} and items", costs[-1])
            whole_run.stages(lake)
        print(f"| Ten times the data takes | {costs[1].seconds / costs[0].seconds:.1f}x the time | | | |", flush=True)
        whole_run.commands(lake, data)
        whole_run.python_calls(lake)


if __name__ == "__main__":
    typer.run(main)
