"""What the stage keeps, and what it leaves in the lake and on the screen."""

import csv
import itertools
from datetime import UTC, datetime

import polars as pl
import pytest

from cup.cli.output import say, say_json, say_table
from cup.errors import CupError
from cup.export import write_table

ITEMS = "item_id,title\na,A\nb,B\nc,C\n"


def test_the_latest_review_stands_and_content_settles_ties(read):
    rows = ["u,a,2,Longest but oldest,2020-01-01", "u,a,4,Tie b,2021-01-01", "u,a,4,Tie a,2021-01-01"]
    for order in itertools.permutations(rows):
        done = read("\n".join(["user,item,rating,text,date", *order]))
        assert (done.column("text"), done.summary.reviews.superseded) == (["Tie b"], 2)


def test_ids_that_do_not_join_are_shown_from_both_files(refusal):
    message = refusal("user,item\nu,140449132\nv,140449132\nw,b\n", "id,title\n0140449132,A\nb,B\n")
    assert all(part in message for part in ("2 of 3", "'140449132'", "'0140449132'"))


def test_items_need_some_text(refusal):
    assert "ingest.item_columns.title" in refusal("user,item\nu,a\n", "id,price\na,3\n")


def test_selecting_users(read, refusal):
    reviews = "user,item,rating,text\nfan,a,5,Yes\nfan,b,5,Yes\nwriter,a,5,A very long text\ncritic,c,1,Not for me\n"
    done = read(reviews, min_likes=2)
    assert (set(done.column("user_id")), done.summary.reviews.filtered, done.items.height) == ({"fan"}, 2, 3)
    done = read(reviews, text_rich_users=1)
    assert (done.column("user_id"), done.items["item_id"].to_list()) == (["writer"], ["a"])
    assert "ingest.min_likes" in refusal(reviews, min_likes=3)


def test_a_sample_is_seeded_and_a_larger_one_contains_it(read):
    def sample(size, seed):
        reviews = [{"user": user, "item": item} for user in range(50) for item in "ab"]
        return read(reviews, sample_users=size, sample_seed=seed).column("user_id")

    assert len(sample(5, 0)) == 10
    assert set(sample(5, 1)) != set(sample(5, 0)) < set(sample(9, 0))


def test_a_failed_ingest_leaves_the_lake_as_it_was(cli, save, tmp_path):
    def lake():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def ingest(reviews, **options):
        return cli("ingest", "--reviews", save(reviews), "--items", save(ITEMS), "--lake", tmp_path, **options)

    said = ingest("user,item,\x1b[2J[bold]x\nu,a,\nu,a,\nv,b,\nw,\x1b]0;z\x07,\n").stdout
    assert "4 read = 2 kept + 1 superseded + 0 filtered out + 1 rejected" in said
    assert ("\x1b" in said, "[bold]x" in said, "line 5" in said) == (False, True, True)

    before = lake()
    assert "\x1b" not in ingest("user,item\nu,\x1b[2J\n", ok=False).stderr
    assert lake() == before


def test_printed_text_cannot_steer_the_terminal(capsys):
    text = "[red]a\x1b[2J\x9b2J\r\x08\u202eb"
    say(text)
    say_table(["title"], [[text + "\nrow"]])
    say_json([text])
    printed = capsys.readouterr().out
    assert printed.replace("\n", "").isprintable()
    assert (printed.count("[red]a"), printed.count("\n")) == (3, 6)


FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "＝1", "a;=1+1;", "a\n-2+cmd|'x'!A0"]


def test_csv_cannot_run_as_a_formula(tmp_path):
    harmless = ["Plain; a = b", "Pros:\n- short (very) ;-)"]
    table = pl.DataFrame({"text": FORMULAS + harmless, "score": -1.5})
    write_table(table.with_columns(kind=pl.col("text").cast(pl.Categorical)), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    inert = ["'" + text for text in FORMULAS[:-2]] + ["a;'=1+1;", "a\n'-2+cmd|'x'!A0"]
    assert rows == [[text, "-1.5", text] for text in inert + harmless]


def test_parquet_and_json_lines_stay_exact(tmp_path):
    table = pl.DataFrame({"text": FORMULAS, "tags": [["=x"]] * len(FORMULAS)})
    for name, read in {"out.parquet": pl.read_parquet, "out.jsonl": pl.read_ndjson}.items():
        write_table(table, tmp_path / name)
        assert read(tmp_path / name).equals(table)
    with pytest.raises(CupError, match=r"\.parquet, \.csv"):
        write_table(table, tmp_path / "out.xls")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".json", ".parquet"])
def test_exported_tables_can_be_read_again(read, tmp_path, suffix):
    time = datetime(2024, 3, 2, 1, 2, 3, 456, UTC).isoformat()
    reviews = [
        {"user": "007", "item": "a", "rating": 4.5, "text": 'A "b"\nc', "time": time},
        {"user": "v", "item": "a"},
    ]
    done = read(reviews, [{"id": "a", "title": "T", "tags": ["x, y", "z"], "author": "Ann", "isbn": "0-14-044913-2"}])
    paths = [tmp_path / f"{name}{suffix}" for name in ("reviews", "items")]
    for path in paths:
        write_table(getattr(done, path.stem), path)
    assert read(*paths).bytes() == done.bytes()
