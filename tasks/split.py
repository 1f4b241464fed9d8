from cup.errors import CupError
from cup.evaluation.ancestors import honour_ancestors
from cup.evaluation.split import held_out, split_reviews, training_reviews
from cup.pipeline.job import Job
from cup.tasks.stage_task import stage_task


@stage_task
def split(job: Job) -> None:
    """Holds out validation and test reviews. Their text goes into none of these tables."""
    reviews, items, settings = job.table("reviews"), job.table("items"), job.settings.split
    learned = job.table("learned") if job.has("learned") else None
    parts, learned = honour_ancestors(split_reviews(reviews, items, settings), learned, items, settings)
    job.out.details["warm_runs"] = job.artifact("learned").details["warm_runs"] + 1 if job.has("learned") else 0
    job.out.write("learned", learned)
    job.out.write("split", parts)
    job.out.write("training_reviews", training := training_reviews(reviews, parts))
    if not training["liked"].any():
        times = reviews["timestamp"].dt.date()
        span = f" The reviews run from {times.min()!s} to {times.max()!s}." if settings.method == "time" else ""
        raise CupError(f"The split leaves no like to train on.{span} Change the split settings.")
    job.out.write("validation", held_out(parts, "validation"))
