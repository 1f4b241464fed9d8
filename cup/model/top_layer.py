"""The encoder's last layer, the only one that trains, computed from cached token states."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from cup.model.architectures import Architecture
from cup.model.states import States, masked_mean, padded_blocks

Pooling = Literal["mean-query", "first-token", "mean"]


class TopLayer(nn.Module):
    """Turns each text's token states into one vector. It has no dropout."""

    position_bias: Tensor | None

    def __init__(self, layer: nn.Module, parts: Architecture, heads: int, position_bias: Tensor | None) -> None:
        super().__init__()
        part: Any = layer.get_submodule
        self.query, self.key, self.value = part(parts.query), part(parts.key), part(parts.value)
        self.attention_output, self.attention_norm = part(parts.attention_output), part(parts.attention_norm)
        self.feed_forward = nn.Sequential(part(parts.expand), part(parts.activation), part(parts.contract))
        self.output_norm = part(parts.output_norm)
        self.heads = heads
        self.width: int = self.query.in_features
        self.register_buffer("position_bias", position_bias, persistent=False)  # heads x query x key

    def forward(self, texts: Sequence[States], pooling: Pooling) -> Tensor:
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))  # so that blocks need little padding
        texts = [texts[row] for row in order]
        pooled = self._mean(texts) if pooling == "mean" else self._one_query(texts, pooling)
        return pooled[torch.tensor(order).argsort()]

    def _one_query(self, texts: Sequence[States], pooling: Pooling) -> Tensor:
        """The output at one position. Keys and values are never formed: their weights move to the query's side.

        The key bias shifts all of a query's scores alike, so it cancels in the softmax.
        """
        blocks = list(padded_blocks(texts, self.query.weight.device))
        first = pooling == "first-token"
        inputs = torch.cat([states[:, 0] if first else masked_mean(states, real) for _, states, real in blocks])
        queries = self.query(inputs).unflatten(1, (self.heads, -1))
        probes = torch.einsum("bhe,hew->bhw", queries * queries.shape[2] ** -0.5, self._by_head(self.key))
        attended = []
        for probe, (_, states, real) in zip(torch.split(probes, [len(b[1]) for b in blocks]), blocks, strict=True):
            scores = (probe @ states.mT).masked_fill(~real.unsqueeze(1), -torch.inf)
            if first and self.position_bias is not None:
                scores = scores + self.position_bias[:, 0, : states.shape[1]]
            attended.append(scores.softmax(2) @ states)
        context = torch.einsum("bhw,hew->bhe", torch.cat(attended), self._by_head(self.value))
        return self._after_attention(inputs, context.flatten(1) + self.value.bias)

    def _mean(self, texts: Sequence[States]) -> Tensor:
        """The whole layer at every position, then the mean over the real ones."""
        pooled = []
        for _, states, real in padded_blocks(texts, self.query.weight.device):
            queries, keys, values = (
                project(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
                for project in (self.query, self.key, self.value)
            )
            bias = torch.where(real, 0.0, -torch.inf)[:, None, None]
            if self.position_bias is not None:
                bias = bias + self.position_bias[:, : states.shape[1], : states.shape[1]]
            context = functional.scaled_dot_product_attention(queries, keys, values, bias)
            pooled.append(masked_mean(self._after_attention(states, context.transpose(1, 2).flatten(2)), real))
        return torch.cat(pooled)

    def _by_head(self, projection: nn.Linear) -> Tensor:
        return projection.weight.view(self.heads, -1, self.width)

    def _after_attention(self, inputs: Tensor, context: Tensor) -> Tensor:
        attended = self.attention_norm(self.attention_output(context) + inputs)
        output: Tensor = self.output_norm(self.feed_forward(attended) + attended)
        return output
