"""Encoding, weighted negatives and top 10, each on a small and a large synthetic input."""

from functools import partial
from itertools import product

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from sentence_transformers import SentenceTransformer

from benchmarks.generated import sentences
from benchmarks.measure import in_turns, precisions, report, timed
from cup.model.checkpoints import locate_encoder
from cup.model.encoder import Encoder
from cup.ranking.top_k import blocks, mask, top_k
from cup.ranking.vectors import Vectors
from cup.settings import Settings
from cup.threads import in_threads, one_blas_thread
from cup.training.negatives import mean_relatedness

random = np.random.default_rng(0)


def likes_of(users, items):
    rows = np.concatenate([np.arange(users), random.integers(users, size=4 * users)])
    pairs = (rows.astype(np.int32), random.integers(items, size=len(rows), dtype=np.int32))
    return sparse.csr_array((np.ones(len(rows), np.float32), pairs), (users, items))


def encoding(count, precision):
    """Ours includes the top layer, so that both sides end with a vector for each text."""
    name = Settings().encode.model
    texts = [text[: random.integers(60, 900)] for text in sentences(np.arange(count) % 100, 12, random)]
    encoder, peer = Encoder(locate_encoder(name).folder), SentenceTransformer(name, model_kwargs={"dtype": precision})
    top, peer.max_seq_length = encoder.top_layer().requires_grad_(False), 128
    ours, theirs = in_turns(
        lambda: top([states for _, states in encoder.token_states(texts, 128)], "mean-query"),
        lambda: peer.encode(texts),
        2,
    )
    report(f"Encoding {count:,} texts", ours, f"sentence-transformers in {precision}", theirs)


def negatives(users, items):
    settings, looped = Settings(), min(users, 200)
    likes, pools = likes_of(users, items), random.integers(items, size=(users, settings.negatives.pool))
    factors = random.normal(size=(items, settings.relatedness.factors)).astype(np.float32) / 8

    def ours():
        return [mean_relatedness(likes[rows], pools[rows], factors) for rows in blocks(users, pools[0].size * 64)]

    def loop():
        liked = np.split(likes.indices, likes.indptr[1:-1])
        return [
            [sum(min(max(factors[like] @ factors[item], 0), 1) for like in own) / len(own) for item in pool]
            for own, pool in zip(liked[:looped], pools, strict=False)
        ]

    np.testing.assert_allclose(np.vstack(ours())[:looped], loop(), atol=1e-5)
    peer = timed(loop) * (users / looped)
    report(f"Weighted negatives, {users:,} users", timed(ours, 3), "a per-pair loop", peer)


def top_ten(users, items, width=128):
    likes, peer = likes_of(users, items), AlternatingLeastSquares(factors=width)
    peer.user_factors, peer.item_factors = (random.normal(size=(n, width)).astype(np.float32) for n in (users, items))
    user_vectors, item_vectors = Vectors.of(peer.user_factors), Vectors.of(peer.item_factors)

    def best(rows):
        return top_k(mask(user_vectors[rows].scores(item_vectors), likes[rows]), 10)[1]

    def ours():
        return np.concatenate([*in_threads(best, blocks(users, items))])

    theirs = partial(peer.recommend, np.arange(users), sparse.csr_matrix(likes))
    assert (ours() == theirs()[0].ravel()).mean() > 0.999
    with one_blas_thread():  # as implicit advises
        limited = timed(theirs, 2)
    quickest = min(limited, timed(theirs, 2), key=lambda cost: cost.seconds)
    report(f"Top 10, {users:,} users x {items:,} items", timed(ours, 2), "implicit, at its best", quickest)


if __name__ == "__main__":
    for count, precision in product((200, 1000), precisions()):
        encoding(count, precision)
    for shape in ((2000, 1000), (100_000, 100_000)):
        negatives(*shape)
    for shape in ((10_000, 1000), (20_000, 100_000)):
        top_ten(*shape)
