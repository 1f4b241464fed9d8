import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cup.model.bags import bag_sums, dropout, survivors


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6), st.integers(-3, 3)), max_size=30))
def test_sums_and_their_gradient_are_those_of_a_dense_product(entries):
    owners, features, weights = np.array(sorted(entries), np.int64).reshape(-1, 3).T
    dense = np.zeros((4, 7), np.float32)
    np.add.at(dense, (owners, features), weights)
    table, direction = torch.arange(21.0).view(7, 3).requires_grad_(), torch.arange(12.0).view(4, 3)
    sums = bag_sums(table, features, owners, weights.astype(np.float32), 4)
    (sums * direction).sum().backward()
    torch.testing.assert_close(sums, torch.from_numpy(dense) @ table)
    torch.testing.assert_close(table.grad.to_dense(), torch.from_numpy(dense).T @ direction)
    assert table.grad.coalesce().indices()[0].tolist() == sorted(set(features))


@pytest.mark.parametrize("dropped", [0.2, 0.3, 0.5])
def test_dropout_drops_its_share_at_every_place_and_keeps_the_mean(dropped):
    torch.manual_seed(0)
    by_byte = survivors(800_000, dropped).view(-1, 8).float().mean(0)
    np.testing.assert_allclose(by_byte, 1 - dropped, atol=0.01)
    assert dropout(torch.ones(999, 333), dropped).mean() == pytest.approx(1, abs=0.01)
