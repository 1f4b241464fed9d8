"""A pretrained transformer, cut into frozen layers that run once per text and a top layer that trains."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cache, partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel
from transformers.utils import logging

from cup.model.architectures import architecture_of
from cup.model.device import best_device, reduced_precision
from cup.model.states import States
from cup.model.tokenizer import load_tokenizer
from cup.model.top_layer import TopLayer

TOKENS_PER_BATCH = {"cpu": 4096, "cuda": 65536}
LONGEST_TEXT = 512


def load_pretrained(auto_class: Any, folder: Path) -> Any:
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    return auto_class.from_pretrained(folder, dtype=torch.float32, use_safetensors=True).eval()


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.folder, self.device = folder, best_device()
        model = load_pretrained(AutoModel, folder)
        parts = architecture_of(model.config.model_type)
        layers = model.get_submodule(parts.layers)
        self._top = TopLayer(layers[-1], parts, model.config.num_attention_heads, _position_bias(model))
        del layers[-1]
        model.pooler = None
        self._frozen = model.to(self.device)
        self.width: int = model.config.hidden_size
        self._tokenizer = cache(partial(load_tokenizer, folder))

    def top_layer(self) -> TopLayer:
        """A copy with the pretrained weights, free to be trained."""
        return deepcopy(self._top).to(self.device)

    def token_states(self, texts: Sequence[str], max_tokens: int) -> Iterator[tuple[int, States]]:
        """Each text's place in `texts` with its states. A batch holds texts of one length: no work goes into
        padding, and a text's states do not depend on the texts beside it."""
        tokens = [encoding.ids for encoding in self._tokenizer(max_tokens).encode_batch_fast(list(texts))]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        for length, alike in groupby(order, lambda row: len(tokens[row])):
            while rows := list(islice(alike, TOKENS_PER_BATCH[self.device.type] // length)):
                yield from zip(rows, self._run_frozen([tokens[row] for row in rows]), strict=True)

    def _run_frozen(self, tokens: list[list[int]]) -> States:
        with torch.inference_mode(), reduced_precision(self.device):
            output = self._frozen(input_ids=torch.tensor(tokens, device=self.device))
        states: States = output.last_hidden_state.half().cpu().numpy()
        return states


def _position_bias(model: Any) -> torch.Tensor | None:
    """MPNet adds a bias by distance to the attention scores of every layer."""
    if model.config.model_type != "mpnet":
        return None
    bias: torch.Tensor = model.encoder.compute_position_bias(torch.empty(1, LONGEST_TEXT, 1))
    return bias[0].detach()
