"""The small files that are given when recommending."""

import polars as pl
import pytest

from cup.errors import CupError
from cup.ingest.id_list import read_id_list
from cup.ingest.readers_files import read_items, read_reader_reviews
from cup.settings.ingest import IngestSettings
from cup.tables import ITEMS, REVIEWS

DEFAULTS = IngestSettings()
CATALOGUE = """id,title,author,isbn
a,The Salt Ledger,Ann One,978-0-14-044913-6
b,Glass Orchard: A Novel,"Two, Bö",
c,Home,Cy Three,
d,Home,Di Four,
014044913X,Fjord Nine,,
11,Unrelated,Ed Five,
"""
LIBRARY = '''Book Id,Title,Author,ISBN,ISBN13,My Rating,Date Read,Date Added,Exclusive Shelf,My Review,Private Notes
1,Another Name,A. One,"=""0140449132""","=""""",5,2024/03/31,2024/01/20,read,Tides.<br/>Café.,secret
2,"Glass Orchard (Ships, #1)",Bo J. Two,"=""""","=""""",1,,2024/02/14,read,,
3,Home,Di Four,"=""""","=""""",0,,2024/02/15,read,,
4,Home,Somebody Else,"=""""","=""""",5,,2024/02/15,read,,
5,Fjord 9,Fi Six,14044913X,,4,,2024/02/15,read,,
6,Home,Cy Three,"=""""","=""""",0,,2024/02/15,to-read,,
11,Not In The Shop,Gus Seven,"=""""","=""""",5,,2024/02/15,read,,
'''


@pytest.fixture(scope="module")
def items(save):
    return read_items(save(CATALOGUE), DEFAULTS)


SHOPS_OWN = IngestSettings(
    like_threshold=8, review_encoding="cp1252", review_quotes=False, time_format="%j", review_columns={"text": "Title"}
)


@pytest.mark.parametrize("settings", [DEFAULTS, SHOPS_OWN], ids=["defaults", "a shop's settings"])
def test_a_library_is_matched_by_isbn_or_else_title_and_author(save, items, settings):
    found = read_reader_reviews(save(LIBRARY), items, settings)
    assert found.reviews.select("item_id", "rating", "liked", "text").rows() == [
        ("014044913X", 4, True, ""),
        ("a", 5, True, "Tides.\nCafé."),
        ("b", 1, False, ""),
        ("d", None, False, ""),
    ]
    assert (found.read, found.matched, found.reviews.schema) == (6, 4, REVIEWS)


def test_one_readers_own_reviews(save, items):
    found = read_reader_reviews(save("Item;Stars\na;4,5\nb;2\nz;5\nc;good\n", "mine.csv"), items, DEFAULTS)
    assert found.reviews.select("item_id", "liked").rows() == [("a", True), ("b", False)]
    assert (found.read, found.matched, found.problems) == (4, 2, ["mine.csv line 5: unreadable rating 'good'"])
    with pytest.raises(CupError, match="2 different users"):
        read_reader_reviews(pl.DataFrame({"user_id": ["u", "v"], "item_id": "a"}), items, DEFAULTS)


@pytest.mark.parametrize(
    ("ratings", "usual", "liked"),
    [
        ([1, 1], "thumbs", [True, True]),
        ([0, 0], "thumbs", [False, False]),
        ([1, 0], "stars", [False, False]),
        ([5, 2], "thumbs", [True, False]),
        ([5, 2], "none", [True, False]),
        ([None, None], "stars", [True, True]),
    ],
)
def test_the_shops_scale_settles_what_few_ratings_cannot(items, ratings, usual, liked):
    reviews = pl.DataFrame({"item_id": ["a", "b"], "rating": ratings})
    assert read_reader_reviews(reviews, items, DEFAULTS, usual).reviews["liked"].to_list() == liked


def test_new_items_are_read_as_the_stage_reads_them(read, save, items):
    assert items.equals(read("user,item\nu,a\n", CATALOGUE).items)
    frame = pl.DataFrame({"item_id": [7], "name": "A &amp; B", "genres": [["x"]]})
    renamed = read_items(frame, IngestSettings(item_columns={"item_id": "code"}))
    assert (renamed.row(0)[:3], renamed.schema) == (("7", "A & B", ["x"]), ITEMS)
    with pytest.raises(CupError, match="line 3: no item id"):
        read_items(save("id,title\na,A\n,B\n"), DEFAULTS)


@pytest.mark.parametrize(
    "content",
    [
        "007\nWar, Peace\n",
        "\ufeff 007 \r\n\r\nWar, Peace\r\n007",
        "007\nWar, Peace".encode("utf-16"),
        'item_id\n"007"\n"War, Peace"\n',
        'title,Item ID\nA,007\nB,"War, Peace"\n',
        '["007", "War, Peace"]',
        [{"item_id": "007"}, {"item_id": "War, Peace"}],
    ],
)
def test_id_lists(save, content):
    assert read_id_list(save(content)) == ["007", "War, Peace"]


def test_an_id_list_may_be_empty_or_hold_any_word(save):
    assert read_id_list(save("\n")) == []
    assert read_id_list(save("Dune\nGame\nEmma\n")) == ["Dune", "Game", "Emma"]
