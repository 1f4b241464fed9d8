"""The public sets' layouts (with invented rows), and the places that files come from."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import polars as pl
import pytest

from cup.errors import CupError
from cup.ingest.frames import as_polars

REVIEWS = "user_id,item_id,rating\nu,a,5\nv,b,2\n"


def test_amazon_2014(read):
    reviews = [{"reviewerID": "R", "asin": "001", "overall": 4.0, "summary": "Good", "unixReviewTime": 1393545600}]
    items = "{'asin': '001', 'imUrl': 'x', 'categories': [['Music', 'Sheets'], ['Music', \"Kids' songs\"]]}\n"
    done = read(reviews, items)
    assert done.reviews.select("item_id", "rating", "text").row(0) == ("001", 4, "Good")
    assert done.items.select("title", "tags").row(0) == ("", ["Music", "Sheets", "Kids' songs"])


def test_amazon_2018(read):
    review = {"reviewerID": "R", "asin": "B1", "overall": 5.0, "unixReviewTime": 1393545600}
    item = {"asin": "B1", "main_cat": "Books", "title": '<span class="a-size', "category": ["Arts &amp; Crafts"]}
    item |= {"description": ["One \\ two", "", 'A "third"'], "brand": "Visit Amazon's Ann Lee Page"}
    done = read([review] * 150 + [review | {"reviewText": "Late"}], [item, item])
    assert (done.column("text"), done.summary.reviews.superseded, done.summary.items.superseded) == (["Late"], 150, 1)
    assert done.items.row(0)[1:5] == ("", ["Arts & Crafts"], 'One \\ two\nA "third"', "Ann Lee")


def test_amazon_2023(read):
    review = {"user_id": "R", "asin": "variant", "parent_asin": "B1", "title": "Note", "images": []}
    reviews = [
        review | {"rating": 0.0, "text": "Second.<br />Try.", "timestamp": 1620000000123},
        review | {"rating": 2.0, "text": "The first and longer try.", "timestamp": 1588687728923},
    ]
    item = {"parent_asin": "B1", "main_category": "Toys", "title": "Top", "features": ["Spins", "Hums"], "store": "Co"}
    done = read(reviews, [item | {"description": [], "categories": []}])
    assert done.reviews.select("item_id", "rating", "text").rows() == [("B1", None, "Note. Second.\nTry.")]
    assert done.column("timestamp")[0].timestamp() == 1620000000.123
    assert done.items.row(0)[1:5] == ("Top", ["Toys"], "Spins\nHums", "Co")


def test_amazon_books_from_kaggle(read):
    reviews = "Id,Title,User_id,profileName,review/score,review/time,review/summary,review/text\n"
    reviews += "01,Low Tide,R,Someone,5.0,-1,Salt,Fine.\n01,Low Tide,,,5.0,940636800,Anon,Unsigned.\n"
    items = "Title,description,authors,previewLink,infoLink,categories\nLow Tide,,\"['A One', 'B Two']\",,,['Sea']\n"
    done = read(reviews, items)
    assert done.reviews.rows() == [("R", "Low Tide", 5, "Salt. Fine.", None, True)]
    assert (done.items.select("author", "tags").row(0), done.rejected["line"][0]) == (("A One, B Two", ["Sea"]), 3)


def test_goodreads_with_authors_and_genres(read):
    review = {"user_id": "R", "review_id": "1", "rating": 5, "review_text": "Old"}
    reviews = [
        review | {"book_id": "1", "date_updated": "Sun Jul 30 07:44:10 -0700 2017"},
        review | {"book_id": "2", "date_updated": "Mon Jul 31 07:44:10 -0700 2017", "review_text": "New"},
    ]
    shelves = [{"count": "9", "name": name} for name in ("to-read", "mystery", "books-i-own", "read-in-2016", "noir")]
    book = {"work_id": "9", "title": "T", "popular_shelves": shelves, "isbn": "", "isbn13": "9780140449136"}
    book |= {"authors": [{"author_id": "7", "role": ""}, {"author_id": "8", "role": "Translator"}]}
    done = read(
        reviews,
        [book | {"book_id": "1"}, book | {"book_id": "2"}],
        authors=[{"author_id": "7", "name": "Ann Lee"}],
        genres=[{"book_id": "1", "genres": {"fiction": 2, "crime, mystery": 5}}, {"book_id": "2", "genres": {}}],
    )
    assert done.reviews.select("item_id", "text").rows() == [("2", "New")]
    assert done.items["tags"].to_list() == [["crime", "mystery", "fiction", "noir"], ["mystery", "noir"]]
    assert done.items.select("author", "work_id", "isbn").row(0) == ("Ann Lee", "9", "9780140449136")


def test_a_folder_is_read_without_its_hidden_files(read, tmp_path):
    (tmp_path / "[2024]").mkdir()
    (tmp_path / "[2024]" / "a.CSV").write_text(REVIEWS + "w,z,5\n")
    (tmp_path / "b.jsonl").write_text('{"user": "x", "item": "c", "stars": 3}\n')
    for name in ("._a.csv", "_SUCCESS", "~$b.xlsx", "notes.md"):
        (tmp_path / name).write_text("junk")
    done = read(tmp_path)
    assert (done.column("user_id"), done.rejected["file"][0]) == (["u", "v", "x"], "[2024]/a.CSV")


def test_files_of_the_same_name_are_told_apart(read, save):
    done = read((save(REVIEWS, "day.csv"), save(REVIEWS + "w,z,5\n", "day.csv")))
    assert done.rejected.select("file", "line").rows() == [("day.csv (2)", 4)]


def test_a_pipe(read, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[REVIEWS], daemon=True).start()
    assert read(pipe).column("user_id") == ["u", "v"]


def test_a_url_is_read_whole_or_not_at_all(read, refusal):
    class Files(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if "gone" in self.path else 200)
            self.send_header("Content-Length", str(len(REVIEWS) + 9 * ("cut" in self.path)))
            self.end_headers()
            self.wfile.write(REVIEWS.encode())

    with HTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert read((f"{url}/reviews",)).column("user_id") == ["u", "v"]
        assert "9 bytes early" in refusal((f"{url}/cut.csv",))
        message = refusal((f"{url}/gone.csv?token=secret",))
        server.shutdown()
    assert ("404" in message, "secret" in message) == (True, False)


def test_frames(read, refusal, tmp_path):
    path, days = tmp_path / "frame.parquet", pd.to_datetime(["2024-03-02", None])
    columns = {"item": pd.Categorical(["a", "b"]), "rating": [5, None], "date": days}
    as_polars(pd.DataFrame(columns, pd.Index([7, "x"], name="user"))).write_parquet(path)
    assert read(path).bytes() == read("user,item,rating,date\n7,a,5,2024-03-02\nx,b,,\n").bytes()

    as_polars(pl.LazyFrame({"user": [7.0, 8.0, None], "item": "a"})).write_parquet(path)
    assert read(path).column("user_id") == ["7", "8"]
    as_polars(pl.DataFrame({"user": [2.0**60], "item": "a"})).write_parquet(path)
    assert "lost the ids' last digits" in refusal(path)
    with pytest.raises(CupError, match="not a dict"):
        as_polars({}).write_parquet(path)
