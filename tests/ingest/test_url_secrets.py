import threading
import traceback
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import cup
from cup.errors import CupError
from cup.ingest.sources import Inputs, local_files

SECRET = "hunter2"


@pytest.mark.parametrize("url", [f"http://bob:{SECRET}@127.0.0.1/r.csv", f"http://127.0.0.1/my r.csv?token={SECRET}"])
def test_a_malformed_url_is_refused_without_showing_its_secret(url):
    with pytest.raises(CupError, match="not valid") as raised, local_files(Inputs(reviews=[url], items=[url])):
        pass
    assert SECRET not in "".join(traceback.format_exception(raised.value))
    assert SECRET not in Inputs(reviews=[url], items=[url]).model_dump_json()


def test_a_signed_link_is_read_but_neither_the_lake_nor_prefect_keeps_its_key(prefect_server, shop, quick, tmp_path):
    from prefect import get_client

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=shop)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/reviews.parquet?signature={SECRET}"
        result = cup.run(url, shop / "items.parquet", lake=tmp_path, settings=quick, only="ingest")
        server.shutdown()
    assert result.built == ["ingest"]
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]
    with get_client(sync_client=True) as client:
        recorded = str([run.parameters for run in client.read_flow_runs(sort="START_TIME_DESC", limit=5)])
    assert "reviews.parquet?" in recorded
    assert SECRET not in recorded
    assert cup.run(lake=tmp_path, only="split").built == ["split"]
    with pytest.raises(CupError, match="Name the reviews and items again"):
        cup.run(lake=tmp_path)
