from cup.pipeline.job import Job
from cup.tasks.stage_task import stage_task
from cup.training.negatives import write_negatives


@stage_task
def negatives(job: Job) -> None:
    """Draws and weighs each user's pool of unreviewed items."""
    factors, path = job.table("factors")["vector"].to_numpy(), job.out.folder / "negatives.parquet"
    write_negatives(job.table("reviews"), job.table("items"), factors, job.settings.negatives, path)
