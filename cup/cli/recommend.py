import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cup.cli.options import Json, LakeOption
from cup.cli.output import say, say_json, say_table
from cup.errors import CupError

log = logging.getLogger("cup")


def recommend(
    user: Annotated[list[str] | None, Option(metavar="ID", help="A known user. Repeatable.")] = None,
    all_users: Annotated[bool, Option("--all-users", help="Every known user.")] = False,
    text: Annotated[str | None, Option(help="A new user, in their own words. With --user, an edited profile.")] = None,
    reviews: Annotated[str | None, Option(metavar="FILE", help="A new user's reviews or Goodreads export.")] = None,
    k: Annotated[int, Option("-k", help="Items per list.")] = 10,
    like: Annotated[str | None, Option(metavar="ITEM", help="Rank the 100 items most like this one.")] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Rank the 100 best matches of a search.")] = None,
    only_items: Annotated[Path | None, Option(metavar="FILE", help="Choose among these ids, one a line.")] = None,
    exclude_items: Annotated[Path | None, Option(metavar="FILE", help="Leave out these ids, one a line.")] = None,
    add_items: Annotated[list[str] | None, Option(metavar="FILE", help="New items to offer too. Repeatable.")] = None,
    tag: Annotated[list[str] | None, Option(help="Only items with this tag. Repeatable.")] = None,
    exclude_tag: Annotated[list[str] | None, Option(help="No items with this tag. Repeatable.")] = None,
    per_author: Annotated[int | None, Option(metavar="N", help="At most N items by one author.")] = None,
    evidence: Annotated[bool, Option("--evidence", help="Show the sentences and likes behind each item.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a .parquet, .csv, .jsonl or .json file.")] = None,
    as_json: Json = False,
    lake: LakeOption = None,
) -> None:
    """Recommend items from the published model."""
    from cup.export import check_destination, write_table
    from cup.ingest.id_list import read_id_list
    from cup.serving.recommender import Recommender

    sources = sum([bool(user), all_users, reviews is not None])
    if sources > 1 or (not sources and text is None):
        raise CupError("Say for whom: give one of --user ID, --all-users, --text TEXT and --reviews FILE.")
    if text is not None and (all_users or len(user or ()) > 1):
        raise CupError("--text is one person's profile, so it goes with one --user at most.")
    if out:
        check_destination(out)
    options: dict[str, Any] = {
        "k": k,
        "like": like,
        "query": query,
        "evidence": evidence,
        "only_items": read_id_list(only_items) if only_items else None,
        "exclude_items": read_id_list(exclude_items) if exclude_items else (),
        "tags": tag or (),
        "exclude_tags": exclude_tag or (),
        "per_author": per_author,
    }
    recommender = Recommender.open(lake)
    if add_items:
        known, recommender = len(recommender.items), recommender.with_items(add_items)
        log.info(f"Added {len(recommender.items) - known:,} items that the model did not know.")
    if reviews is not None:
        own = recommender.read_reviews(reviews)
        log.info("\n".join([f"Matched {own.matched:,} of {own.read:,} reviews to the catalogue.", *own.problems[:5]]))
        lists = recommender.recommend_new(text, own, **options)
    elif text is not None:
        lists = recommender.recommend_new(text, recommender.profile(user[0]).reviews if user else None, **options)
    else:
        lists = recommender.recommend(user or None, **options)
    if out:
        write_table(lists, out)
        log.info(f"Wrote {len(lists):,} recommendations to {out}.")
    if as_json:
        say_json(lists.to_dicts())
    elif not out and evidence:
        _say_evidence(lists.to_dicts())
    elif not out:
        say_table(lists.columns, lists.rows())


def _say_evidence(rows: list[dict[str, Any]]) -> None:
    for row in rows:
        say(f"{row['user_id']}  {row['rank']}. {row['title']} ({row['item_id']})  {row['score']:.3f}")
        for clue in row["evidence"]:
            what = f'"{clue["text"]}"' if clue["kind"] == "sentence" else f"liked {clue['text']}"
            say(f"    {clue['effect']:+.3f}  {' '.join(what.split())}")
