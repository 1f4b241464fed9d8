"""Clocks, peak memory and the table that every benchmark prints."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

CUP = [sys.executable, "-m", "cup"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float | None = None
    cpu_seconds: float | None = None

    def __str__(self):
        clock = f"{self.seconds * 1000:.3g} ms" if self.seconds < 1 else f"{self.seconds:,.1f} s"
        return clock + (f", {self.peak_mb:,.0f} MB" if self.peak_mb else "")


def timed(work, repeats=1):
    """The quickest of some calls in this process."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return Cost(min(seconds))


def process(*words, repeats=1, **options):
    """The quickest of some runs of a program, with its peak resident memory."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            child = subprocess.Popen(list(map(str, words)), stdout=output, stderr=output, **options)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            costs.append(Cost(time.perf_counter() - started, peak, usage.ru_utime + usage.ru_stime))
            if child.returncode:
                output.seek(0)
                raise SystemExit(output.read().decode(errors="replace")[-2000:])
    return min(costs, key=lambda cost: cost.seconds)


def report(work, ours, peer_name=None, peer=None):
    """One row of a Markdown table. The ratio is the peer's time over ours, so above 1 is ahead."""
    beside = f"{peer_name} | {peer} | {peer.seconds / ours.seconds:,.2f}x" if peer else "| |"
    print(f"| {work} | {ours} | {beside} |", flush=True)
