from pathlib import Path
from typing import Annotated

from typer import Option

from cup.cli.options import Json, LakeOption
from cup.cli.output import say_json, say_table
from cup.errors import CupError


def recommend(
    user: Annotated[list[str] | None, Option(metavar="ID", help="A known user. Repeatable.")] = None,
    all_users: Annotated[bool, Option("--all-users", help="Every known user.")] = False,
    k: Annotated[int, Option("-k", help="Items per list.")] = 10,
    like: Annotated[str | None, Option(metavar="ITEM", help="Rank the 100 items most like this one.")] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Rank the 100 best matches of a search.")] = None,
    only_items: Annotated[Path | None, Option(metavar="FILE", help="Choose among these ids, one a line.")] = None,
    exclude_items: Annotated[Path | None, Option(metavar="FILE", help="Leave out these ids, one a line.")] = None,
    tag: Annotated[list[str] | None, Option(help="Only items with this tag. Repeatable.")] = None,
    exclude_tag: Annotated[list[str] | None, Option(help="No items with this tag. Repeatable.")] = None,
    per_author: Annotated[int | None, Option(metavar="N", help="At most N items by one author.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a .parquet, .csv, .jsonl or .json file.")] = None,
    as_json: Json = False,
    lake: LakeOption = None,
) -> None:
    """Recommend items from the published model."""
    from cup.export import check_destination, write_table
    from cup.ingest.id_list import read_id_list
    from cup.serving.recommender import Recommender

    if bool(user) == all_users:
        raise CupError("Say for whom: give one of --user ID and --all-users.")
    if out:
        check_destination(out)
    lists = Recommender.open(lake).recommend(
        user or None,
        k,
        like=like,
        query=query,
        only_items=read_id_list(only_items) if only_items else None,
        exclude_items=read_id_list(exclude_items) if exclude_items else (),
        tags=tag or (),
        exclude_tags=exclude_tag or (),
        per_author=per_author,
    )
    if out:
        write_table(lists, out)
    if as_json:
        say_json(lists.to_dicts())
    elif not out:
        say_table(lists.columns, lists.rows())
