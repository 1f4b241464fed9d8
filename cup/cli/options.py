"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

LakeOption = Annotated[
    str | None, Option("--lake", metavar="DIR|URL", help="The lake. Default: $CUP_LAKE, else ./data_lake.")
]
Reviews = Annotated[list[str] | None, Option(metavar="FILE", help="A file, folder or URL of reviews. Repeatable.")]
Items = Annotated[list[str] | None, Option(metavar="FILE", help="A file, folder or URL of items. Repeatable.")]
Authors = Annotated[list[str] | None, Option(metavar="FILE", help="The Goodreads Book Graph's authors file.")]
Genres = Annotated[list[str] | None, Option(metavar="FILE", help="The Goodreads Book Graph's genres file.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings, a table per stage.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="Start from a named bundle of settings, such as paper.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="SECTION.KEY=VALUE", help="One setting. Repeatable.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
