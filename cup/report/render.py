"""Fills the report's template. Everything in it is escaped, so users' text stays text."""

from datetime import UTC, datetime
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from cup.errors import CupError
from cup.hashing import hash_text
from cup.ingest.summary import IngestSummary
from cup.pipeline.steps import REFIT
from cup.report import quality
from cup.report.subject import Subject
from cup.serving.recommender import Recommender
from cup.settings import Settings
from cup.settings.load import flatten

REJECTED_ROWS, RECOMMENDED, LIKES_SHOWN, READERS_CONSIDERED = 20, 5, 6, 10_000


def render(subject: Subject, readers: int) -> str:
    templates = Environment(
        loader=PackageLoader("cup.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters["cell"] = _cell

    def table(step: str, name: str) -> pl.DataFrame | None:
        return subject.lake.table(subject.artifacts[step], name) if step in subject.artifacts else None

    metrics = table("evaluate", "metrics")
    compared = subject.lake.table(subject.comparison, "comparison") if subject.comparison else None
    return templates.get_template("report.html").render(
        subject=subject,
        now=datetime.now(UTC),
        state=_state(subject),
        data=_data(subject),
        stages=_stages(subject),
        learning=quality.learning(table("train", "history"), table(f"{REFIT}train", "history")),
        evaluated=metrics is not None,
        baselines=quality.against_baselines(metrics) if metrics is not None and len(metrics) else None,
        slices=quality.by_slice(metrics) if metrics is not None and len(metrics) else None,
        comparison=quality.comparison(compared) if compared is not None and len(compared) else None,
        readers=_readers(subject, readers),
        settings=_settings(subject.run.settings) if subject.run else None,
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _state(subject: Subject) -> dict[str, Any]:
    model, version = subject.artifacts.get("publish"), subject.version
    if model and version and version.publication.model == model.ref:
        return {"good": True, "text": f"This run's model is published, as version {version.number}."}
    if model and subject.work.held_back and subject.work.origin("publish", model):
        return {"good": False, "text": subject.work.held_back}
    other = f"Version {version.number} is published, and is not this run's model." if version else ""
    return {"good": False, "text": other or "No model is published yet."}


def _data(subject: Subject) -> dict[str, Any] | None:
    if (ingested := subject.artifacts.get("ingest")) is None:
        return None
    rejected = pl.scan_parquet(subject.lake.path(ingested, "rejected.parquet"), glob=False)
    return {
        "summary": IngestSummary.model_validate(ingested.details),
        "rejected": rejected.head(REJECTED_ROWS).collect().rows(),
        "rejected_count": ingested.files["rejected.parquet"].rows,
    }


def _stages(subject: Subject) -> list[dict[str, Any]]:
    longest = max((artifact.seconds for artifact in subject.artifacts.values()), default=0) or 1
    return [
        status.summary()
        | {
            "origin": status.artifact and subject.work.origin(status.step.name, status.artifact),
            "share": status.artifact and status.artifact.seconds / longest,
        }
        for status in subject.steps
    ]


def _readers(subject: Subject, count: int) -> dict[str, Any]:
    """Chosen by a hash of their ids: not for their lists, and mostly the same from one night to the next."""
    if not (count and subject.version):
        return {"shown": [], "fault": None}
    try:
        recommender = Recommender.open(subject.lake.location)
        chosen = sorted(recommender.users.head(READERS_CONSIDERED), key=hash_text)[:count]
        lists = recommender.recommend(chosen, RECOMMENDED)
        profiles = [recommender.profile(user) for user in chosen]
    except CupError as fault:  # a damaged model is no reason to withhold the rest
        return {"shown": [], "fault": str(fault)}
    shown = [
        {
            "profile": profile,
            "likes": profile.reviews.filter("liked")["title"].to_list(),
            "items": lists.filter(user_id=profile.user_id).to_dicts(),
        }
        for profile in profiles
    ]
    return {"shown": shown, "fault": None, "likes_shown": LIKES_SHOWN}


def _settings(settings: Settings) -> dict[str, dict[str, Any]]:
    every, defaults = flatten(settings), flatten(Settings())
    return {"all": every, "changed": {name: value for name, value in every.items() if value != defaults[name]}}
