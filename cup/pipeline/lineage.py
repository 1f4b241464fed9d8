"""Decides whether a run starts warm, and from which model."""

from itertools import islice

from cup.hashing import hash_json
from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.lake.published import current_version
from cup.pipeline.recipes import LEARNING_STAGES, recipe_of
from cup.pipeline.run import Parent, Run, runs
from cup.pipeline.status import statuses

JUDGEMENT = ["user_id", "item_id", "liked"]
MOST_CHANGE = 0.1
"""If more of the reviews have come or gone, what the parent's validation chose may no longer hold."""
RECENT_RUNS = 20


def with_lineage(lake: Lake, run: Run, ingested: Artifact, forced: list[str]) -> Run:
    """Data that a recent run has seen keeps that run's parent, so that its artifacts are found again."""
    data = hash_json([ingested.files[f"{table}.parquet"].hash for table in ("reviews", "items")])
    method = hash_json([recipe_of(stage, run.settings, run.revisions, {}).key for stage in LEARNING_STAGES])
    run = run.model_copy(update={"data": data, "method": method, "parent": None})
    if not run.settings.compute.warm_runs:
        return run
    same_data = [earlier for _, earlier in islice(runs(lake).newest_first(), RECENT_RUNS) if earlier.data == data]
    if same_method := [earlier for earlier in same_data if earlier.method == run.method]:
        parent = same_method[0].parent
    else:
        parent = _published(lake, run, ingested) or _split_alone(run, same_data)
    warm = run.model_copy(update={"parent": parent})
    if all(lake.find(artifact.ref) == artifact for artifact in warm.inherited.values()):
        return warm
    # The parent was cleaned up or damaged, which only matters if something has to be built from it.
    is_trained = next(status.artifact for status in statuses(lake, warm) if status.step.name == "train")
    return warm if is_trained and not {"split", "train"} & set(forced) else run


def _split_alone(run: Run, same_data: list[Run]) -> Parent | None:
    """Under other settings the weights are of no use, but keeping the split saves encoding anything again."""
    parent, recipe = same_data[0].parent if same_data else None, recipe_of("split", run.settings, run.revisions, {})
    if parent and parent.split.recipe.model_copy(update={"inputs": {}}) == recipe:
        return Parent(split=parent.split, train=None)
    return None


def _published(lake: Lake, run: Run, ingested: Artifact) -> Parent | None:
    """The published model's evaluated parent: never one that was held back or rolled back."""
    current = current_version(lake)
    if current is None or current.publication.method != run.method:
        return None
    split, train = (lake.find(current.publication.evaluated[step]) for step in ("split", "train"))
    if split is None or train is None or split.details["warm_runs"] >= run.settings.compute.warm_runs:
        return None
    before, now = lake.table(split, "split", JUDGEMENT), lake.table(ingested, "reviews", JUDGEMENT)
    changed = len(before) + len(now) - 2 * len(now.join(before, on=JUDGEMENT, how="semi"))
    return Parent(split=split, train=train) if changed <= MOST_CHANGE * len(now) else None
