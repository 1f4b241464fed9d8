"""The groups of users and items that metrics are reported for."""

import polars as pl

SPORADIC_SHARE, REGULAR_SHARE = 0.5, 0.3


def slices_of(likes: pl.DataFrame, training: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The held-out likes in each slice. Users with equally many training likes are in the same one."""
    liked = training.filter("liked")
    users = liked.group_by("user_id").len("likes").join(likes, on="user_id", how="semi")
    count = pl.col("likes")
    sporadic, regular = (count.quantile(q, "lower") for q in (SPORADIC_SHARE, SPORADIC_SHARE + REGULAR_SHARE))
    groups = {
        "sporadic": count <= sporadic,
        "regular": count.is_between(sporadic, regular, "right"),
        "heavy": count > regular,
    }
    return {
        "all": likes,
        **{name: likes.join(users.filter(rule), on="user_id", how="semi") for name, rule in groups.items()},
        "seen": likes.join(liked, on="item_id", how="semi"),
        "unseen": likes.join(liked, on="item_id", how="anti"),
    }
