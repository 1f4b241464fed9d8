"""Packs each user's best pieces into the token budget."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl
from tokenizers import Tokenizer

from cup.settings.profiles import ProfileSettings

# Only this many budgets' worth of a user's best pieces are tokenized; the rest could hardly get in.
BUDGETS_CONSIDERED = 1.5
# No token is longer, so the tail of a huge piece is dropped before it costs anything.
MOST_CHARACTERS_PER_TOKEN = 16


class Piece(NamedTuple):
    text: str
    item_id: str | None
    source: str
    separator: str
    tokens: int


@dataclass
class Chunk:
    room: int
    pieces: list[Piece] = field(default_factory=list)

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        self.room -= piece.tokens

    @property
    def text(self) -> str:
        joined = "".join(piece.text + piece.separator for piece in self.pieces[:-1])
        return joined + self.pieces[-1].text if self.pieces else ""


class Packer:
    def __init__(self, tokenizer: Tokenizer, settings: ProfileSettings) -> None:
        self.tokenizer, self.settings = tokenizer, settings
        self.room: int = settings.budget - tokenizer.num_special_tokens_to_add(False)

    def measure(self, candidates: pl.DataFrame, source: str, separator: str) -> dict[str, list[Piece]]:
        """Each user's leading candidates with their lengths in tokens, separator included."""
        text = pl.col("text")
        words = text.str.count_matches(" ", literal=True) + 1 + len(separator.strip())
        reach = BUDGETS_CONSIDERED * self.room * self.settings.chunks
        leading = (
            candidates.select("user_id", "item_id", text.str.head(self.room * MOST_CHARACTERS_PER_TOKEN))
            .filter(text != "")
            .filter((words.cum_sum() - words).over("user_id") < reach)
        )
        distinct = leading["text"].unique()
        counts = self.count((" " + distinct + separator.strip()).to_list(), special=False)
        leading = leading.with_columns(tokens=text.replace_strict(distinct, counts, return_dtype=pl.Int64))
        pieces: dict[str, list[Piece]] = {}
        for user, item, piece, tokens in leading.iter_rows():
            pieces.setdefault(user, []).append(Piece(piece, item, source, separator, tokens))
        return pieces

    def pack(self, pieces: list[Piece], item_pieces: list[Piece]) -> list[Chunk]:
        """Items get their share first, and the whole budget if the method found nothing."""
        share = round(self.room * self.settings.item_share) if pieces else self.room
        chunks = [Chunk(share) for _ in range(self.settings.chunks)]
        self._fill(chunks, item_pieces if share else [])
        for chunk in chunks:
            chunk.room += self.room - share
        self._fill(chunks, pieces)
        return [chunk for chunk in chunks if chunk.pieces] or chunks[:1]

    def enforce(self, chunks: list[Chunk]) -> Iterator[int]:
        """Each chunk's true length. Pieces can take more tokens joined than apart, so an overlong one is cut."""
        for chunk, tokens in zip(chunks, self.count([chunk.text for chunk in chunks]), strict=True):
            while tokens > self.settings.budget:
                last = chunk.pieces.pop()
                if shorter := last.text[:-1].rstrip():
                    chunk.pieces.append(last._replace(text=shorter))
                (tokens,) = self.count([chunk.text])
            yield tokens

    def count(self, texts: list[str], special: bool = True) -> list[int]:
        return [len(found) for found in self.tokenizer.encode_batch_fast(texts, add_special_tokens=special)]

    def _fill(self, chunks: list[Chunk], pieces: list[Piece]) -> None:
        """A piece that fits nowhere is skipped, unless that would leave a chunk empty or half of it unused."""
        for piece in pieces:
            for chunk in chunks:
                if piece.tokens <= chunk.room:
                    chunk.add(piece)
                    break
            else:
                last = chunks[-1]
                if last.room > 0 and (not last.pieces or last.room > self.room / 2):
                    last.add(self._cut(piece, last.room))

    def _cut(self, piece: Piece, tokens: int) -> Piece:
        _, end = self.tokenizer.encode(piece.text, add_special_tokens=False).offsets[:tokens][-1]
        whole_words = piece.text[: end + 1].rpartition(" ")[0].rstrip()
        return piece._replace(text=whole_words or piece.text[:end], tokens=tokens)
