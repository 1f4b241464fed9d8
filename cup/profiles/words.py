"""Texts as runs of numbered words, so that work on a word is done once however often it occurs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Words:
    terms: pl.Series
    """The distinct words, in no fixed order."""
    ids: Array
    """Every word of every text in turn, as its place in `terms`."""
    counts: Array
    """How many words each text has."""

    @classmethod
    def of(cls, lists: pl.Series) -> "Words":
        ids, terms = numbered(lists.explode(empty_as_null=False))
        return cls(terms, ids, lists.list.len().to_numpy().astype(np.int64))

    @cached_property
    def owners(self) -> Array:
        """The text that each word is in."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def starts(self) -> Array:
        return self.counts.cumsum() - self.counts

    @cached_property
    def firsts(self) -> Array:
        """Where a word is new to its text."""
        return first_uses(self.owners * len(self.terms) + self.ids)

    def distinct(self) -> Array:
        """How many different words each text has."""
        return np.bincount(self.owners[self.firsts], minlength=len(self.counts))

    def totals(self, by_term: Array) -> Array:
        """For each text, the sum of a whole number that each term has."""
        running = np.zeros(len(self.ids) + 1, by_term.dtype)
        np.cumsum(by_term[self.ids], out=running[1:])
        return running[self.starts + self.counts] - running[self.starts]

    def fingerprints(self) -> Array:
        """64 bits for each text, equal for the same words in the same order."""
        by_place = np.random.default_rng(0).integers(2**64, size=self.counts.max(initial=0), dtype=np.uint64)
        places = np.arange(len(self.ids)) - np.repeat(self.starts, self.counts)
        prints = np.zeros(len(self.counts), np.uint64)
        np.add.at(prints, self.owners, self.terms.hash().to_numpy()[self.ids] * by_place[places])
        return prints

    def keep(self, texts: Array) -> "Words":
        return Words(self.terms, self.ids[np.repeat(texts, self.counts)], self.counts[texts])

    def refined(self, parts: "Words") -> "Words":
        """Each word replaced by its parts, where `parts` has one text for each term."""
        sizes = parts.counts[self.ids]
        shifts = np.repeat(parts.starts[self.ids] - (sizes.cumsum() - sizes), sizes)
        return Words(parts.terms, parts.ids[np.arange(len(shifts)) + shifts], self.totals(parts.counts))


def numbered(texts: pl.Series) -> tuple[Array, pl.Series]:
    """A number for each text, and the text of each number."""
    ids = texts.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy().astype(np.int64)
    example = np.zeros(ids.max(initial=-1) + 1, np.uint32)
    example[ids] = np.arange(len(ids), dtype=np.uint32)
    return ids, texts.gather(example)


def run_starts(values: Array) -> Array:
    """Where a value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def first_uses(keys: Array) -> Array:
    """Where a key occurs for the first time."""
    order = np.argsort(keys, kind="stable")
    first = np.empty(len(keys), bool)
    first[order] = run_starts(keys[order])
    return first
