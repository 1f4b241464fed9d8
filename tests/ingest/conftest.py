import gzip
import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from cup.errors import CupError
from cup.ingest.run import ingest
from cup.ingest.sources import Inputs, local_files
from cup.ingest.summary import IngestSummary
from cup.settings.ingest import IngestSettings

CATALOGUE = "item_id,title\na,Amber Road\nb,Brine\nc,Cinder Hill\n"


@dataclass
class Ingested:
    folder: Path
    summary: IngestSummary

    def __getattr__(self, table):
        return pl.read_parquet(self.folder / f"{table}.parquet")

    def column(self, name):
        return self.reviews[name].to_list()

    def bytes(self):
        return [(self.folder / f"{table}.parquet").read_bytes() for table in ("reviews", "items")]


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes text, bytes, or records as JSON Lines, to a file of that name in a new folder."""
    root, numbers = tmp_path_factory.mktemp("files"), itertools.count()

    def write(content, name="file", zipped=False):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        data = content.encode() if isinstance(content, str) else content
        path = root / str(next(numbers)) / name
        path.parent.mkdir()
        path.write_bytes(gzip.compress(data, 1) if zipped else data)
        return path

    return write


@pytest.fixture(scope="session")
def read(save):
    """Runs the stage on contents or paths, and checks that every row is accounted for."""

    def run(reviews, items=CATALOGUE, authors=None, genres=None, **settings):
        places = {}
        for role, given in {"reviews": reviews, "items": items, "authors": authors, "genres": genres}.items():
            if given is not None:
                several = (
                    given if isinstance(given, tuple) else [given if isinstance(given, Path) else save(given, role)]
                )
                places[role] = list(map(str, several))
        out = save("").with_name("out")
        out.mkdir()
        with local_files(Inputs(**places)) as files:
            done = Ingested(out, ingest(files, IngestSettings(**settings), out))
        counts = done.summary.reviews, done.summary.items
        assert [count.kept for count in counts] == [done.reviews.height, done.items.height]
        assert sum(count.rejected for count in counts) == done.rejected.height
        assert all(count.superseded >= 0 and count.filtered >= 0 for count in counts)
        return done

    return run


@pytest.fixture(scope="session")
def refusal(read):
    """The message with which the stage refuses."""

    def run(*files, **settings):
        with pytest.raises(CupError) as caught:
            read(*files, **settings)
        return str(caught.value)

    return run


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Small files then cross every boundary that large ones do."""
    monkeypatch.setattr("cup.ingest.streams.FIRST_BLOCK", 200)
    monkeypatch.setattr("cup.ingest.streams.PIECE", 100)
    monkeypatch.setattr("cup.ingest.streams.BLOCK", 1500)
    monkeypatch.setattr("cup.ingest.spill.RUN_BYTES", 4000)
    monkeypatch.setattr("cup.ingest.spill.RUN_GROUP_ROWS", 8)
