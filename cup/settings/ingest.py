"""Settings of the ingest stage."""

from cup.settings.section import Section


class IngestSettings(Section):
    like_threshold: float | None = None
    """The lowest rating that counts as a like. Unset, it is 4, and ratings above 5 are refused."""
