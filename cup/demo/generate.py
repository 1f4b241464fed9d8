"""A seeded, synthetic bookshop whose readers each have one or two planted tastes."""

import random
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from cup.demo.genres import ADJECTIVES, CHATTER, COMPLAINTS, GENRES, PRAISE, Genre

BOOKS_PER_AUTHOR = 2
FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)


def synthetic_bookshop(
    readers: int = 400, books_per_genre: int = 30, seed: int = 0
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """(reviews, items), with the standard column names."""
    chance = random.Random(seed)
    shelves = [_shelf(genre, books_per_genre, number * books_per_genre, chance) for number, genre in enumerate(GENRES)]
    reviews = [review for reader in range(readers) for review in _reviews(f"reader-{reader + 1:03}", shelves, chance)]
    return pl.DataFrame(reviews), pl.DataFrame([book for shelf in shelves for book in shelf])


def _shelf(genre: Genre, size: int, first: int, chance: random.Random) -> list[dict[str, Any]]:
    titles = [f"The {adjective} {noun}" for adjective in ADJECTIVES for noun in genre.nouns]
    chance.shuffle(titles)
    books = []
    for place in range(size):
        volume, title = divmod(place, len(titles))
        hero, setting, plot = map(chance.choice, (genre.heroes, genre.places, genre.plots))
        books.append(
            {
                "item_id": f"book-{first + place + 1:03}",
                "title": titles[title] + (f" {volume + 1}" if volume else ""),
                "tags": genre.tags,
                "description": f"The setting is {setting}, where {hero} {plot}.",
                "author": f"Synthetic Author {(first + place) // BOOKS_PER_AUTHOR + 1}",
            }
        )
    return books


def _reviews(reader: str, shelves: list[list[dict[str, Any]]], chance: random.Random) -> list[dict[str, Any]]:
    favourite, second, disliked = chance.sample(range(len(GENRES)), 3)
    genres = chance.choices([favourite, second, disliked], [8, 1, 1], k=chance.randint(2, 8))
    reviews = {}
    for genre in genres:
        shelf = shelves[genre]
        book = shelf[int(len(shelf) * chance.random() ** 1.5)]  # some books sell better than others
        remarks = COMPLAINTS if genre == disliked else PRAISE
        sentences = [chance.choice(remarks).format(chance.choice(GENRES[genre].delights)), *chance.sample(CHATTER, 3)]
        chance.shuffle(sentences)
        reviews[book["item_id"]] = {
            "user_id": reader,
            "item_id": book["item_id"],
            "rating": chance.randint(1, 2) if genre == disliked else chance.randint(4, 5),
            "text": " ".join(sentences),
            "timestamp": FIRST_DAY + timedelta(minutes=chance.randrange(500_000)),
        }
    return list(reviews.values())
