"""A grid of settings, and the one table that compares its variants."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import polars as pl

from cup.errors import CupError
from cup.evaluation.statistics import paired_difference
from cup.hashing import hash_json
from cup.lake.lake import Attempt, Lake
from cup.lake.manifest import Artifact, Recipe
from cup.settings import Settings
from cup.settings.load import load_settings

MOST_VARIANTS = 500
COMPARISON = pl.Schema(
    {
        "variant": pl.String(),
        "protocol": pl.String(),
        "metric": pl.String(),
        "value": pl.Float64(),
        "interval": pl.List(pl.Float64),
        "p_value": pl.Float64(),
        "seconds": pl.Float64(),
        "profile_tokens": pl.Int64(),
        "llm_tokens": pl.Int64(),
    }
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
    return dict(labels.values())


def store_comparison(lake: Lake, results: Mapping[str, Done], settings: Settings) -> Artifact:
    """Always anew, so that it is the latest."""

    def write(attempt: Attempt) -> None:
        attempt.write("comparison", pl.DataFrame(list(_rows(lake, results, settings)), COMPARISON, orient="row"))

    evaluated = hash_json([(label, done["evaluate"].key) for label, done in results.items()])
    recipe = Recipe(stage="compare", version=1, inputs={"variants": evaluated})
    return lake.produce(recipe, "compare", write, force=True).artifact


def latest_comparison(lake: Lake) -> Artifact | None:
    return next(reversed(lake.manifests("compare")), None)


def _rows(lake: Lake, results: Mapping[str, Done], settings: Settings) -> Iterator[tuple[object, ...]]:
    """A p-value is that of the paired difference from the first variant, if both have the same split."""
    first = next(iter(results.values()))
    first_users = lake.table(first["evaluate"], "user_metrics").filter(model="cup", slice="all")
    for label, done in results.items():
        made = done["profiles"].details
        cost = sum(step.seconds for step in done.values()), made["tokens"], made.get("llm_tokens", 0)
        users = lake.table(done["evaluate"], "user_metrics").filter(model="cup", slice="all")
        paired = done is not first and done["split"].content_hash == first["split"].content_hash
        metrics = lake.table(done["evaluate"], "metrics").filter(model="cup", slice="all")
        for protocol, metric, value, interval in metrics.select("protocol", "metric", "value", "interval").rows():
            ours, theirs = (table.filter(protocol=protocol, metric=metric) for table in (users, first_users))
            gap = paired_difference(ours, theirs, settings.evaluate) if paired else None
            yield label, protocol, metric, value, interval, gap.p_value if gap else None, *cost
