"""Turns each request into calls of the Recommender, and their results into answers."""

import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from cup.errors import CupError
from cup.ingest.formats import PARQUET, ZIP
from cup.ingest.readers_files import ReaderReviews
from cup.ingest.streams import GZIP
from cup.serving.persons import Profile
from cup.web import messages
from cup.web.highlights import marked_parts
from cup.web.live import Model

PROBLEMS_SHOWN = 20


def known_user_list(ask: messages.KnownUserList, model: Model) -> messages.Recommendations:
    return _listed(model.recommender.recommend(ask.user, **ask.options()), model)


def anyone_list(ask: messages.AnyoneList, model: Model) -> messages.Recommendations:
    recommender = model.recommender
    if ask.user is not None and ask.text is None:
        return _listed(recommender.recommend(ask.user, **ask.options()), model)
    given = _read(ask.reviews, model) if ask.reviews else None
    reviews = given if ask.user is None else recommender.profile(ask.user).reviews
    answer = _listed(recommender.recommend_new(ask.text, reviews, **ask.options()), model)
    answer.tokens = None if ask.text is None else len(recommender.bundle.tokenizer.encode(ask.text))
    answer.unknown_items = _unknown(ask.reviews or [], model)
    return answer


def known_user_profile(ask: messages.KnownUserProfile, model: Model) -> messages.Profile:
    return _marked(model.recommender.profile(ask.user, ask.method), model)


def newcomer_profile(ask: messages.NewcomerProfile, model: Model) -> messages.Profile:
    answer = _marked(model.recommender.profile_of(_read(ask.reviews, model), ask.method), model)
    answer.unknown_items = _unknown(ask.reviews, model)
    return answer


def read_file(content: bytes, model: Model) -> messages.ReadReviews:
    # What these unpack to would not be bound by the limit on a request's body.
    if content.startswith((GZIP, ZIP, PARQUET)):
        raise CupError("The file is compressed or a workbook. Save it as CSV or JSON Lines.")
    with tempfile.TemporaryDirectory(prefix="cup-upload-") as folder:
        (path := Path(folder, "The file")).write_bytes(content)
        found = model.recommender.read_reviews(path)
    reviews = found.reviews
    if len(reviews) > messages.MAX_REVIEWS:
        raise CupError(f"The file has {len(reviews):,} reviews of known items; the limit is {messages.MAX_REVIEWS:,}.")
    rows = reviews.with_columns(pl.col("text").str.head(messages.MAX_TEXT)).to_dicts()
    titled = [model.directory.describe(row["item_id"]) | row for row in rows]
    return messages.ReadReviews.model_validate(
        vars(found) | {"reviews": titled, "problems": found.problems[:PROBLEMS_SHOWN]}
    )


def _read(reviews: list[messages.Review], model: Model) -> ReaderReviews:
    """As a file of them would be read, except that `liked` has the last word."""
    columns = {"item_id": pl.String, "rating": pl.Float32, "liked": pl.Boolean, "text": pl.String}
    given = pl.DataFrame([vars(review) for review in reviews], columns).unique(
        "item_id", keep="last", maintain_order=True
    )
    rated = pl.col("liked").is_null() & pl.col("rating").is_not_null()
    found = model.recommender.read_reviews(
        given.select(
            "item_id", "text", rating=pl.when(rated).then(pl.col("rating").cast(pl.String)).otherwise(pl.lit("yes"))
        )
    )
    if not found.matched:
        raise CupError(f"No review is of a known item. Ids look like {model.recommender.items['item_id'][0]!r}.")
    return replace(found, reviews=found.reviews.update(given.select("item_id", "rating", "liked"), on="item_id"))


def _unknown(reviews: list[messages.Review], model: Model) -> list[str]:
    return [review.item_id for review in reviews if not model.directory.has(review.item_id)]


def _listed(lists: pl.DataFrame, model: Model) -> messages.Recommendations:
    items = [row | model.directory.describe(row["item_id"]) for row in lists.to_dicts()]
    return messages.Recommendations.model_validate({"items": items, "version": model.version.number})


def _marked(profile: Profile, model: Model) -> messages.Profile:
    quoted = dict(profile.pieces.filter(source="review").group_by("item_id").agg("text").rows())
    reviews = profile.reviews.to_dicts()
    for review in reviews:
        parts = marked_parts(review["text"], quoted.get(review["item_id"], []))
        review["parts"] = [{"text": text, "chosen": chosen} for text, chosen in parts]
    fields = {"pieces": profile.pieces.to_dicts(), "reviews": reviews, "version": model.version.number}
    return messages.Profile.model_validate(vars(profile) | fields)
