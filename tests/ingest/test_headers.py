import pytest


@pytest.fixture
def files(tmp_path):
    (tmp_path / "reviews.csv").write_text("Who,What,Opinion\nann,1,Lovely\n")
    (tmp_path / "items.csv").write_text("What,Name,Pitch\n1,Emma,A match is made\n")
    return ["--reviews", tmp_path / "reviews.csv", "--items", tmp_path / "items.csv", "--lake", tmp_path / "lake"]


@pytest.mark.parametrize("command", ["ingest", "up"])
def test_every_missing_column_is_named_at_once_and_before_anything_is_deployed(cli, files, command):
    reviews, items = cli(command, *files, ok=False, timeout=120).stderr.splitlines()[-2:]
    assert "review_columns.user_id=NAME --set ingest.review_columns.item_id=NAME" in reviews
    assert "item_columns.item_id=NAME" in items


def test_text_that_may_be_in_an_unused_column_is_pointed_out(cli, files):
    def summary(*names):
        return cli("ingest", *files, *(word for name in names for word in ("--set", f"ingest.{name}"))).stdout

    ids = "review_columns.user_id=Who", "review_columns.item_id=What", "item_columns.item_id=What"
    pointed_out = [line.split()[-1] for line in summary(*ids).splitlines() if " NO " in line]
    assert pointed_out == ["ingest.review_columns.text=NAME", "ingest.item_columns.description=NAME"]
    assert " NO " not in summary(*ids, "review_columns.text=Opinion", "item_columns.description=Pitch")
