"""The paper's model on the fast path, beside the plain loop: all layers on each batch's distinct texts.

Texts are synthetic and 128 tokens long. Only a few steps of the plain loop are timed, and scaled to the epoch by
their number of texts. It runs on the GPU if there is one, both sides in mixed precision.
"""

from functools import partial
from itertools import islice

import numpy as np
import torch
import typer
from transformers import AutoModel

from benchmarks.generated import sentences
from benchmarks.measure import Cost, report, timed
from cup.model.checkpoints import locate_encoder
from cup.model.encoder import Encoder, load_pretrained
from cup.model.loop import run_epoch
from cup.model.pairwise import PairwiseTowers, Pools, batches, pairwise_loss
from cup.model.reader import Reader, Texts
from cup.model.tokenizer import load_tokenizer
from cup.settings.training import TrainSettings

TOKENS, LIKES_PER_USER, POOL = 128, 4, 200
RECIPE = TrainSettings(batch_size=256, negatives_per_like=4, dimensions=200)


def main(model: str = "google-bert/bert-base-uncased", users: int = 1000, items: int = 500, steps: int = 1):
    random = np.random.default_rng(0)
    texts = [sentences(np.arange(count) % 100, 12, random).to_list() for count in (users, items)]
    likes = np.arange(users).repeat(LIKES_PER_USER), random.integers(items, size=users * LIKES_PER_USER)
    pools = Pools(np.arange(users + 1) * POOL, random.integers(items, size=users * POOL), np.zeros(users * POOL, "f4"))
    epoch = list(batches(likes, pools, RECIPE, random))
    encoder, states = Encoder(locate_encoder(model).folder), []

    def encode():
        for side in texts:
            found = dict(encoder.token_states(side, TOKENS))
            states.append(Texts.one_each([found[row] for row in range(len(side))]))

    def per_epoch(towers, readers, count):
        optimizer = torch.optim.Adam([p for p in towers.parameters() if p.requires_grad], 4e-4, fused=True)
        sides = partial(towers.users, readers[0]), partial(towers.items, readers[1])
        losses = (pairwise_loss(batch, *sides) for batch in islice(epoch, count))
        return timed(lambda: run_epoch(towers, optimizer, losses, "steps")) * (
            texts_in(epoch) / texts_in(epoch[:count])
        )

    def fast(pooling, count):
        towers = PairwiseTowers(encoder.top_layer(), RECIPE).to(encoder.device)
        return per_epoch(towers, [Reader(towers.top, side, pooling) for side in states], count)

    encoding = timed(encode)
    one_query = min((fast("mean-query", len(epoch)) for _ in range(3)), key=lambda cost: cost.seconds)
    exact_mean = fast("mean", steps)
    plain = per_epoch(*plain_towers(encoder, texts), steps)
    name = model.rpartition("/")[2]
    report(f"An epoch with {name}", one_query, "the plain loop", plain)
    ten = Cost(encoding.seconds + 10 * one_query.seconds)
    report("Ten epochs, encoding included", ten, "the plain loop", plain * 10)
    report("An epoch with exact mean pooling", exact_mean, "the plain loop", plain)


def texts_in(some_batches):
    return sum(len(np.unique(batch.users)) + len(np.unique(batch.items)) for batch in some_batches)


def plain_towers(encoder, texts):
    """The same heads and loss on the whole transformer, of which only the top layer has gradients."""
    towers = PairwiseTowers(encoder.top_layer(), RECIPE)
    towers.top = whole = load_pretrained(AutoModel, encoder.folder).requires_grad_(False)
    whole.encoder.layer[-1].requires_grad_(True)
    tokenizer = load_tokenizer(encoder.folder, TOKENS)

    def reader(side):
        tokens = torch.tensor([encoding.ids for encoding in tokenizer.encode_batch(side)], device=encoder.device)
        return lambda rows, head, _: head(whole(input_ids=tokens[rows]).last_hidden_state.mean(1))

    return towers.to(encoder.device), [reader(side) for side in texts]


if __name__ == "__main__":
    typer.run(main)
