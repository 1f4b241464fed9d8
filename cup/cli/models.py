from typing import Annotated

from typer import Argument

from cup.cli.options import Json, LakeOption
from cup.cli.output import say, say_json, say_table


def models(as_json: Json = False, lake: LakeOption = None) -> None:
    """List the model versions, newest first, with their NDCG@10."""
    from cup.lake.lake import Lake
    from cup.lake.published import current_version, versions

    store = Lake(lake, quick=True)
    current = current_version(store)
    if current is None and not as_json:
        say(f"No model is published in {store.location}. Run `cup run --reviews FILE --items FILE`.")
        return
    listed = []
    for version in versions(store):
        state = "published" if current and version.number == current.number else "kept"
        about = version.publication.model_dump(include={"rows", "quality", "verdict"})
        whole = store.find(version.publication.model)
        listed.append({"version": version.number, "state": state if whole else "gone", "time": version.time, **about})
    if as_json:
        say_json(listed)
        return
    rows = [
        (
            row["version"],
            row["state"],
            f"{row['time']:%Y-%m-%d %H:%M}",
            row["quality"].get("cup"),
            row["quality"].get("popularity"),
            *(f"{row['rows'][what]:,}" for what in ("reviews", "items")),
        )
        for row in listed
    ]
    say_table(["version", "state", "made (UTC)", "ndcg@10", "popularity's", "reviews", "items"], rows)


def rollback(
    version: Annotated[int | None, Argument(help="Default: the one before the published version.")] = None,
    lake: LakeOption = None,
) -> None:
    """Publish an earlier model version again."""
    from cup.lake.lake import Lake
    from cup.lake.lease import running
    from cup.lake.published import roll_back
    from cup.serving.recommender import Recommender
    from cup.serving.stored_lists import STORED_LISTS, store_lists

    store = Lake(lake)
    with running(store.storage):
        say(f"Model version {roll_back(store, version).number} is published again.")
        if store.storage.stamp(STORED_LISTS):
            say(f"Its top 10 are in {store_lists(store, Recommender.open(store.location).recommend())}.")
