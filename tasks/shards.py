"""Runs a task once for each shard: one after another here, or all at once on Dask."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from prefect import Task

from cup.errors import CupError, PassingFault
from cup.progress import track

Result = TypeVar("Result")


def spread(task: Task[..., Result], shards: Sequence[dict[str, Any]], scheduler: str | None) -> Iterator[Result]:
    """The results in order. Dask runs a task again if its worker dies, so a shard must be safe to repeat."""
    tasks = [task.with_options(task_run_name=f"{task.name}-{n + 1}-of-{len(shards)}") for n in range(len(shards))]
    if not scheduler or not shards:
        yield from (named(**shard) for named, shard in track(zip(tasks, shards, strict=True), task.name, len(shards)))
        return
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError as error:
        raise CupError("compute.dask_scheduler needs the `dask` extra: pip install '.[dask]'.") from error
    with DaskTaskRunner(address=scheduler) as runner:
        try:
            futures = [runner.submit(named, shard) for named, shard in zip(tasks, shards, strict=True)]
        except OSError as error:
            raise PassingFault(f"The Dask scheduler at {scheduler} does not answer.") from error
        yield from (future.result() for future in track(futures, task.name))
