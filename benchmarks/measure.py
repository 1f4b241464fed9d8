"""Clocks, peak memory and the table that every benchmark prints."""

import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

CUP = [sys.executable, "-m", "cup"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float | None = None
    """A program's peak resident memory."""
    added_mb: float | None = None
    """How far a call raised this process's."""

    def __mul__(self, factor):
        """From a sample of the work to all of it, or the other way."""
        return replace(self, seconds=self.seconds * factor)

    def __str__(self):
        clock = f"{self.seconds * 1000:.3g} ms" if self.seconds < 1 else f"{self.seconds:,.1f} s"
        if self.peak_mb is not None:
            return f"{clock}, {self.peak_mb:,.0f} MB"
        return clock if self.added_mb is None else f"{clock}, +{self.added_mb:,.0f} MB"


def timed(work, repeats=1):
    """The quickest of some calls in this process."""
    seconds, before = [], _peak_mb(afresh=True)
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return Cost(min(seconds), added_mb=before and max(_peak_mb() - before, 0))


def in_turns(ours, peer, repeats=3):
    """The quickest call of each. They take turns, so that a slow spell of the machine falls on both."""
    rounds = [(timed(ours), timed(peer)) for _ in range(repeats)]
    return [
        replace(costs[0], seconds=min(cost.seconds for cost in costs))  # later calls reuse the first one's memory
        for costs in zip(*rounds, strict=True)
    ]


def process(*words, repeats=1, **options):
    """The quickest of some runs of a program."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            # By way of a small process, since a child's peak memory starts from its parent's.
            launcher = [sys.executable, "-S", "-c", _LAUNCH, *map(str, words)]
            done = subprocess.run(launcher, stdout=subprocess.PIPE, stderr=output, check=False, **options)
            if done.returncode:
                output.seek(0)
                raise SystemExit(output.read().decode(errors="replace")[-2000:])
            peak = int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)
            costs.append(Cost(time.perf_counter() - started, peak))
    return min(costs, key=lambda cost: cost.seconds)


_LAUNCH = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


def precisions():
    """For a peer's encoder: its default and, where CUP uses it, bfloat16."""
    import torch

    from cup.model.device import best_device, reduced_precision

    with reduced_precision(device := best_device()):
        return ["float32", "bfloat16"] if torch.is_autocast_enabled(device.type) else ["float32"]


def report(work, ours, peer_name="", peer=None):
    """One row of a Markdown table. The ratio is the peer's time over ours, so above 1 is ahead."""
    _heading()
    ratio = f"{peer.seconds / ours.seconds:,.2f}x" if peer else ""
    print(f"| {work} | {ours} | {peer_name} | {peer or ''} | {ratio} |", flush=True)


@cache
def _heading():
    print("| Work | CUP | Beside | Its cost | Ratio |\n|---|---|---|---|---|")


def _peak_mb(afresh=False):
    """None except on Linux, which alone lets a process reset its peak."""
    if sys.platform != "linux":
        return None
    if afresh:
        Path("/proc/self/clear_refs").write_text("5")
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 2**10
