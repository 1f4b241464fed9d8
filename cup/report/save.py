"""Keeps the lake's report up to date."""

from cup.lake.lake import Lake
from cup.lake.lease import running
from cup.pipeline.result import RunResult
from cup.report.subject import Subject
from cup.report.work import record_work

REPORT = "report.html"
READERS = 3


def report_html(subject: Subject, readers: int = READERS) -> bytes:
    # Imported here so that a run whose report is current loads neither matplotlib nor the model's vectors.
    from cup.report.render import render

    return render(subject, readers).encode()


def save_report(subject: Subject, readers: int = READERS) -> str:
    """Writes the report into the lake, and returns its path or URL."""
    subject.lake.storage.replace(REPORT, report_html(subject, readers))
    return _place(subject.lake)


def report_run(result: RunResult) -> str:
    """The place of the run's report, which is written only if the lake's does not already say the same."""
    lake = Lake(result.lake, quick=True)
    with running(lake.storage):
        record_work(lake, result)
        subject = Subject.of(lake)
        if subject.fingerprint.encode() in (lake.storage.read(REPORT) or b""):
            return _place(lake)
        return save_report(subject)


def _place(lake: Lake) -> str:
    return f"{lake.location}/{REPORT}"
