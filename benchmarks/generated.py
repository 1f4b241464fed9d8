"""Seeded synthetic data of any size, and a tiny random encoder. They measure speed, never quality."""

import shutil

import numpy as np
import polars as pl
from wordfreq import top_n_list

from cup.model.checkpoints import locate_encoder
from cup.settings import Settings

TOPICS, WORDS_PER_TOPIC, WORDS_PER_SENTENCE = 100, 100, 12
COMMON_WORDS = 10_000


def sentences(topics, count, random):
    """For each topic, a text of `count` sentences: common words by Zipf's law, and a third from the topic."""
    words = pl.Series([word for word in top_n_list("en", 30_000) if word.isalpha() and word.isascii()])
    texts = []
    for part in np.array_split(topics, len(topics) // 50_000 + 1):
        shape = (len(part), count, WORDS_PER_SENTENCE)
        common = (COMMON_WORDS ** random.random(shape)).astype(int) - 1
        topical = COMMON_WORDS + part[:, None, None] * WORDS_PER_TOPIC + random.integers(WORDS_PER_TOPIC, size=shape)
        drawn = words.gather(np.where(random.random(shape) < 1 / 3, topical, common).ravel())
        lines = drawn.reshape((-1, WORDS_PER_SENTENCE)).arr.join(" ")
        lines = lines.str.head(1).str.to_uppercase() + lines.str.slice(1) + "."
        texts.append(lines.reshape((-1, count)).arr.join(" "))
    return pl.concat(texts)


def shop(users, items, reviews, seed=0):
    """(reviews, items). Each user has one topic, which most of their items share; some items are far more popular."""
    random = np.random.default_rng(seed)
    numbers = np.arange(items)
    catalogue = pl.DataFrame(
        {
            "item_id": [f"item-{number}" for number in numbers],
            "title": sentences(numbers % TOPICS, 1, random).str.extract(r"^(\w+ \w+ \w+)"),
            "tags": [[f"topic {number % TOPICS}"] for number in numbers],
            "description": sentences(numbers % TOPICS, 8, random),
            "author": [f"author-{number % max(items // 3, 1)}" for number in numbers],
        }
    )
    who = np.concatenate([np.arange(users), (users * random.random(reviews - users) ** 2).astype(int)])
    topic = np.where(random.random(reviews) < 0.8, who, random.integers(TOPICS, size=reviews)) % TOPICS
    what = ((items // TOPICS * random.random(reviews) ** 2).astype(int) * TOPICS + topic) % items
    written = pl.DataFrame(
        {
            "user_id": "user-" + pl.Series(who).cast(pl.String),
            "item_id": catalogue["item_id"].gather(what),
            "rating": random.choice([2, 4, 5], reviews),
            "text": sentences(topic, 4, random),
            "timestamp": random.integers(1_600_000_000, 1_700_000_000, reviews),
        }
    )
    return written, catalogue


def save(folder, reviews, items):
    """The options that make `cup run` read them."""
    folder.mkdir(parents=True, exist_ok=True)
    reviews.write_parquet(folder / "reviews.parquet")
    items.write_parquet(folder / "items.parquet")
    return files_in(folder)


def files_in(folder):
    return ["--reviews", folder / "reviews.parquet", "--items", folder / "items.parquet"]


def tiny_encoder(folder):
    """Two random layers of width 32, with the default encoder's vocabulary."""
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(**shape)).save_pretrained(folder)
    shutil.copyfile(locate_encoder(Settings().encode.model).folder / "tokenizer.json", folder / "tokenizer.json")
    return folder
