"""Counts tokens as the encoder does."""

from itertools import repeat

import numpy as np
import polars as pl
from tokenizers import Tokenizer, normalizers, pre_tokenizers

from cup.profiles.words import Array, Words

WORDS_PER_CALL = 256


class TokenCounter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._known: dict[str, int] = {}
        # BERT's kind of tokenizer never looks across a space, so a text's count is the sum of its words' counts.
        self._by_word = (
            isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
            and isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
            and not any(" " in token.content for token in tokenizer.get_added_tokens_decoder().values())
        )

    def __call__(self, texts: pl.Series) -> Array:
        """Each text's length, without the special tokens."""
        if self._by_word:
            words = Words.of(texts.str.split(" "))
        else:
            words = Words.of(texts.reshape((len(texts), 1)).arr.to_list())
        terms = words.terms.to_list()
        counts = np.fromiter(map(self._known.get, terms, repeat(-1)), np.int64, len(terms))
        if new := [terms[place] for place in np.flatnonzero(counts < 0).tolist()]:
            counts[counts < 0] = found = self._count(new)
            self._known.update(zip(new, found, strict=True))
        return words.totals(counts)

    def _count(self, terms: list[str]) -> list[int]:
        if not self._by_word:
            return [len(found) for found in self._tokenizer.encode_batch_fast(terms, add_special_tokens=False)]
        groups = [terms[start : start + WORDS_PER_CALL] for start in range(0, len(terms), WORDS_PER_CALL)]
        encodings = self._tokenizer.encode_batch(groups, is_pretokenized=True, add_special_tokens=False)
        counts = [np.bincount(e.word_ids, minlength=len(group)) for e, group in zip(encodings, groups, strict=True)]
        return list(np.concatenate(counts).tolist())
