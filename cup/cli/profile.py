import textwrap
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cup.cli.options import Json, LakeOption
from cup.cli.output import say, say_json

if TYPE_CHECKING:
    from cup.serving.persons import Profile


def profile(user: Annotated[str, Option(metavar="ID")], as_json: Json = False, lake: LakeOption = None) -> None:
    """Show a user's profile, and the reviews it was drawn from."""
    from cup.serving.recommender import Recommender

    found = Recommender.open(lake).profile(user)
    if as_json:
        say_json(vars(found) | {"pieces": found.pieces.to_dicts(), "reviews": found.reviews.to_dicts()})
        return
    say_profile(found)
    for review in found.reviews.iter_rows(named=True):
        rating = "unrated" if review["rating"] is None else f"rated {review['rating']:g}"
        used = len(found.pieces.filter(item_id=review["item_id"]))
        say(f"\n{review['title']} ({review['item_id']}), {rating}; pieces in the profile: {used}")
        say(_indented(review["text"]))


def say_profile(found: "Profile") -> None:
    say(f"Profile of {found.user_id} ({found.tokens} tokens):")
    say(_indented(found.text or "(empty: this user has no likes)"))


def _indented(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ")
