"""Token states: what the frozen layers made of each text, in half precision and without padding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

States = NDArray[np.float16]  # tokens x width

# On a CPU a padded block should stay in the processor's cache; a GPU wants few, large blocks.
TEXTS_PER_BLOCK = {"cpu": 32, "cuda": 1024}


def padded_blocks(texts: Sequence[States], device: torch.device) -> Iterator[tuple[slice, Tensor, Tensor]]:
    """Runs of texts as (their place in `texts`, single-precision states, which positions are real)."""
    size = TEXTS_PER_BLOCK[device.type]
    for start in range(0, len(texts), size):
        block = texts[start : start + size]
        lengths = np.array([len(states) for states in block])
        padded = np.zeros((len(block), lengths.max(), block[0].shape[1]), np.float16)
        for row, states in enumerate(block):
            padded[row, : len(states)] = states
        real = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])
        yield slice(start, start + size), torch.from_numpy(padded).to(device).float(), real.to(device)


def masked_mean(states: Tensor, real: Tensor) -> Tensor:
    shares = real / real.sum(1, keepdim=True)
    return (shares.unsqueeze(1) @ states).squeeze(1)
