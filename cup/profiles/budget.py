"""Packs each user's best pieces into the token budget."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa
from tokenizers import Tokenizer

from cup.profiles.method import Method
from cup.profiles.token_counts import TokenCounter
from cup.settings.profiles import ProfileSettings
from cup.words import Array, numbered, run_starts

# Only this many budgets' worth of a user's best pieces are tokenized; the rest could hardly get in.
BUDGETS_CONSIDERED = 1.5
# No token is longer, so the tail of a huge piece is dropped before it costs anything.
MOST_CHARACTERS_PER_TOKEN = 16

NO_COPY = pl.CompatLevel.newest()
PIECE = pl.Struct({"text": pl.String, "item_id": pl.String, "source": pl.String})


@dataclass(frozen=True)
class Offer:
    """A method's leading candidates. User number `n` has those from `bounds[n]` to `bounds[n + 1]`."""

    pieces: pl.DataFrame
    """(text, separator, tokens, item_id, source)"""
    bounds: Array


@dataclass(slots=True)
class Chunk:
    room: int
    pieces: list[int] = field(default_factory=list)


class Packer:
    def __init__(self, tokenizer: Tokenizer, settings: ProfileSettings, users: pl.Series) -> None:
        self._tokenizer, self._settings, self._users = tokenizer, settings, users
        self._count, self._special = TokenCounter(tokenizer), tokenizer.num_special_tokens_to_add(False)
        self._room: int = settings.budget - self._special

    def measure(self, candidates: pl.DataFrame, method: Method) -> Offer:
        # Phrases repeat from user to user, so each distinct text is measured once.
        ids, texts = numbered(candidates["text"].fill_null(""))
        texts = texts.str.head(self._room * MOST_CHARACTERS_PER_TOKEN)
        users = candidates["user_id"].cast(pl.Enum(self._users)).to_physical().to_numpy()
        rows = np.flatnonzero((texts != "").to_numpy()[ids])
        rows = rows[np.argsort(users[rows], kind="stable")]
        spaces = texts.str.count_matches(" ", literal=True).to_numpy().astype(np.int64)
        words = spaces[ids[rows]] + 1 + len(method.separator.strip())
        before = words.cumsum() - words
        before -= np.maximum.accumulate(before * run_starts(users[rows]))
        rows = rows[before < BUDGETS_CONSIDERED * self._room * self._settings.chunks]
        considered = np.bincount(ids[rows], minlength=len(texts)) > 0
        pieces = texts.filter(considered).to_frame().with_columns(separator=pl.lit(method.separator))
        pieces = pieces.with_columns(self._tokens(pieces))[(considered.cumsum() - 1)[ids[rows]]]
        pieces = pieces.with_columns(candidates["item_id"].gather(rows), source=pl.lit(method.source))
        return Offer(pieces, np.searchsorted(users[rows], np.arange(len(self._users) + 1)))

    def pack(self, own: Offer, items: Offer | None) -> pl.DataFrame:
        """The profiles table. Items get their share first, and the whole budget if the method found nothing."""
        pieces, bounds, item_bounds = own.pieces, own.bounds.tolist(), [0] * len(own.bounds)
        if items:
            pieces, item_bounds = pl.concat([pieces, items.pieces]), (items.bounds + len(pieces)).tolist()
        before = np.append(0, pieces["tokens"].to_numpy().cumsum()).data  # indexes as quickly as a list
        smallest = int(pieces["tokens"].to_numpy().min(initial=self._room))
        cuts: dict[int, int] = {}
        rows: list[tuple[int, int, Chunk]] = []
        for user in range(len(self._users)):
            offered = range(bounds[user], bounds[user + 1])
            share = round(self._room * self._settings.item_share) if offered else self._room
            chunks = [Chunk(share) for _ in range(self._settings.chunks)]
            if share:
                self._fill(chunks, range(item_bounds[user], item_bounds[user + 1]), before, smallest, cuts)
            for chunk in chunks:
                chunk.room += self._room - share
            self._fill(chunks, offered, before, smallest, cuts)
            used = [chunk for chunk in chunks if chunk.pieces] or chunks[:1]
            rows += [(user, number, chunk) for number, chunk in enumerate(used)]
        pieces = self._rewritten(pieces, {piece: self._cut(pieces["text"][piece], cuts[piece]) for piece in cuts})
        filled = [chunk.pieces for _, _, chunk in rows]
        profiles = self._joined(pieces, filled)
        # Pieces can take more tokens joined than apart, so an overlong chunk is cut.
        if overlong := np.flatnonzero(profiles["tokens"].to_numpy() > self._settings.budget).tolist():
            last = dict(self._shorten(pieces, filled[row]) for row in overlong)
            profiles = self._joined(self._rewritten(pieces, last), filled)
        users = self._users.gather([user for user, _, _ in rows])
        return pl.DataFrame([users, pl.Series("chunk", [number for _, number, _ in rows], pl.Int32), *profiles])

    def _tokens(self, pieces: pl.DataFrame) -> pl.Series:
        """What each piece takes between two others."""
        return pl.Series("tokens", self._count(" " + pieces["text"] + pieces["separator"].str.strip_chars()))

    def _rewritten(self, pieces: pl.DataFrame, texts: dict[int, str]) -> pl.DataFrame:
        if not texts:
            return pieces
        rows = list(texts)
        pieces = pieces.with_columns(pieces["text"].scatter(rows, list(texts.values())))
        return pieces.with_columns(pieces["tokens"].scatter(rows, self._tokens(pieces[rows])))

    def _fill(
        self, chunks: list[Chunk], pieces: range, before: memoryview, smallest: int, cuts: dict[int, int]
    ) -> None:
        """A piece that fits nowhere is skipped, unless that would leave a chunk empty or half of it unused.

        `before` has the tokens of all the pieces before each.
        """
        first, last, half = chunks[0], chunks[-1], self._room / 2
        # Most of the work is the leading run that fits as it comes.
        stop = bisect_right(before, before[pieces.start] + first.room, pieces.start, pieces.stop + 1) - 1
        first.pieces += range(pieces.start, stop)
        first.room -= before[stop] - before[pieces.start]
        for piece in range(stop, pieces.stop):
            if first is last and last.room < smallest and last.room <= half and last.pieces:
                return
            size = before[piece + 1] - before[piece]
            for chunk in chunks:
                if size <= chunk.room:
                    chunk.pieces.append(piece)
                    chunk.room -= size
                    break
            else:
                if last.room > half or (last.room > 0 and not last.pieces):
                    last.pieces.append(piece)
                    cuts[piece], last.room = last.room, 0

    def _cut(self, text: str, tokens: int) -> str:
        offsets = self._tokenizer.encode(text, add_special_tokens=False).offsets[:tokens]
        end = offsets[-1][1] if offsets else len(text)
        return text[: end + 1].rpartition(" ")[0].rstrip() or text[:end]

    def _shorten(self, pieces: pl.DataFrame, chunk: list[int]) -> tuple[int, str]:
        """Takes characters and pieces off the chunk's end until it fits. Returns its last piece, with what is left."""
        texts, separators = (pieces[name].gather(chunk).to_list() for name in ("text", "separator"))
        while True:
            joined = "".join(text + separator for text, separator in zip(texts[:-1], separators, strict=False))
            if len(self._tokenizer.encode(joined + texts[-1])) <= self._settings.budget:
                return chunk[-1], texts[-1]
            texts[-1] = texts[-1][:-1].rstrip()
            if not texts[-1] and len(texts) > 1:
                del texts[-1], chunk[-1]

    def _joined(self, pieces: pl.DataFrame, chunks: list[list[int]]) -> pl.DataFrame:
        """(text, tokens, pieces) for each chunk."""
        sizes = np.fromiter(map(len, chunks), np.int64, len(chunks))
        used = pieces[np.fromiter(chain.from_iterable(chunks), np.int64, sizes.sum())]
        ends = sizes.cumsum()
        separators = used["separator"].scatter(ends[sizes > 0] - 1, "")
        unused_marks = (used["separator"] != " ") & (separators == "")
        before = np.append(0, (used["tokens"] - unused_marks).to_numpy().cumsum())

        def by_chunk(values: pl.Series) -> pl.Series:
            lists = pa.LargeListArray.from_arrays(np.append(0, ends), values.to_arrow(compat_level=NO_COPY))
            return pl.Series(lists)

        texts = by_chunk(used["text"] + separators).list.join("")
        tokens = before[ends] - before[ends - sizes] if self._count.additive else self._count(texts)
        listed = by_chunk(used.select(*PIECE.to_schema()).to_struct())
        return pl.DataFrame({"text": texts, "tokens": (tokens + self._special).astype(np.int32), "pieces": listed})
