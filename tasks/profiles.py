from cup.model.tokenizer import load_tokenizer
from cup.pipeline.job import Job
from cup.profiles.build import build_profiles
from cup.profiles.portable import keep_idf_table
from cup.profiles.workshop import Workshop
from cup.tasks.stage_task import stage_task


@stage_task
def profiles(job: Job) -> None:
    """Boils each user's reviews down to a profile."""
    tokenizer, workshop = load_tokenizer(job.checkpoint().folder), Workshop(job.lake, job.run.revisions)
    built = build_profiles(job.table("reviews"), job.table("items"), job.settings.profiles, tokenizer, workshop)
    job.out.write("profiles", built)
    keep_idf_table(job.settings.profiles, job.run.revisions, job.out.folder)
    job.out.needs = list(workshop.used.values())
    job.out.details.update(workshop.spent, tokens=built["tokens"].sum())
