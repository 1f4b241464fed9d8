"""The DAG: each step's stage, and the files of earlier steps that it reads."""

from dataclasses import dataclass
from difflib import get_close_matches

from cup.errors import CupError

REFIT = "refit-"


@dataclass(frozen=True)
class Source:
    step: str
    table: str | None = None
    """One table of the step's artifact, so that changes to its others rerun nothing. None is all its files."""


@dataclass(frozen=True)
class Step:
    name: str
    inputs: dict[str, Source]

    @property
    def stage(self) -> str:
        return self.name.removeprefix(REFIT)


ITEMS = Source("ingest", "items")
ALL_REVIEWS = Source("ingest", "reviews")
TRAINING_REVIEWS = Source("split", "training_reviews")


def _learning(prefix: str, reviews: Source, **guidance: Source) -> list[Step]:
    """From reviews to a model. It runs on the training part to be evaluated, then on everything to be published."""
    data = {"reviews": reviews, "items": ITEMS}
    profiles, factors = (Source(f"{prefix}profiles", "profiles"), Source(f"{prefix}relatedness", "item_factors"))
    fed = {"states": Source(f"{prefix}encode"), "negatives": Source(f"{prefix}negatives", "negatives")}
    return [
        Step(f"{prefix}profiles", data),
        Step(f"{prefix}relatedness", data),
        Step(f"{prefix}negatives", data | {"factors": factors}),
        Step(f"{prefix}encode", {"profiles": profiles, "items": ITEMS}),
        Step(f"{prefix}train", data | {"profiles": profiles} | fed | guidance),
    ]


EVALUATED_STEPS = [
    Step("ingest", {}),
    Step("split", {"reviews": ALL_REVIEWS, "items": ITEMS}),
    Step("index", {"items": ITEMS}),
    *_learning("", TRAINING_REVIEWS, validation=Source("split", "validation")),
    Step(
        "evaluate",
        {
            "model": Source("train"),
            "reviews": TRAINING_REVIEWS,
            "items": ITEMS,
            "split": Source("split", "split"),
            "index": Source("index"),
        },
    ),
]

STEPS = [
    *EVALUATED_STEPS,
    *_learning(REFIT, ALL_REVIEWS, start=Source("train")),
    Step(
        "publish",
        {
            "model": Source(f"{REFIT}train"),
            "reviews": ALL_REVIEWS,
            "items": ITEMS,
            "profiles": Source(f"{REFIT}profiles"),
            "metrics": Source("evaluate", "metrics"),
            "index": Source("index"),
        },
    ),
]

STEP_NAMES = [step.name for step in STEPS]


def select_steps(only: str | None = None, start: str | None = None) -> list[str]:
    """The steps of one stage, those of a stage and all that depend on them, or every step."""
    name = only or start
    if only and start:
        raise CupError("Give --only or --from, not both.")
    if name is None:
        return STEP_NAMES
    if name not in STEP_NAMES:
        nearest = get_close_matches(name, STEP_NAMES, n=1, cutoff=0)[0]
        raise CupError(f"There is no stage {name!r}. Did you mean {nearest!r}? `cup status` lists them.")
    selected: list[str] = []
    for step in STEPS:
        follows = start and any(source.step in selected for source in step.inputs.values())
        if follows or name in (step.name, step.stage):
            selected.append(step.name)
    return selected
