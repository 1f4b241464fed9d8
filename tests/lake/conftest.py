import pytest

from cup.lake.lake import Lake


@pytest.fixture(params=["disk", "s3"])
def store(request, tmp_path):
    """An empty lake on each back end."""
    return Lake(tmp_path / "lake" if request.param == "disk" else request.getfixturevalue("s3")())
