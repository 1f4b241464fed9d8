"""Counts tokens as the encoder does."""

import numpy as np
import polars as pl
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from cup.words import Array, Words, numbered

WORDS_PER_CALL = 256
# To BERT, each of these marks is a token of its own.
PART = r"[[:punct:]‘’“”–—…]|[^[:punct:]‘’“”–—…]+"


class TokenCounter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.get_added_tokens_decoder().values()
        self.additive = (
            isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
            and isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
            and isinstance(tokenizer.model, models.WordPiece)
            and all(token.special and tokenizer.encode_special_tokens for token in added)
        )
        """BERT's kind of tokenizer never looks across a space or a comma, so a text counts the sum of its words."""

    def __call__(self, texts: pl.Series) -> Array:
        """Each text's length, without the special tokens."""
        if not self.additive:
            ids, distinct = numbered(texts)
            encodings = self._tokenizer.encode_batch_fast(distinct.to_list(), add_special_tokens=False)
            return np.fromiter(map(len, encodings), np.int32, len(encodings))[ids]
        runs = Words.of(texts.str.split(" "))
        parts = Words.of(runs.terms.str.extract_all(PART))
        return runs.totals(parts.totals(self._count_words(parts.terms)))

    def _count_words(self, words: pl.Series) -> Array:
        """Most words are in the vocabulary, and looking one up is many times quicker than tokenizing it."""
        spelt = (words.str.to_lowercase() if self._tokenizer.normalizer.lowercase else words).to_list()
        lookup = self._tokenizer.model.token_to_id
        counts = np.array([word.isascii() and lookup(word) is not None for word in spelt], np.int32)
        rest = words.filter(counts == 0).to_list()
        groups = [rest[start : start + WORDS_PER_CALL] for start in range(0, len(rest), WORDS_PER_CALL)]
        encodings = self._tokenizer.encode_batch(groups, is_pretokenized=True, add_special_tokens=False)
        owners = (np.array(encoding.word_ids, np.int32) for encoding in encodings)
        sizes = [np.bincount(ids, minlength=len(group)) for ids, group in zip(owners, groups, strict=True)]
        counts[counts == 0] = np.concatenate(sizes) if sizes else 0
        return counts
