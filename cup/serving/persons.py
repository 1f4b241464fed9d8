"""What the user tower reads of one person, whether the model knows them or not."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl
from tokenizers import Tokenizer

from cup.profiles.budget import MOST_CHARACTERS_PER_TOKEN
from cup.profiles.sentences import split_sentences
from cup.serving.catalogue import Catalogue
from cup.settings.profiles import ProfileSettings

LEAST_COMMAS_OF_A_LIST = 3


@dataclass(frozen=True)
class Profile:
    user_id: str
    text: str
    """One line for each chunk."""
    tokens: int
    pieces: pl.DataFrame
    """(text, item_id, source, title): where each piece came from."""
    reviews: pl.DataFrame

    @classmethod
    def of(cls, user: str, chunks: pl.DataFrame, reviews: pl.DataFrame, catalogue: Catalogue) -> Self:
        titles = catalogue.items.select("item_id", "title")[catalogue.named(reviews["item_id"])]
        pieces, reviews = (
            table.join(titles, on="item_id", how="left", maintain_order="left")
            for table in (chunks["pieces"].explode(empty_as_null=False).struct.unnest(), reviews)
        )
        return cls(user, "\n".join(chunks["text"]), int(chunks["tokens"].sum()), pieces, reviews)


@dataclass(frozen=True)
class Person:
    chunks: list[str]
    """The profile's texts."""
    pieces: pl.DataFrame
    """(chunk, text, item_id), in the order in which they stand in those texts."""
    reviews: pl.DataFrame
    unedited: list[str] | None = None
    """The texts that a typed profile has replaced."""

    @classmethod
    def profiled(cls, profile: pl.DataFrame, reviews: pl.DataFrame) -> Self:
        """From their rows of a profiles table."""
        pieces = profile.select("chunk", "pieces").explode("pieces", empty_as_null=False).unnest("pieces")
        return cls(profile["text"].to_list() or [""], pieces.select("chunk", "text", "item_id"), reviews)

    @classmethod
    def described(cls, text: str, reviews: pl.DataFrame, settings: ProfileSettings, tokenizer: Tokenizer) -> Self:
        """From a typed profile. Its lines are chunks if the model reads several. Each is cut to the budget."""
        room = settings.budget - tokenizer.num_special_tokens_to_add(False)
        chunks = []
        for line in text.strip().split("\n", settings.chunks - 1):
            line = line[: room * MOST_CHARACTERS_PER_TOKEN]
            offsets = tokenizer.encode(line, add_special_tokens=False).offsets
            chunks.append(line[: offsets[room][0]] if len(offsets) > room else line)
        sentences = split_sentences(pl.DataFrame({"text": chunks}).with_row_index("chunk"), settings.language)
        if len(sentences) <= len(chunks):  # perhaps keyphrases
            phrases = (
                pl.col("text").str.split(", ") if text.count(", ") >= LEAST_COMMAS_OF_A_LIST else pl.concat_list("text")
            )
            sentences = (
                sentences.with_columns(phrases).explode("text", empty_as_null=False).filter(pl.col("text") != "")
            )
        return cls(chunks, sentences.with_columns(item_id=pl.lit(None, pl.String)), reviews)

    def without_piece(self, number: int) -> Self:
        chunk, text, _ = self.pieces.row(number)
        end = 0
        for earlier in self.pieces[: number + 1].filter(chunk=chunk)["text"]:
            end = self.chunks[chunk].index(earlier, end) + len(earlier)
        before, after = self.chunks[chunk][: end - len(text)], self.chunks[chunk][end:]
        chunks = [*self.chunks[:chunk], (before + after.lstrip(", ")).strip(), *self.chunks[chunk + 1 :]]
        return replace(self, chunks=chunks, pieces=pl.concat([self.pieces[:number], self.pieces[number + 1 :]]))

    def without_review(self, item_id: str) -> Self:
        """The profile stays as it is."""
        return replace(self, reviews=self.reviews.filter(pl.col("item_id") != item_id))
