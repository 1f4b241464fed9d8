"""ChatGPT profiles: a chat model's keyphrases for each large chunk of a user's reviews, taken from each in turn."""

import json
import logging
from collections.abc import Callable, Iterator
from itertools import groupby
from textwrap import wrap

import polars as pl

from cup.errors import CupError
from cup.lake.text_cache import TextCache
from cup.profiles.chat_client import Chat
from cup.profiles.keyphrases import keyphrases
from cup.profiles.method import CANDIDATES, Material, Method
from cup.profiles.sentences import review_texts
from cup.profiles.workshop import Workshop

# More refusals than this, if they outnumber all the replies ever given, are a fault of the prompt or the model.
REFUSALS_TOLERATED = 10


def propose(material: Material) -> pl.DataFrame:
    settings = material.settings
    # Oldest first, so that a new review changes the user's last chunk only.
    reviews = review_texts(material.likes, settings).sort("user_id", pl.col("^timestamp$"), "item_id")
    chunks = pl.DataFrame(list(_chunks(reviews, settings.chat_chunk_characters)), CANDIDATES, orient="row")
    messages = chunks["text"].unique(maintain_order=True).to_list()
    replies = _replies(chunks, messages, Chat(settings, material.workshop.spent), material.workshop)
    if refused := len(messages) - len(replies):
        logging.getLogger("cup").warning(
            f"The chat model gave no answer for {refused:,} of {len(messages):,} chunks of reviews. "
            "Their users keep their other chunks, or get items' titles and tags."
        )
    written = pl.Series([replies.get(message, "") for message in chunks["text"]], dtype=pl.String)
    material.workshop.unfinished.update(chunks["user_id"].filter(written == ""))
    return keyphrases(chunks.with_columns(text=written))


def _chunks(reviews: pl.DataFrame, characters: int) -> Iterator[tuple[str, str | None, str]]:
    """(user, item, message). The item is known when the chunk is about one only."""
    for user, rows in groupby(reviews.select(CANDIDATES.names()).iter_rows(), key=lambda row: row[0]):
        chunks: list[list[tuple[str, str]]] = []
        room = 0
        for _, item, review in rows:
            for part in [review] if len(review) <= characters else wrap(review, characters):
                if len(part) > room:
                    chunks.append([])
                    room = characters
                chunks[-1].append((item, part))
                room -= len(part)
        for chunk in chunks:
            items, parts = zip(*chunk, strict=True)
            yield user, items[0] if len(set(items)) == 1 else None, json.dumps(parts, ensure_ascii=False)


def _replies(chunks: pl.DataFrame, messages: list[str], chat: Chat, workshop: Workshop) -> dict[str, str]:
    """Each reply is committed alone as it arrives, and all are packed into one shard at the end."""
    if workshop.lake is None:
        replies: dict[str, str] = {}
        _ask(chat, messages, replies.__setitem__, 0)
        return replies
    loose, packed = (TextCache(workshop.lake, kind, chat.identity) for kind in ("loose-replies", "replies"))
    # Loose ones first: another run may be moving them into a packed shard.
    unpacked = {message: bytes(reply) for message, reply in loose.lookup(messages).items()}
    known = unpacked.keys() | packed.lookup(messages).keys()
    shards = list(loose.used.values())

    def keep(message: str, reply: str) -> None:
        unpacked[message] = reply.encode()
        shards.extend(loose.store([(message, unpacked[message])]))

    try:
        earlier = sum(shard.files["index.parquet"].rows or 0 for shard in workshop.lake.manifests(packed.stage))
        _ask(chat, [message for message in messages if message not in known], keep, earlier + len(unpacked))
    finally:
        packed.store(sorted(unpacked.items()))
        for shard in shards:
            workshop.lake.remove(shard)
    replies = {message: bytes(reply).decode() for message, reply in packed.lookup(messages).items()}
    workshop.note(packed, chunks.filter(pl.col("text").is_in(list(replies))))
    return replies


def _ask(chat: Chat, messages: list[str], keep: Callable[[str, str], None], replies: int) -> None:
    """Keeps the good replies, and gives up on a model that mostly refuses. `replies` is how many it gave before."""
    refusals = 0

    def receive(message: str, reply: str) -> None:
        nonlocal replies, refusals
        if reply:
            replies += 1
            keep(message, reply)
        elif (refusals := refusals + 1) > max(REFUSALS_TOLERATED, replies):
            raise CupError("The chat model refuses most requests. Change profiles.chat_prompt or profiles.chat_model.")

    chat.ask(messages, receive)


METHOD = Method(
    propose,
    "generated",
    ", ",
    reads=("chat_url", "chat_model", "chat_prompt", "chat_temperature", "chat_chunk_characters", "chat_reply_tokens"),
    paced_by=("chat_concurrency", "chat_requests_per_minute", "chat_timeout", "chat_token_cap"),
    remote=True,
)
