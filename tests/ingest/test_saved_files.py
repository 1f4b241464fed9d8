"""A file as people save it gives the result of a clean one, or a message that names the cause."""

import gzip
import io
import json
import random
import zipfile
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter

CLEAN = 'user_id,item_id,rating,text\n007,a,4.5,"Très bon; a café, at last"\nNA,b,2,None\n'
RECORDS = [
    {"user_id": "007", "item_id": "a", "rating": 4.5, "text": "Très bon; a café, at last"},
    {"user_id": "NA", "item_id": "b", "rating": 2, "text": "None"},
]
HEADER = "user_id,item_id,rating,text\n"
SOUND = [{"user_id": f"u{number}", "item_id": "a"} for number in range(3)]
LINES = "".join(json.dumps(record) + "\n" for record in SOUND)


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return file.getvalue()


SAVED = {
    "windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "utf-16": "user_id\titem_id\trating\ttext\n007\ta\t4.5\tTrès bon; a café, at last\nNA\tb\t2\tNone\n".encode(
        "utf-16"
    ),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "semicolons": 'Reviews, March;;;\n;;;\nUser ID;ITEM-ID;Stars;Review\n007;a;4,5;"Très bon; a café, at last"\n;;;\n'
    "NA;b;2;None\n\n",
    "separator hint": "sep=,\n" + CLEAN,
    "padded": ' user_id , item_id,rating , text \n 007 , a , 4.5 , "Très bon; a café, at last" \nNA , b , 2 , None \n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "pandas index": pl.DataFrame(RECORDS).to_pandas().to_csv(),
    "gzip": gzip.compress(CLEAN.encode()),
    "two gzip members": gzip.compress(CLEAN[:40].encode()) + gzip.compress(CLEAN[40:].encode()),
    "json lines": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "python literals": "\n".join(map(repr, RECORDS)),
    "array": json.dumps(RECORDS, indent=2),
    "objects in a row": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"count": 2, "data": RECORDS}),
    "pandas json": pl.DataFrame(RECORDS).to_pandas().to_json(),
    "workbook": workbook(
        notes=[["Read me"]], data=[["Reviews"], [], list(RECORDS[0]), *[list(row.values()) for row in RECORDS]]
    ),
    "a sheet a month": workbook(**{f"m{n}": [list(row), list(row.values())] for n, row in enumerate(RECORDS)}),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_saved_file_reads_like_the_clean_one(read, content):
    done = read(content)
    assert done.reviews.select(list(RECORDS[0])).to_dicts() == RECORDS
    assert done.summary.reviews.read == 2


def test_an_encoding_is_asked_for_and_applies_to_its_own_files_only(read, refusal):
    reviews = CLEAN.encode("cp1252")
    assert all(part in refusal(reviews) for part in ("line 2", "ingest.review_encoding=cp1252"))
    done = read(reviews, "item_id,title\na,Café\nb,B\n", review_encoding="cp1252")
    assert (done.column("text")[0], done.items["title"][0]) == (RECORDS[0]["text"], "Café")
    assert "ingest.item_encoding" in refusal(CLEAN, "item_id,title\na,Café\n".encode("cp1252"))


def test_stray_quotes_merge_no_rows(read):
    texts = ['Fits a 9" shelf', "Plain", 'A 12" poster', '"Great" she said']
    assert read(HEADER + "".join(f"u{n},a,5,{text}\n" for n, text in enumerate(texts))).column("text") == texts


def test_quotes_escaped_by_backslashes(read):
    assert read(HEADER + 'u,a,5,"Said \\"no\\", twice"\n').column("text") == ['Said "no", twice']


@pytest.mark.parametrize("later", ["Seeds.", '"Seeds, then snow."', 'A 12" map'])
def test_an_unclosed_quote_swallows_nothing(read, refusal, later):
    content = HEADER + f'u,a,5,Tides.\nv,a,4,"A fine map\nw,b,4,{later}\nx,b,4,Snow.\n'
    assert all(part in refusal(content) for part in ("reviews line 3", "quote", "ingest.review_quotes=false"))


def test_quoting_can_be_turned_off_for_reviews_alone(read):
    done = read(
        'user_id\titem_id\ttext\nu\ta\t"Open\nv\ta\tShut"\n', 'item_id,title\n"a","A, b"\n', review_quotes=False
    )
    assert (done.column("text"), done.items["title"][0]) == (['"Open', 'Shut"'], "A, b")


def test_another_separator_and_other_names_are_settings(read, refusal):
    content = "who~what\nu~a\n"
    assert "ingest.review_columns.user_id" in refusal(content)
    assert read(content, separator="~", review_columns={"user_id": "Who", "item_id": "what"}).column("user_id") == ["u"]
    assert "'nope'" in refusal(CLEAN, review_columns={"text": "nope"})


def test_a_column_named_twice_is_refused(refusal):
    assert "2 columns called" in refusal("user_id,item_id,rating,Rating\nu,a,1,5\n")


