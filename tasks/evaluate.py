from functools import partial

from cup.evaluation import evaluate as evaluation
from cup.evaluation.baselines import TrainingData
from cup.evaluation.protocols import Exam
from cup.evaluation.split import held_out
from cup.pipeline.job import Job
from cup.profiles.items import item_texts
from cup.ranking.bm25 import SearchIndex
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Vectors
from cup.tasks.stage_task import stage_task
from cup.training.token_states import CachedEncoder


@stage_task
def evaluate(job: Job) -> None:
    """Measures the model and the baselines on the test part."""
    reviews, items, split = job.table("reviews"), job.table("items"), job.table("split")
    axes, settings = Axes.of(reviews, items), job.settings.evaluate
    encoder = CachedEncoder(job.lake, job.checkpoint(), job.settings)
    validation = Exam(axes, reviews, held_out(split, "validation"), settings.seed)
    data = TrainingData(axes, reviews, validation, lambda: encoder.embed_items(item_texts(items).to_list()))
    users, item_vectors = (Vectors.load(job.path("model", f"{side}_vectors.safetensors")) for side in ("user", "item"))
    metrics, per_user = evaluation.evaluate(
        (users, item_vectors), data, split, lambda: SearchIndex.load(partial(job.path, "index")), settings
    )
    job.out.write("metrics", metrics)
    job.out.write("user_metrics", per_user)
