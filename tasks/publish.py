import shutil

from cup.model.checkpoints import checkpoint_files
from cup.pipeline.job import Job
from cup.tasks.stage_task import stage_task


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
