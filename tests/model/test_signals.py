"""The default model's parts against plain, dense arithmetic."""

import numpy as np
import pytest
import torch
from scipy import special

from cup.model import softmax
from cup.model.pools import Pools
from cup.ranking.vectors import Matrix, Vectors
from cup.settings.training import TrainSettings
from cup.training import blend, co_reviews


@pytest.fixture
def histories():
    return Matrix((np.random.default_rng(0).random((60, 30)) < 0.15).astype(np.float32))


def test_neighbours_are_the_same_in_blocks(histories, monkeypatch):
    weighted = histories.toarray() / histories.sum(axis=1).clip(1)[:, None] ** 0.25
    together = weighted.T @ weighted
    lengths = np.sqrt(np.diag(together) + co_reviews.SHRINKAGE)
    np.fill_diagonal(together, 0)
    monkeypatch.setattr(co_reviews, "PAIRS_PER_BLOCK", 200)
    found = co_reviews.neighbours(histories, 0).toarray()
    np.testing.assert_allclose(found, np.sqrt(together / np.outer(lengths, lengths)), atol=1e-5)


def test_the_loss_is_a_softmax_that_never_sees_the_item_it_predicts(histories):
    pools = Pools(np.arange(61) * 30, np.tile(np.arange(30), 60), np.zeros(1800, np.float32))
    epoch = list(softmax.batches(histories, pools, TrainSettings(), np.random.default_rng(0)))
    pairs = [
        pair
        for batch in epoch
        for pair in zip(batch.users[batch.owners], batch.candidates[batch.reviewed], strict=True)
    ]
    assert sorted(pairs) == sorted(zip(*histories.nonzero(), strict=True))

    batch, expected = epoch[0], 0
    profiles, items = (
        torch.nn.functional.normalize(torch.randn(len(rows), 8)) for rows in (batch.users, batch.candidates)
    )
    for owner, item in zip(batch.owners, batch.reviewed, strict=True):
        others = [other for other in batch.reviewed[batch.owners == owner] if other != item]
        taste = torch.nn.functional.normalize(items[others].sum(0), dim=0)
        for query, weight in ((taste, bool(others)), (profiles[owner], softmax.PROFILE_LOSS)):
            logits = softmax.SHARPNESS * items @ query + torch.from_numpy(batch.offsets)
            logits[others] = -torch.inf
            expected -= weight * logits.log_softmax(0)[item]
    assert float(softmax.softmax_loss(batch, profiles, items, 0)) == pytest.approx(float(expected), rel=1e-4)


def test_the_blend_recovers_planted_weights_and_never_turns_a_signal_against_an_item():
    random, users, items = np.random.default_rng(0), 3000, 300
    sides = [{name: Vectors.of(random.normal(0, 0.4, (count, 4))) for name in blend.USUAL} for count in (users, items)]
    is_new = np.arange(items) < 100
    planted = dict.fromkeys(blend.USUAL, (0, 0)) | {"towers": (4, 2), "words": (0.5, 3), "author": (-2, 1)}
    scores = blend.joined(sides[0]).scores(blend.joined(blend.weighted(sides[1], planted, is_new)))
    liked = [random.choice(items, p=chances) for chances in special.softmax(scores.astype(float), axis=1)]
    sought = Matrix((np.ones(users), (np.arange(users), liked)), (users, items))
    quiz = blend.Quiz(sought, Matrix((users, items)), np.ones(items, bool), is_new)
    weights, _ = blend.fit_blend(*sides, quiz, blend.USUAL)
    for name, pair in planted.items():
        assert weights[name] == pytest.approx(np.clip(pair, 0, None), abs=0.4), name
    assert weights["author"][0] == 0


@pytest.mark.parametrize("share", [0.1, 0.4])
def test_the_prior_for_new_items_does_not_depend_on_how_much_is_held_out(share):
    """All items are liked equally often, but all of a new one's likes are sought and only a share of another's."""
    random, users, is_new = np.random.default_rng(0), 4000, np.arange(200) < 30
    people = dict.fromkeys(blend.USUAL, Vectors.of(np.ones((users, 1))))
    items = dict.fromkeys(blend.USUAL, Vectors.of(np.zeros((200, 1)))) | {
        "popularity": Vectors.of(1.0 * is_new[:, None])
    }
    chances = np.where(is_new, 1, share)
    liked = random.choice(200, users, p=chances / chances.sum())
    sought = Matrix((np.ones(users), (np.arange(users), liked)), (users, 200))
    quiz = blend.Quiz(sought, Matrix((users, 200)), np.ones(200, bool), is_new, -np.log(share))
    assert blend.fit_blend(people, items, quiz, blend.USUAL)[0]["popularity"][1] == pytest.approx(0, abs=0.15)
