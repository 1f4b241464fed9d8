"""The requests and answers of the API, with their limits. The OpenAPI description is made from these."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_BODY_BYTES = 16 * 2**20
MAX_K, MAX_K_WITH_EVIDENCE = 1_000, 100
MAX_REVIEWS, MAX_LISTED_ITEMS, MAX_TAGS = 10_000, 200_000, 50
MAX_NAME, MAX_QUERY, MAX_TEXT = 1_000, 2_000, 100_000  # characters

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]


class Question(BaseModel):
    # A mistyped filter that was ignored would give a wrong list.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ListOptions(Question):
    k: int = Field(10, ge=1, le=MAX_K)
    """The most items in the list."""
    like: Name | None = None
    """An item's id. Only the 100 items most like it are ranked."""
    query: str | None = Field(None, min_length=1, max_length=MAX_QUERY)
    """Words to search for. Only the 100 best matches are ranked."""
    evidence: bool = False
    """Say which sentences and liked items raised each score."""
    only_items: list[Name] | None = Field(None, max_length=MAX_LISTED_ITEMS)
    """Choose among these ids."""
    exclude_items: list[Name] = Field([], max_length=MAX_LISTED_ITEMS)
    """Leave out these ids."""
    tags: list[Name] = Field([], max_length=MAX_TAGS)
    """An item needs every one of these tags, in any case."""
    exclude_tags: list[Name] = Field([], max_length=MAX_TAGS)
    """An item may have none of these tags."""
    per_author: int | None = Field(None, ge=1, le=MAX_K)
    """The most items by one author."""

    @model_validator(mode="after")
    def _short_with_evidence(self) -> Self:
        if self.evidence and self.k > MAX_K_WITH_EVIDENCE:
            raise ValueError(f"with evidence, k can be at most {MAX_K_WITH_EVIDENCE}")
        return self

    def options(self) -> dict[str, Any]:
        """As the Recommender takes them."""
        return {name: getattr(self, name) for name in ListOptions.model_fields}


class Review(Question):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    item_id: Name
    rating: float | None = Field(None, ge=-1e6, le=1e6)
    """On the scale of the reviews that the model learned from."""
    liked: bool | None = None
    """Overrules the rating. A review with neither is a like."""
    text: Text = ""


Reviews = Annotated[list[Review], Field(max_length=MAX_REVIEWS)]


class KnownUserList(ListOptions):
    user: Name


class AnyoneList(ListOptions):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    user: Name | None = None
    """A known user, in place of `reviews`."""
    reviews: Reviews | None = None
    text: Text | None = None
    """A description of the reader's taste. With `user` or `reviews`, it replaces the profile and the likes stay."""

    @model_validator(mode="after")
    def _one_person(self) -> Self:
        if self.user is not None and self.reviews is not None:
            raise ValueError("give user or reviews, not both")
        return self


class ProfileOptions(Question):
    method: Name | None = None
    """One of the `methods` of /api/model. Unset, the model's own."""


class KnownUserProfile(ProfileOptions):
    user: Name


class NewcomerProfile(ProfileOptions):
    reviews: Reviews = Field(min_length=1)


class Lookup(Question):
    q: str = Field("", max_length=MAX_NAME)
    """What has been typed so far."""
    limit: int = Field(8, ge=1, le=100)


class Item(Answer):
    item_id: str
    title: str
    author: str | None
    tags: list[str]


class Evidence(Answer):
    kind: Literal["sentence", "item"]
    text: str
    """A sentence of the profile, or a liked item's title."""
    item_id: str | None
    effect: float
    """How far the score falls without it."""


class Recommendation(Item):
    rank: int
    score: float
    description: str
    """Its first 300 characters."""
    evidence: list[Evidence] | None = None


class Recommendations(Answer):
    items: list[Recommendation]
    version: int
    """The model version that answered."""
    tokens: int | None = None
    """How many `text` has. What is past the budget is not read."""
    unknown_items: list[str] = []
    """Reviewed items that are not in the catalogue, and were left out."""


class Part(Answer):
    text: str
    chosen: bool
    """Whether it is in the profile."""


class TitledReview(Answer):
    item_id: str
    title: str
    rating: float | None
    liked: bool
    text: str


class MarkedReview(TitledReview):
    parts: list[Part]
    """The text, cut where the profile's pieces begin and end."""


class Piece(Answer):
    text: str
    item_id: str | None
    source: str


class Profile(Answer):
    text: str
    tokens: int
    pieces: list[Piece]
    reviews: list[MarkedReview]
    version: int
    unknown_items: list[str] = []


class ReadReviews(Answer):
    reviews: list[TitledReview]
    read: int
    """The reviews in the file."""
    matched: int
    """How many of them are of items in the catalogue."""
    problems: list[str]
    """The first rows that could not be read."""


class Titles(Answer):
    items: list[Item]


class Users(Answer):
    users: list[str]


class Health(Answer):
    status: Literal["ok"] = "ok"
    version: int


class About(Answer):
    version: int
    trained: datetime
    users: int
    items: int
    method: str
    methods: list[str]
    budget: int
    """The most tokens that are read of a profile."""
    max_body_bytes: int = MAX_BODY_BYTES
    problem: str | None
    """Why a newly published model is not being served."""


class Refusal(Answer):
    detail: str
