"""The last step of a run: points the lake at the new model, unless the gate holds it back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cup.errors import CupError
from cup.evaluation import gate
from cup.evaluation.metrics import MAIN_METRIC
from cup.lake import published
from cup.lake.lake import Lake
from cup.lake.manifest import Artifact, Ref
from cup.pipeline.run import Run
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Vectors
from cup.settings import Settings

PARENT_STEPS = ("ingest", "split", "train")
"""What it takes to compare a later model with this one's evaluated parent."""


@dataclass(frozen=True)
class Release:
    version: int
    """The version that is published now."""
    message: str
    held_back: bool = False


def release(lake: Lake, done: Mapping[str, Artifact], run: Run, anyway: bool = False) -> Release:
    model, current, settings = done["publish"], published.current_version(lake), run.settings
    if current and current.publication.model == model.ref:
        return Release(current.number, f"Model version {current.number} is still the published one.")
    if fault := lake.damage(model):
        raise CupError(f"The new model's {fault}. `cup run` rebuilds it.")
    rows = _rows(done["ingest"])
    findings = [gate.against_popularity(lake.table(done["evaluate"], "user_metrics"), settings)]
    if current:
        findings += _against_current(lake, done, rows, current, settings)
        if not anyway and (reasons := [finding.text for finding in findings if finding.blocks]):
            advice = f"Version {current.number} stays. `cup run --publish-anyway` overrules this."
            return Release(current.number, " ".join(["The new model was NOT PUBLISHED.", *reasons, advice]), True)
    main = lake.table(done["evaluate"], "metrics").filter(protocol="full", slice="all", metric=MAIN_METRIC)
    publication = published.Publication(
        model=model.ref,
        evaluated=_parent(done),
        method=run.method,
        rows=rows,
        quality=dict(main.select("model", "value").rows()),
        verdict=[finding.text for finding in findings],
    )
    version = published.publish(lake, publication)
    return Release(version, " ".join([f"Model version {version} is published.", *publication.verdict]))


def _against_current(
    lake: Lake, done: Mapping[str, Artifact], rows: dict[str, int], current: published.Version, settings: Settings
) -> Iterator[gate.Finding]:
    name = f"version {current.number}"
    if published.was_rolled_back(lake, _parent(done)):
        yield gate.Finding("It was published before, and rolled back.", blocks=True)
    yield from gate.against_rows(rows, current.publication.rows, name, settings)
    parent = {step: found for step, ref in current.publication.evaluated.items() if (found := lake.find(ref))}
    if len(parent) < len(PARENT_STEPS):
        yield gate.Finding(f"It could not be compared with {name}, whose evaluated parent is damaged.")
    else:
        yield gate.against_model(_evaluated(lake, done), _evaluated(lake, parent), name, settings)


def _parent(done: Mapping[str, Artifact]) -> dict[str, Ref]:
    return {step: done[step].ref for step in PARENT_STEPS}


def _evaluated(lake: Lake, done: Mapping[str, Artifact]) -> gate.EvaluatedModel:
    axes = Axes.of(lake.table(done["split"], "training_reviews", ["user_id"]), lake.table(done["ingest"], "items"))
    users, items = (Vectors.load(lake.path(done["train"], f"{side}_vectors.safetensors")) for side in ("user", "item"))
    return gate.EvaluatedModel(axes, lake.table(done["split"], "split"), users, items)


def _rows(ingested: Artifact) -> dict[str, int]:
    tables = {name: ingested.files[f"{name}.parquet"].rows or 0 for name in ("reviews", "items")}
    return tables | {"likes": ingested.details["likes"]}
