from pathlib import Path
from typing import Annotated

from typer import Option

from cup.cli.options import LakeOption
from cup.cli.output import say
from cup.errors import CupError


def report(
    out: Annotated[Path | None, Option(metavar="FILE", help="An .html file. Default: report.html in the lake.")] = None,
    readers: Annotated[int, Option(min=0, max=1000, help="Readers to show, with their ids and profiles.")] = 3,
    lake: LakeOption = None,
) -> None:
    """Describe the last run and the latest comparison in one HTML file."""
    from cup.lake.lake import Lake
    from cup.report.save import report_html, save_report
    from cup.report.subject import Subject

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise CupError(f"The report is a web page, so end the name {out.name!r} in .html.")
    if out and not out.absolute().parent.is_dir():
        raise CupError(f"There is no folder {out.parent} to write {out.name} into.")
    subject = Subject.of(Lake(lake, quick=True))
    if out:
        out.write_bytes(report_html(subject, readers))
    say(f"Report: {out or save_report(subject, readers)}")