def test_broken_rows_are_listed_by_their_line_in_the_file(read, tiny_blocks):
    sound = "".join(f'u{n},a,5,"two\nlines"\n' for n in range(100))
    done = read("Title\n" + HEADER + sound + "v,a,5,one,too many\nw,a\n\n,a,5,x\nx,z,5,x\ny,a,good,x\nTotal,,505,\n")
    assert done.rejected.select("line", "reason").rows() == [
        (203, "the row has 5 cells where the header has 4"),
        (204, "the row has 2 cells where the header has 4"),
        (206, "no user id"),
        (207, "unknown item 'z'"),
        (208, "unreadable rating 'good'"),
        (209, "no item id"),
    ]
    assert set(done.column("text")) == {"two\nlines"}


def test_a_late_field_is_read_and_a_broken_line_is_listed(read, tiny_blocks):
    early = "".join(json.dumps({"user_id": f"u{n}", "item_id": "a", "rating": 5}) + "\n" for n in range(150))
    done = read(
        early + '{"user_id": "x", "Review": \n{"user_id": "z", "item_id": "a", "rating": 4.5, "Review": "Late"}\n'
    )
    assert done.reviews.select("rating", "text").row(-1) == (4.5, "Late")
    assert done.rejected["line"].to_list() == [151]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("null", "not a JSON object"),
        ('{"user_id": "x", "item_id": "a"}{"user_id": "y", "item_id": "a"}', "not valid JSON"),
        ('{"user_id": {"name": "x"}, "item_id": "a"}', "list or an object"),
        ('{"user_id": "7.65612E+16", "item_id": "a"}', "rounded"),
        ('{"user_id": "x", "item_id": "a", "z": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deeply"),
    ],
    ids=["null", "two records", "object id", "rounded id", "deep"],
)
def test_an_odd_line_is_rejected_alone(read, line, reason):
    done = read(LINES + line + "\n")
    assert (done.reviews.height, done.rejected["line"].to_list()) == (3, [4])
    assert reason in done.rejected["reason"][0]


def test_literals_are_never_evaluated(read, tmp_path):
    done = read(LINES + f"{{'user_id': open({str(tmp_path / 'made')!r}, 'w').name, 'item_id': 'a'}}\n")
    assert done.rejected.height == 1
    assert not (tmp_path / "made").exists()


def test_what_python_writes_as_json_is_read(read):
    done = read([{"user_id": 10**50 + 1, "item_id": "a", "rating": float("nan"), "text": "Cut \ud83d"}, SOUND[0]])
    assert done.reviews.select("user_id", "rating", "text").row(0) == (str(10**50 + 1), None, "Cut")


def test_a_workbooks_numbers_and_dates(read):
    rows = [["user", "item", "date"], [7, "a", datetime(2024, 3, 2)], [8, "b", ""], [76561197960287930, "a", ""]]
    done = read(workbook(data=rows))
    assert done.column("user_id") == ["7", "8"]
    assert str(done.column("timestamp")[0]) == "2024-03-02 00:00:00+00:00"
    assert (done.rejected["line"][0], "rounded" in done.rejected["reason"][0]) == (4, True)


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


WHOLE = {
    "gzip": gzip.compress(LINES.encode()),
    "json lines": LINES.encode(),
    "array": json.dumps(SOUND).encode(),
    "parquet": parquet(pl.DataFrame(SOUND)),
    "xlsx": SAVED["workbook"],
    "quoted cell": (HEADER + 'u,a,5,x\nv,a,5,"A long, long text"\n').encode(),
    "short row": (HEADER + "u,a,5,x\nv,a,5,Yes\n").encode(),
    "character": (HEADER + "u,a,5,x\nv,a,5,とてもいい\n").encode(),
}


@pytest.mark.parametrize("content", WHOLE.values(), ids=WHOLE)
def test_a_file_cut_short_fails(refusal, content):
    assert "cut short" in refusal(content[:-6])


def archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr("reviews.csv", CLEAN)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "only column names"),
        ("<!DOCTYPE html><p>Sign in</p>", "web page"),
        (archive(), "archive"),
        ("// exported\n" + json.dumps(SOUND, indent=1), "not valid JSON: line 1"),
    ],
    ids=["empty", "header", "page", "zip", "comment"],
)
def test_what_is_no_table_is_named(refusal, content, cause):
    assert cause in refusal(content)


def test_limits(refusal, save, monkeypatch):
    monkeypatch.setattr("cup.ingest.limits.MAX_ROW_BYTES", 2**20)
    monkeypatch.setattr("cup.ingest.limits.FREE_EXPANSION_BYTES", 2**24)
    assert "line 2: the row is longer than the limit" in refusal(HEADER + "u,a,5," + "x" * 2**21)
    assert "longer than the limit" in refusal(json.dumps([{**SOUND[0], "text": "x" * 2**24}], indent=1))
    assert "200 times" in refusal(save(gzip.compress(HEADER.encode() + b"\n" * 2**25)))
    text = random.Random(0).randbytes(15_000).hex()
    rows = [["user", "item", "text"], *[["u", "a", text]] * 1000]
    assert "200 times" in refusal(workbook(data=rows))
    assert "200 times" in refusal(parquet(pl.DataFrame(rows[1:], rows[0], orient="row")))
    assert "2,000 columns" in refusal("user_id,item_id," + ",".join(map(str, range(3000))) + "\n")


def test_one_far_cell_cannot_take_all_the_memory(refusal):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.add_worksheet().write(1_000_000, 16_000, "x")
    assert "limit" in refusal(file.getvalue())
