import traceback

import pytest

from cup.errors import CupError
from cup.ingest.sources import Inputs, local_files

SECRET = "hunter2"


@pytest.mark.parametrize("url", [f"http://bob:{SECRET}@127.0.0.1/r.csv", f"http://127.0.0.1/my r.csv?token={SECRET}"])
def test_a_malformed_url_is_refused_without_showing_its_secret(url):
    with pytest.raises(CupError, match="not valid") as raised, local_files(Inputs(reviews=[url], items=[url])):
        pass
    assert SECRET not in "".join(traceback.format_exception(raised.value))
