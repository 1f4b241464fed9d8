"""Settings of the stages that lead to a trained model."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from cup.settings.section import Section

Part = Literal[
    "profile",
    "history",
    "dislikes",
    "item-features",
    "review-words",
    "neighbours",
    "words",
    "author",
    "time",
    "popularity",
]


class RelatednessSettings(Section):
    factors: PositiveInt = 64
    """The length of an item's ALS vector."""
    regularization: PositiveFloat = 10.0
    """ALS's penalty on large vectors."""
    confidence: PositiveFloat = 10.0
    """How much more a like counts than an unobserved pair."""
    iterations: PositiveInt = 15
    """ALS sweeps."""
    seed: NonNegativeInt = 0
    """Seeds ALS's starting point."""


class NegativesSettings(Section):
    method: Literal["uniform", "weighted"] = "weighted"
    """A `weighted` sample is partly positive, by its mean relatedness to the user's likes."""
    pool: PositiveInt = 32
    """Items drawn for each user, from which every epoch draws afresh."""
    seed: NonNegativeInt = 0
    """Seeds the pools."""


class EncodeSettings(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A BERT, RoBERTa, XLM-RoBERTa, DistilBERT or MPNet model: a name on the Hugging Face hub, or a folder."""
    item_tokens: int = Field(128, ge=8, le=512)
    """The most tokens of an item's text."""


class TrainSettings(Section):
    model: Literal["cup", "paper"] = "cup"
    """The default model, or the paper's. The `paper` preset also sets the paper's sizes and schedule."""
    pooling: Literal["mean-query", "first-token", "mean"] = "mean-query"
    """How the top layer makes one vector: its output for the mean state or for the first token, or, far
    slower, the mean of its outputs at all positions."""
    frozen: bool = False
    """Keep the top layer's pretrained weights."""
    tuning_steps: PositiveInt = 20
    """The default model tunes the top layer for this many steps, and then trains the rest on its output."""
    chunk_pooling: Literal["max", "mean"] = "max"
    """How a user's chunks are combined after the head."""
    dimensions: PositiveInt = 128
    """The length of the towers' vectors."""
    learning_rate: PositiveFloat | None = None
    """Unset: 0.03 for the default model's Adagrad; for the paper's Adam 4e-4, or 4e-5 with weighted negatives."""
    batch_size: PositiveInt = 1024
    """Reviews per step; likes, for the paper's model."""
    negatives_per_like: PositiveInt = 1
    """Samples drawn from the user's pool for each of them."""
    epochs: PositiveInt = 12
    """The most passes over the training part."""
    patience: PositiveInt = 2
    """Stop after this many epochs without a better validation score."""
    refit_epochs: PositiveInt = 3
    """The paper's model's passes from a trained start: over all reviews before publishing, and in a warm run."""
    without: tuple[Part, ...] = ()
    """Parts of the default model to leave out, to see what they are worth."""
    new_item_boost: float = 0.7
    """Added to the score of items with no review, whose readers are all still to come. At 0 they stand level with
    a typical reviewed item, and each 0.7 doubles their odds."""
    seed: NonNegativeInt = 0
    """Seeds the heads and the order of the batches."""
