from cup.evaluation.split import held_out, split_reviews, training_reviews
from cup.pipeline.job import Job
from cup.tasks.stage_task import stage_task


@stage_task
def split(job: Job) -> None:
    """Holds out validation and test reviews. Their text goes into none of these tables."""
    reviews = job.table("reviews")
    parts = split_reviews(reviews, job.table("items"), job.settings.split)
    job.out.write("split", parts)
    job.out.write("training_reviews", training_reviews(reviews, parts))
    job.out.write("validation", held_out(parts, "validation"))
