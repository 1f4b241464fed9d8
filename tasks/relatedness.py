from cup.pipeline.job import Job
from cup.tasks.stage_task import stage_task
from cup.training.relatedness import item_factors


@stage_task
def relatedness(job: Job) -> None:
    """Factorizes the likes, so that a dot product says how related two items are."""
    job.out.write("item_factors", item_factors(job.table("reviews"), job.table("items"), job.settings.relatedness))
