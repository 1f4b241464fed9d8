"""A grid of settings, and the one table that compares its variants."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import polars as pl

from cup.errors import CupError
from cup.evaluation.evaluate import MEASURE, MODEL
from cup.evaluation.statistics import paired_difference
from cup.hashing import hash_json
from cup.lake.lake import Attempt, Lake
from cup.lake.manifest import Artifact, Recipe
from cup.settings import Settings
from cup.settings.load import load_settings

MOST_VARIANTS = 500
BREAKDOWN = pl.Schema(
    {
        **dict.fromkeys(["variant", *MEASURE], pl.String()),
        "value": pl.Float64(),
        "interval": pl.List(pl.Float64),
        "users": pl.Int64(),
        "difference": pl.Float64(),
        "difference_interval": pl.List(pl.Float64),
        "p_value": pl.Float64(),
    }
)
COST = pl.Schema(
    {"variant": pl.String(), "seconds": pl.Float64(), "profile_tokens": pl.Int64(), "llm_tokens": pl.Int64()}
)

Grid = Mapping[str, Sequence[Any]]
Done = Mapping[str, Artifact]


def variants(base: Settings, grid: Grid, one_at_a_time: bool = False) -> dict[str, Settings]:
    """Every combination by its label or, one at a time, the base and then each value alone."""
    if not grid or not all(values and not isinstance(values, str) for values in grid.values()):
        raise CupError("Say what to compare, such as --vary profiles.method=weighted-sentences,weighted-phrases.")
    choices = [[{name: value} for value in values] for name, values in grid.items()]
    singles = [(), *((change,) for changes in choices for change in changes)]
    labels: dict[str, tuple[str, Settings]] = {}
    for count, combination in enumerate(singles if one_at_a_time else product(*choices)):
        if count == MOST_VARIANTS:
            raise CupError(f"The grid has more than {MOST_VARIANTS} variants. Try --one-at-a-time.")
        changes = {name: value for change in combination for name, value in change.items()}
        settings = load_settings(changes, base=base)
        label = " ".join(f"{name}={value}" for name, value in changes.items()) or "base"
        labels.setdefault(settings.model_dump_json(), (label, settings))
    return dict(_baselines_once(labels.values()))


def _baselines_once(labelled: Iterable[tuple[str, Settings]]) -> Iterator[tuple[str, Settings]]:
    """Baselines know nothing of profiles or training, so only the first variant on the same data pays for them."""
    seen = set()
    for label, settings in labelled:
        data = settings.model_dump_json(include={"ingest", "split", "encode", "evaluate"})
        yield label, load_settings({"evaluate.baselines": []}, base=settings) if data in seen else settings
        seen.add(data)


def store_comparison(lake: Lake, results: Mapping[str, Done], settings: Settings) -> Artifact:
    """Always anew, so that it is the latest. Beside the table is its breakdown, with every slice and baseline."""

    def write(attempt: Attempt) -> None:
        breakdown = pl.DataFrame(list(_rows(lake, results, settings)), BREAKDOWN, orient="row")
        costs = pl.DataFrame([(label, *_cost(done)) for label, done in results.items()], COST, orient="row")
        overall = breakdown.filter(model=MODEL, slice="all").drop("model", "slice")
        attempt.write("comparison", overall.join(costs, on="variant", maintain_order="left"))
        attempt.write("breakdown", breakdown)

    evaluated = hash_json([(label, done["evaluate"].key) for label, done in results.items()])
    recipe = Recipe(stage="compare", version=1, inputs={"variants": evaluated})
    return lake.produce(recipe, "compare", write, force=True).artifact


def latest_comparison(lake: Lake) -> Artifact | None:
    return next(reversed(lake.manifests("compare")), None)


def _cost(done: Done) -> tuple[float, int, int]:
    """What the variant's artifacts took when they were built, which leaves out texts that were cached by then."""
    made = done["profiles"].details
    return sum(step.seconds for step in done.values()), made["tokens"], made["llm_tokens"]


def _rows(lake: Lake, results: Mapping[str, Done], settings: Settings) -> Iterator[tuple[object, ...]]:
    """A difference is from the first variant's model, paired by user. It needs both to have the same split."""
    first = next(iter(results.values()))
    reference = lake.table(first["evaluate"], "user_metrics").partition_by(MEASURE, as_dict=True)
    for label, done in results.items():
        users = lake.table(done["evaluate"], "user_metrics").partition_by(MEASURE, as_dict=True)
        same_split = done["split"].content_hash == first["split"].content_hash
        metrics = lake.table(done["evaluate"], "metrics").select(*MEASURE, "value", "interval", "users")
        for row in metrics.iter_rows():
            measure = row[: len(MEASURE)]
            ours, theirs = users.get(measure), reference.get((MODEL, *measure[1:]))
            gap = None
            if same_split and ours is not None and theirs is not None and (done is not first or row[0] != MODEL):
                gap = paired_difference(ours, theirs, settings.evaluate)
            yield label, *row, *((gap.value, list(gap.interval), gap.p_value) if gap else (None, None, None))
