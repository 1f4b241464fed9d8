import gzip
import math

import polars as pl
import pytest

from cup.errors import CupError
from cup.profiles import google_books
from cup.profiles.google_books import write_idf_table

TOTALS = " \t1990,900,90,400\t2000,900,90,600\t"
COUNTS = {
    "the": [(1990, 400), (2000, 600)],
    "The": [(2000, 500)],
    "dragon": [(1990, 40), (2000, 60)],
    "dragon_NOUN": [(2000, 60)],
    "bread": [(2000, 10)],
    "dragon bread": [(2000, 1)],
    "1845": [(1990, 50)],
}
FORMATS = {
    2012: "".join(f"{ngram}\t{year}\t999\t{books}\n" for ngram, years in COUNTS.items() for year, books in years),
    2020: "".join(
        ngram + "".join(f"\t{y},999,{books}" for y, books in years) + "\n" for ngram, years in COUNTS.items()
    ),
}


@pytest.fixture
def table(tmp_path):
    def write(content, totals=TOTALS, min_volumes=1, **options):
        (tmp_path / "ngrams").write_bytes(content)
        (tmp_path / "totals").write_text(totals)
        out = tmp_path / "idf.parquet"
        write_idf_table([tmp_path / "ngrams"], tmp_path / "totals", out, min_volumes=min_volumes, **options)
        return dict(pl.read_parquet(out).rows())

    return write


@pytest.mark.parametrize("edition", FORMATS)
@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: gzip.compress(text.encode()), lambda t: t.replace("\n", "\r\n").encode("utf-8-sig")],
)
def test_idf_is_the_log_of_all_books_over_those_with_the_term(table, monkeypatch, edition, saved):
    monkeypatch.setattr(google_books, "BLOCK_CHARACTERS", 40)
    assert table(saved(FORMATS[edition])) == pytest.approx({"the": 0, "dragon": 1, "bread": 2, "dragon bread": 3})


def test_early_years_and_rare_terms_can_be_left_out(table):
    found = table(FORMATS[2020].encode(), since=2000, min_volumes=10)
    assert found == pytest.approx({"the": 0, "dragon": 1, "bread": math.log10(60)})


@pytest.mark.parametrize(
    ("content", "totals", "cause"),
    [
        (b"the\t1990\t9\t4\nword,count\n", TOTALS, "line 2"),
        (gzip.compress(FORMATS[2012].encode())[:-20], TOTALS, "cut short"),
        (b"", TOTALS, "No word"),
        (FORMATS[2012].encode(), FORMATS[2012], "not a corpus's totals"),
        (FORMATS[2012].encode(), "1990,9,9,4", "same corpus"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(table, tmp_path, content, totals, cause):
    with pytest.raises(CupError, match=cause):
        table(content, totals)
    assert {path.name for path in tmp_path.iterdir()} == {"ngrams", "totals"}


def test_the_commands_table_decides_profiles(cli, profile, tmp_path):
    (tmp_path / "1-00000.gz").write_bytes(gzip.compress(FORMATS[2020].encode()))
    (tmp_path / "totalcounts").write_text(TOTALS)
    out = tmp_path / "made" / "idf.parquet"
    done = cli("idf", tmp_path, "--totals", tmp_path / "totalcounts", "--out", out, "--min-volumes", 1)
    assert "4 terms" in done.stdout
    assert profile("Bread. Dragon.") == ["Dragon.", "Bread."]
    assert profile("Dragon. Bread.", idf_table=str(out)) == ["Bread.", "Dragon."]
    pairs = profile("Bread dragon. Dragon bread.", idf_table=str(out), method="weighted-phrases", ngram=2)
    assert pairs == ["dragon bread", "bread dragon"]


def test_a_file_that_is_no_table_is_refused(profile, tmp_path):
    (tmp_path / "words.txt").write_text("dragon")
    for name, cause in [("words.txt", "not an idf table"), ("absent", "there is no file")]:
        with pytest.raises(CupError, match=cause):
            profile("Dragons.", idf_table=str(tmp_path / name))
