"""Arbitrary ids and text come through every format, and neither format nor row order leaves a trace."""

import csv
import io
import json
import random
import unicodedata
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

TRICKY = ['"', '""', "'", ",", ";", "\t", "|", "\n", "\\", "\\n", "007", "NA", "null", "1e5", "=1", " ", "{", "]", "😀"]
letters = st.characters(categories=["L", "N", "P", "S"], exclude_characters="<&")
words = st.lists(st.sampled_from(TRICKY) | st.text(letters, max_size=4), min_size=1, max_size=5).map("".join)
ids = words.map(str.strip).filter(bool)
# Text loses its markup, and lists may be written as text; both are tested apart.
texts = words.map(lambda text: unicodedata.normalize("NFC", f"A {text}".strip()))


@st.composite
def shops(draw):
    item_ids = draw(st.lists(ids, min_size=1, max_size=4, unique=True))
    pairs = draw(st.lists(st.tuples(ids, st.sampled_from(item_ids)), min_size=1, max_size=8, unique=True))
    items = [
        {"item_id": item, "title": draw(texts), "tags": draw(st.lists(texts, unique=True, max_size=2))}
        for item in sorted(item_ids)
    ]
    reviews = [
        {
            "user_id": user,
            "item_id": item,
            "rating": draw(st.sampled_from([2.0, 4.5, 5.0, None])),
            "text": draw(texts | st.just("")),
            "timestamp": datetime.fromtimestamp(draw(st.integers(10**8, 2**32)), UTC),
        }
        for user, item in sorted(pairs)
    ]
    return reviews, items


def cells(rows):
    def cell(value):
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value

    return [list(rows[0]), *[list(map(cell, row.values())) for row in rows]]


def delimited(**dialect):
    def write(rows):
        file = io.StringIO()
        csv.writer(file, **dialect).writerows(cells(rows))
        return file.getvalue()

    return write


def parquet(rows):
    pl.DataFrame(rows, infer_schema_length=None).write_parquet(file := io.BytesIO())
    return file.getvalue()


def xlsx(rows):
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, row, column, text, *_: sheet.write_string(row, column, text))
        for number, row in enumerate(cells(rows)):
            sheet.write_row(number, 0, row)
    return file.getvalue()


WRITERS = {
    "csv": delimited(),
    "csv, all quoted": delimited(delimiter=";", quoting=csv.QUOTE_ALL, lineterminator="\n"),
    "tsv in utf-16": lambda rows: delimited(delimiter="\t")(rows).encode("utf-16"),
    "json": lambda rows: json.dumps(rows, default=str, indent=1, ensure_ascii=False),
    "json lines": lambda rows: "\n".join(json.dumps(row, default=datetime.timestamp) for row in rows),
    "python literals": lambda rows: "\n".join(map(repr, json.loads(json.dumps(rows, default=str)))),
    "parquet": parquet,
    "xlsx": xlsx,
}


@settings(max_examples=12, phases=[Phase.generate])
@given(shops(), st.randoms(use_true_random=False), st.booleans())
def test_every_format_gives_the_same_bytes(read, save, shop, chance, zipped):
    results = []
    for name, write in WRITERS.items():
        done = read(*(save(write(chance.sample(rows, len(rows))), zipped=zipped) for rows in shop))
        assert done.reviews.drop("liked").to_dicts() == shop[0], name
        assert done.items.select("item_id", "title", "tags").to_dicts() == shop[1], name
        results.append(done.bytes())
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("form", ["csv", "json", "json lines"])
def test_spilling_to_disk_and_splitting_files_leave_no_trace(read, save, form, request):
    chance = random.Random(0)
    items = [{"item_id": f"i{n % 40}", "title": f"T{n}", "work_id": f"w{n % 40 // 2}"} for n in range(60)]
    reviews = [
        {
            "user_id": f"u{int(30 * chance.random() ** 3)}",
            "item_id": f"i{chance.randrange(42)}",
            "rating": chance.randint(0, 5),
            "text": chance.choice(["", "One\n\ntwo, é", 'A "b"', "Same size 1", "Same size 2"]),
            "timestamp": chance.choice([None, 1_600_000_000, 1_700_000_000]),
        }
        for _ in range(300)
    ]
    whole = read(parquet(reviews), parquet(items))
    works = {(row["user_id"], int(row["item_id"][1:]) // 2) for row in reviews}
    assert whole.reviews.height == sum(work < 20 for _, work in works)

    request.getfixturevalue("tiny_blocks")
    chance.shuffle(reviews)
    write = WRITERS[form]
    parts = read((save(write(reviews[:100])), save(write(reviews[100:]))), write(items[::-1]))
    assert (parts.bytes(), parts.summary.reviews) == (whole.bytes(), whole.summary.reviews)
