"""Settings of the stages that lead to a trained model."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from cup.settings.section import Section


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
    method: Literal["uniform", "weighted"] = "uniform"
    """A `weighted` sample is partly positive, by its mean relatedness to the user's likes."""
    pool: PositiveInt = 200
    """Items drawn for each user, from which every epoch draws afresh."""
    seed: NonNegativeInt = 0
    """Seeds the pools."""


class EncodeSettings(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A BERT, RoBERTa, XLM-RoBERTa, DistilBERT or MPNet model: a name on the Hugging Face hub, or a folder."""
    item_tokens: int = Field(128, ge=8, le=512)
    """The most tokens of an item's text."""


class TrainSettings(Section):
    pooling: Literal["mean-query", "first-token", "mean"] = "mean-query"
    """How the top layer makes one vector: its output for the mean state or for the first token, or, far
    slower, the mean of its outputs at all positions."""
    frozen: bool = False
    """Keep the top layer's pretrained weights."""
    chunk_pooling: Literal["max", "mean"] = "max"
    """How a user's chunks are combined after the head."""
    dimensions: PositiveInt = 200
    """The width of each head."""
    learning_rate: PositiveFloat | None = None
    """Adam's step size. Unset: 4e-4, or 4e-5 with weighted negatives."""
    batch_size: PositiveInt = 256
    """Likes per step."""
    negatives_per_like: PositiveInt = 4
    """Samples drawn from the user's pool for each like."""
    epochs: PositiveInt = 100
    """The most passes over the training likes."""
    patience: PositiveInt = 10
    """Stop after this many epochs without a better validation NDCG@10."""
    refit_epochs: PositiveInt = 3
    """Passes over all likes, held-out ones too, before publishing."""
    seed: NonNegativeInt = 0
    """Seeds the heads and the order of the batches."""
