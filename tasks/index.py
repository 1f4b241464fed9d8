from cup.pipeline.job import Job
from cup.ranking.bm25 import SearchIndex, documents_of
from cup.tasks.stage_task import stage_task


@stage_task
def index(job: Job) -> None:
    """Builds the BM25 index of the items."""
    SearchIndex.build(documents_of(job.table("items"))).save(job.out.folder)
