"""Settings of the evaluate stage."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from cup.settings.section import Section


class EvaluateSettings(Section):
    protocols: tuple[Literal["full", "new-items", "standard", "search"], ...] = ("full", "new-items", "standard")
    """What a test like is ranked against: the catalogue, the items with no training like, 100 uniform items,
    or its 100 best BM25 matches. `full` is always included."""
    baselines: tuple[Literal["popularity", "als", "tfidf", "untuned-encoder"], ...] = ("popularity", "tfidf")
    """What the model is set beside. `popularity` is always included."""
    resamples: PositiveInt = 1000
    """Resamples of the users, for bootstrap intervals and paired sign-flip tests."""
    seed: NonNegativeInt = 0
    """Seeds sampled items, ties and resamples."""
