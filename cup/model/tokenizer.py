"""The encoder's own tokenizer, without importing torch."""

from pathlib import Path

from tokenizers import Tokenizer


def load_tokenizer(folder: Path, max_tokens: int | None = None) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # "[SEP]" in a review is text
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if max_tokens:
        tokenizer.enable_truncation(max_tokens)
    return tokenizer
