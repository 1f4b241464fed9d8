"""Writes a profiles artifact, taking unchanged users' profiles from the last ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import polars as pl

from cup.lake.lake import Attempt, Lake
from cup.lake.manifest import Artifact, Recipe
from cup.lake.text_cache import TextCache, cite
from cup.profiles.build import PROFILES
from cup.profiles.shards import Made, Shard, shards_of
from cup.profiles.workshop import RESTS_ON
from cup.settings.profiles import ProfileSettings

Build = Callable[[list[Shard]], Iterable[Made]]


def refresh_profiles(
    lake: Lake,
    recipe: Recipe,
    reviews: pl.DataFrame,
    items: pl.DataFrame,
    settings: ProfileSettings,
    build: Build,
    out: Attempt,
) -> None:
    """The result is the same as if `build` had been given every user."""
    digests = waiting = user_digests(reviews, items)
    parts = [Made(PROFILES.to_frame(), RESTS_ON.to_frame(), Counter(), set())]
    for earlier in _earlier(lake, recipe):
        same = waiting.join(lake.table(earlier, "digests"), on=["user_id", "digest"], how="semi")
        if len(same):
            profiles, rests_on = (_of(same, lake.table(earlier, name)) for name in ("profiles", "rests_on"))
            parts.append(Made(profiles, rests_on, Counter(), set()))
            waiting = waiting.join(same, on="user_id", how="anti")
    parts += build(shards_of(_of(waiting, reviews), items, settings))

    profiles = pl.concat(part.profiles for part in parts).sort("user_id", "chunk")
    rests_on = pl.concat(part.rests_on for part in parts).unique().sort(pl.all())
    unfinished = [user for part in parts for user in part.unfinished]
    out.write("profiles", profiles)
    out.write("digests", digests.filter(~pl.col("user_id").is_in(unfinished)))
    out.write("rests_on", rests_on)
    cite(_caches(lake, rests_on), out)
    out.details.update(tokens=profiles["tokens"].cast(pl.Int64).sum(), users_built=len(waiting), llm_tokens=0)
    out.details.update(sum((part.spent for part in parts), Counter()))


def user_digests(reviews: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """(user_id, digest) of all that a method may read. Another polars may hash otherwise, which costs one rebuild."""
    described = items.select("item_id", item=pl.struct("title", "tags", "description").hash())
    likes = reviews.select("user_id", "item_id", "liked", review=pl.struct("rating", "text", "timestamp").hash())
    row = pl.when("liked").then(pl.struct("item_id", "review", "item").hash()).otherwise(0)
    rows = likes.join(described, on="item_id", how="left").select("user_id", digest=row)
    return rows.group_by("user_id").agg(pl.col("digest").bitwise_xor()).sort("user_id")


def _earlier(lake: Lake, recipe: Recipe) -> Iterator[Artifact]:
    """Each step's latest profiles with the same settings. None if these very ones exist: the stage is being forced."""
    if not lake.find(recipe):
        like = [made for made in lake.manifests(recipe.stage) if _but_inputs(made.recipe) == _but_inputs(recipe)]
        yield from (made for made in {made.label: made for made in like}.values() if not lake.damage(made))


def _but_inputs(recipe: Recipe) -> str:
    return recipe.model_copy(update={"inputs": {}}).key


def _of(users: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    return table.filter(pl.col("user_id").is_in(users["user_id"].implode()))


def _caches(lake: Lake, rests_on: pl.DataFrame) -> Iterator[TextCache]:
    for stage, hashes in rests_on.group_by("cache", maintain_order=True).agg("hash").iter_rows():
        cache = TextCache.holding(lake, lake.manifests(stage)[0])
        cache.asked.update(hashes)
        yield cache
