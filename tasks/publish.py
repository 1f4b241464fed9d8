import shutil

import polars as pl

from cup.model.checkpoints import checkpoint_files
from cup.pipeline.job import Job
from cup.profiles.portable import keep_sources
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Vectors
from cup.tasks.stage_task import stage_task

# These are looked up by user, so they get small row groups, of which a request reads one.
BY_USER, ROWS_PER_GROUP = ("reviews.parquet", "profiles.parquet"), 2048


@stage_task
def publish(job: Job) -> None:
    """Gathers all that serving needs, the encoder too, into one artifact."""
    folder = job.out.folder
    for name in job.step.inputs:
        for file in job.files(name):
            if file in BY_USER:
                rows = pl.scan_parquet(job.path(name, file), glob=False)
                rows.sink_parquet(folder / file, row_group_size=ROWS_PER_GROUP, compression="lz4")
            else:
                shutil.copyfile(job.path(name, file), folder / file)
    pairs = pl.read_parquet(job.path("reviews"), columns=["user_id", "item_id"], glob=False)
    axes = Axes.of(pairs, job.table("items"))
    job.out.write("users", axes.users.to_frame())
    Vectors.of(axes.matrix(pairs)).save(folder / "reviewed.safetensors")
    (folder / "encoder").mkdir()
    for path in checkpoint_files(job.checkpoint().folder):
        shutil.copyfile(path, folder / "encoder" / path.name)
    keep_sources(job.settings.profiles, job.run.revisions, folder)
    job.out.details["rating_scale"] = job.artifact("reviews").details["rating_scale"]
    job.out.details["settings"] = job.settings.model_dump(mode="json")
