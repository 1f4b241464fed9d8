"""T5 keywords: a text-to-text model's keywords for each review, taken from each review in turn."""

import logging
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import polars as pl

from cup.model.checkpoints import Checkpoint, locate_generator
from cup.model.tokenizer import load_tokenizer
from cup.profiles.keyphrases import keyphrases
from cup.profiles.method import Material, Method
from cup.profiles.sentences import review_texts
from cup.progress import track

# With the prompt, about the 512 that T5 was trained on.
REVIEW_TOKENS = 480
MOST_CHARACTERS = 16 * REVIEW_TOKENS
TOKENS_PER_BATCH = 4096
REVIEWS_PER_BATCH = 64
# Greedy, so a rerun gives the same words. Left alone, a small model repeats one phrase to the end.
GENERATION = {"max_new_tokens": 32, "do_sample": False, "num_beams": 1, "no_repeat_ngram_size": 3}


def propose(material: Material) -> pl.DataFrame:
    settings, workshop = material.settings, material.workshop
    checkpoint = workshop.checkpoint(settings, "keyword_model", locate_generator)

    def compute(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        if workshop.lake:
            logging.getLogger("cup").info(f"t5-keywords: {len(missing):,} reviews to read.")
        workshop.spent["reviews_read"] += len(missing)
        written = _generate(checkpoint, settings.keyword_prompt, missing)
        for review, keywords, tokens in track(written, "writing keywords", len(missing)):
            workshop.spent["llm_tokens"] += tokens
            yield review, keywords.encode()

    reviews = review_texts(material.likes, settings).select("user_id", "item_id", "text")
    processor = {"revision": checkpoint.revision, "prompt": settings.keyword_prompt, "cut": REVIEW_TOKENS} | GENERATION
    values = workshop.fetch("keywords", processor, reviews, compute)
    written = pl.Series([bytes(values[review]).decode() for review in reviews["text"]], dtype=pl.String)
    # A small model sometimes answers with words of the question.
    parroted = pl.lit(settings.keyword_prompt.lower()).str.contains(pl.col("text").str.to_lowercase(), literal=True)
    return keyphrases(reviews.with_columns(text=written)).filter(~(parroted & pl.col("text").str.contains(" ")))


def _generate(checkpoint: Checkpoint, prompt: str, reviews: list[str]) -> Iterator[tuple[str, str, int]]:
    """(review, keywords, tokens read and written). Longest first, so that batches need little padding."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    tokenizer, model = _model(checkpoint)

    def prompted(review: str) -> list[int]:
        """The review is cut and the prompt is not, since the question may come last."""
        offsets = tokenizer.encode(review[:MOST_CHARACTERS], add_special_tokens=False).offsets[:REVIEW_TOKENS]
        return list(tokenizer.encode(prompt.replace("{text}", review[: offsets[-1][1]] if offsets else "")).ids)

    queue = sorted(reviews, key=len, reverse=True)
    for start in range(0, len(queue), 16 * REVIEWS_PER_BATCH):
        inputs = {review: torch.tensor(prompted(review)) for review in queue[start : start + 16 * REVIEWS_PER_BATCH]}
        waiting = sorted(inputs, key=lambda review: -len(inputs[review]))
        while waiting:
            size = min(max(TOKENS_PER_BATCH // len(inputs[waiting[0]]), 1), REVIEWS_PER_BATCH)
            batch, waiting = waiting[:size], waiting[size:]
            ids = pad_sequence([inputs[review] for review in batch], batch_first=True, padding_value=-1)
            ids = ids.to(model.device)
            with torch.inference_mode():
                output = model.generate(input_ids=ids.clamp(min=0), attention_mask=(ids >= 0).long(), **GENERATION)
            keywords = tokenizer.decode_batch(output.tolist(), skip_special_tokens=True)
            tokens = (ids >= 0).sum(1) + (output != model.config.pad_token_id).sum(1)
            yield from zip(batch, keywords, tokens.tolist(), strict=True)


@lru_cache(maxsize=1)
def _model(checkpoint: Checkpoint) -> tuple[Any, Any]:
    from transformers import AutoModelForSeq2SeqLM

    from cup.model.device import best_device
    from cup.model.encoder import load_pretrained

    model = load_pretrained(AutoModelForSeq2SeqLM, checkpoint.folder).to(best_device())
    return load_tokenizer(checkpoint.folder), model


METHOD = Method(propose, "generated", ", ", reads=("keyword_prompt",), models={"keyword_model": locate_generator})
