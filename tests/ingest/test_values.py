"""Text, ratings, times and lists as people write them."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cup.ingest.lists import as_lists
from cup.ingest.text import clean_text

MARKUP = {
    "One.<br /><br />Two.": "One.\nTwo.",
    '<p>A <a href="x?a=1&b=2" rel=nofollow>link</a> and <B>bold</B></p>': "A link and bold",
    "Tom &amp;amp; Jo&#39;s &lt;3&nbsp;AT&T &copy=1": "Tom & Jo's <3 AT&T &copy=1",
    'Cut <span class="a-size-medium': "Cut",
    'Cut <span class="a-size-medium"': "Cut",
    "Cut <img src": "Cut",
    "A<script>if (a < b) go()</script><!-- note -->": "A",
    "He (view spoiler)[dies (hide spoiler)]": "He dies",
    "\x1b[31mRed\x1b[0m\x00\r\nline": "Red\nline",
}
PLAIN = ["If a < b and b > c", "<The Hobbit>", "<A Tale of Two Cities>", "a <b and c> d", "I <3 it", "x<y", "👩‍🔧 18 ℃"]


def test_markup_goes_and_text_stays():
    assert clean_text(pl.Series([*MARKUP, *PLAIN, None])).to_list() == [*MARKUP.values(), *PLAIN, ""]


@given(
    st.lists(st.lists(st.sampled_from([*MARKUP, *PLAIN, "<", ">", "&", " ", "é"]), max_size=4).map("".join), max_size=9)
)
def test_a_text_is_cleaned_the_same_whatever_its_neighbours(texts):
    alone = [clean_text(pl.Series([text]))[0] for text in texts]
    assert clean_text(pl.Series(texts, dtype=pl.String)).to_list() == alone


def test_a_headline_leads_the_text_unless_it_repeats_it(read):
    done = read("user,item,review_title,review\nu,a,Fine,Long read\nv,a,Long ...,Long read\nw,a,Only!,\n")
    assert done.column("text") == ["Fine. Long read", "Long read", "Only!"]


def column(name, cells):
    return [{"user_id": f"u{place:02}", "item_id": "a", name: cell} for place, cell in enumerate(cells)]


@pytest.mark.parametrize(
    ("cells", "ratings", "likes"),
    [
        ([5, 4, 3.5, 0, None], [5, 4, 3.5, None, None], 2),
        (["4,5", "4/5", "3 stars", "★★☆☆☆", "５", "n/a"], [4.5, 4, 3, 2, 5, None], 3),
        (["up", "Thumbs Down", "👍", True, ""], [5, 1, 5, 5, None], 3),
        ([1, 0], [5, 1], 1),
        ([1, -1, 0], [5, 1, None], 1),
        ([None, None], [None, None], 2),
    ],
)
def test_ratings(read, cells, ratings, likes):
    done = read(column("rating", cells))
    assert (done.column("rating"), sum(done.column("liked"))) == (ratings, likes)


def test_a_column_of_thumbs(read):
    assert read(column("recommended", [1, 1])).column("liked") == [True, True]


@pytest.mark.parametrize("cells", [[4, 9], ["4/10", "3/10"]])
def test_another_scale_needs_a_threshold(read, refusal, cells):
    assert "ingest.like_threshold" in refusal(column("rating", cells))
    assert read(column("rating", cells), like_threshold=8).column("liked") == [False, cells[1] == 9]


def times(done):
    return done.reviews["timestamp"].dt.to_string("%F %R").to_list()


def test_spellings_of_a_time(read):
    seconds = 1711893900
    cells = [seconds, seconds * 10**3, seconds * 10**6, seconds * 10**9, seconds + 0.5, "2024-03-31T14:05:00Z"]
    cells += ["2024-03-31 16:05:00+02:00", "2024/03/31 14:05", "31.03.2024 14:05", "March 31, 2024 2:05 PM"]
    cells += ["Sun Mar 31 07:05:00 -0700 2024", "2024-03-31 14:05:00 UTC"]
    assert times(read(column("time", cells))) == ["2024-03-31 14:05"] * len(cells)
    assert times(read(column("date", [45382, 20240331, -1, "", "NaT"]))) == ["2024-03-31 00:00"] * 2 + [None] * 3


def test_the_whole_file_settles_the_order_of_day_and_month(read, refusal, tiny_blocks):
    cells = ["02/03/2024"] * 60
    assert times(read(column("date", [*cells, "31/03/2024"])))[0] == "2024-03-02 00:00"
    assert times(read(column("date", [*cells, "03/31/2024"])))[0] == "2024-02-03 00:00"
    assert all(part in refusal(column("date", cells)) for part in ("'02/03/2024'", "ingest.date_order"))
    assert "line 2" in refusal(column("date", ["31/03/2024", "03/31/2024"]))
    assert times(read(column("date", cells), date_order="day-first"))[0] == "2024-03-02 00:00"


def test_an_unreadable_time_names_its_setting(read, refusal):
    assert "ingest.time_format" in refusal(column("date", ["day 091 of 2024"]))
    assert times(read(column("date", ["day 091 of 2024"]), time_format="day %j of %Y")) == ["2024-03-31 00:00"]


def test_spellings_of_a_list():
    cells = ["x|y z", "x;y z", "x,y z", '["x", "y z"]', "['x', 'y z']", "['x' 'y z']", '[["x"], ["y z"]]', "{x,y z}"]
    cells += ['[{"id": 1, "name": "x"}, {"id": 2, "name": "y z"}]', "[{'name': 'x', 'id': 1}, {'name': 'y z'}]"]
    assert as_lists(pl.Series([*cells, None]), split=True).to_list() == [["x", "y z"]] * len(cells) + [[]]


def test_tags_after_many_items_without_any(read):
    items = [{"id": f"i{number}", "title": "T", "tags": []} for number in range(300)]
    done = read(column("rating", [5]), [*items, {"id": "a", "title": "[Rec]", "tags": ["x", "R &amp; B", "x", ""]}])
    assert done.items.select("title", "tags").row(0) == ("[Rec]", ["x", "R & B"])
