"""Texts as runs of numbered words, so that work on a word is done once however often it occurs."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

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
        return cls(terms, ids, lists.list.len().to_numpy().astype(np.int32))

    @cached_property
    def owners(self) -> Array:
        """The text that each word is in."""
        return np.repeat(np.arange(len(self.counts), dtype=np.int32), self.counts)

    @cached_property
    def starts(self) -> Array:
        """Where each text begins among the words, and then where the last one ends."""
        return np.concatenate([[0], self.counts.cumsum()], dtype=np.int32)

    def matrix(self, kind: DTypeLike = bool) -> "csr_array":
        """texts x terms, with an entry for each word in order, repeats included."""
        from scipy.sparse import csr_array  # here, as checking settings imports this module

        shape = len(self.counts), len(self.terms)
        return csr_array((np.ones(len(self.ids), kind), self.ids, self.starts), shape=shape)

    def distinct(self) -> "Words":
        """Each text's words once each, in no fixed order."""
        found = self.matrix().copy()
        found.sum_duplicates()
        return Words(self.terms, found.indices, np.diff(found.indptr))

    def totals(self, by_term: Array) -> Array:
        """For each text, the sum of a number that each term has."""
        return np.asarray(self.matrix(by_term.dtype) @ by_term)

    def fingerprints(self) -> Array:
        """64 bits for each text, equal for the same words in the same order."""
        by_place = np.random.default_rng(0).integers(2**64, size=self.counts.max(initial=0), dtype=np.uint64)
        places = np.arange(len(self.ids)) - np.repeat(self.starts[:-1], self.counts)
        prints = np.zeros(len(self.counts), np.uint64)
        np.add.at(prints, self.owners, self.terms.hash().to_numpy()[self.ids] * by_place[places])
        return prints

    def keep(self, texts: Array) -> "Words":
        return Words(self.terms, self.ids[np.repeat(texts, self.counts)], self.counts[texts])

    def refined(self, parts: "Words") -> "Words":
        """Each word replaced by its parts, where `parts` has one text for each term."""
        return Words(parts.terms, parts.matrix()[self.ids].indices, self.totals(parts.counts))


def numbered(texts: pl.Series) -> tuple[Array, pl.Series]:
    """A number for each text, and the text of each number. Texts are told apart by 64 bits, which is quicker."""
    encoded = texts.hash().to_arrow().dictionary_encode()
    ids, example = pl.Series(encoded.indices).to_numpy(writable=True), np.zeros(len(encoded.dictionary), np.uint32)
    example[ids] = np.arange(len(ids), dtype=np.uint32)
    return ids, texts.gather(example)


def run_starts(values: Array) -> Array:
    """Where a value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def first_uses(uses: "csc_array", users: Array) -> Array:
    """For each entry of texts x terms, with each user's texts together: whether the term is new to that user."""
    first = run_starts(users[uses.indices])
    first[uses.indptr[:-1][np.diff(uses.indptr) > 0]] = True
    return first
