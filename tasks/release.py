import logging

from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.pipeline import release as releasing
from cup.pipeline.run import Run
from cup.tasks.stage_task import announce, lake_task


@lake_task
def release(lake: str, done: dict[str, Artifact], run: Run, anyway: bool) -> releasing.Release:
    """Points the lake at the model, unless it is worse than what is there."""
    outcome = releasing.release(Lake(lake), done, run, anyway)
    announce(outcome.message, logging.ERROR if outcome.held_back else logging.INFO)
    return outcome
