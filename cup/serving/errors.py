"""What a server would answer with 404."""

from cup.errors import CupError


class NotFound(CupError):
    """The model has no such user or item."""
