import logging
import shutil

from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.model.checkpoints import checkpoint_files
from cup.pipeline import release as releasing
from cup.pipeline.job import Job
from cup.settings import Settings
from cup.tasks.stage_task import announce, lake_task, stage_task


@stage_task
def publish(job: Job) -> None:
    """Gathers all that serving needs, the encoder too, into one artifact."""
    for name in job.step.inputs:
        for file in job.files(name):
            shutil.copyfile(job.path(name, file), job.out.folder / file)
    (job.out.folder / "encoder").mkdir()
    for path in checkpoint_files(job.checkpoint().folder):
        shutil.copyfile(path, job.out.folder / "encoder" / path.name)
    job.out.details["settings"] = job.settings.model_dump(mode="json")


@lake_task
def release(lake: str, done: dict[str, Artifact], settings: Settings, anyway: bool) -> releasing.Release:
    """Points the lake at the model, unless it is worse than what is there."""
    outcome = releasing.release(Lake(lake), done, settings, anyway)
    announce(outcome.message, logging.ERROR if outcome.held_back else logging.INFO)
    return outcome
