import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from cup.cli.metrics import say_metrics
from cup.cli.options import Changes, Config, Preset
from cup.cli.output import say, say_table
from cup.cli.profile import say_profile

READER = "reader-001"


def demo(
    config: Config = None,
    preset: Preset = None,
    changes: Changes = None,
    lake: Annotated[
        str | None, Option(metavar="DIR|URL", help="Default: a folder `demo` inside the usual lake.")
    ] = None,
) -> None:
    """Run the whole pipeline on a small synthetic bookshop."""
    from cup import api
    from cup.demo.generate import synthetic_bookshop
    from cup.lake.lake import Lake
    from cup.serving.recommender import Recommender
    from cup.settings.load import parse_assignments

    # A lake of its own, so that trying the demo never replaces a real published model.
    lake = lake or f"{Lake().location}/demo"
    reviews, items = synthetic_bookshop()
    settings = parse_assignments(changes or [])
    result = api.run(reviews, items, lake=lake, settings=settings, preset=preset, config=config)
    recommender = Recommender.open(lake)
    say(f"\nThis bookshop is synthetic: {len(items)} invented books and {len(reviews):,} generated reviews.")
    say("Its tastes are planted, so the figures show that the pipeline works, not how good it is.\n")
    say_profile(recommender.profile(READER))
    say(f"\nRecommended for {READER}:")
    lists = recommender.recommend(READER, 5).join(items.select("item_id", "tags"), on="item_id", maintain_order="left")
    say_table(["rank", "title", "tags"], [(r["rank"], r["title"], ", ".join(r["tags"])) for r in lists.to_dicts()])
    say()
    if (metrics := result.metrics) is not None:
        say_metrics(metrics)
    say(f"\nReport:          {result.report}")
    if not shutil.which("cup") and (activate := Path(sys.executable).with_name("activate")).exists():
        say(f"To go on:        source {shlex.quote(str(activate))}")
    say(f"Explore it:      cup serve --lake {shlex.quote(lake)}")
    say(f"Another reader:  cup recommend --user reader-002 --lake {shlex.quote(lake)}")
    say("Your own files:  cup run --reviews reviews.csv --items items.csv")
