from cup.model.tokenizer import load_tokenizer
from cup.pipeline.job import Job
from cup.profiles.build import build_profiles
from cup.tasks.stage_task import stage_task


@stage_task
def profiles(job: Job) -> None:
    """Boils each user's reviews down to a profile."""
    tokenizer = load_tokenizer(job.checkpoint().folder)
    built = build_profiles(job.table("reviews"), job.table("items"), job.settings.profiles, tokenizer)
    job.out.write("profiles", built)
    job.out.details["tokens"] = built["tokens"].sum()
