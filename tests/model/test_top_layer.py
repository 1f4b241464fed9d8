"""The fast path against the plain transformers model, on padded batches."""

import shutil
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from cup.model.architectures import ARCHITECTURES
from cup.model.encoder import Encoder, load_pretrained
from cup.model.tokenizer import load_tokenizer

TEXTS = ["A slow-burn mystery set in Iceland, with a sleepless detective.", "Dragons!", "", "Bread, and how to bake it"]


@pytest.fixture(scope="module", params=["pretrained", *ARCHITECTURES])
def folder(request, checkpoint, tmp_path_factory):
    """The real default encoder, and a small random model of each family."""
    if request.param == "pretrained":
        return checkpoint.folder
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "initializer_range": 0.2}
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(request.param, vocab_size=30522, **sizes))
    for parameter in model.parameters():  # biases and norms start out constant, which would hide mistakes
        parameter.data += 0.1 * torch.randn_like(parameter)
    folder = tmp_path_factory.mktemp(request.param)
    model.save_pretrained(folder)
    shutil.copyfile(checkpoint.folder / "tokenizer.json", folder / "tokenizer.json")
    return folder


def top_of(model):
    return model.get_submodule(ARCHITECTURES[model.config.model_type].layers)[-1]


def plain_run(folder, rounded=False):
    """`rounded` gives the top layer its input in half precision, as the cache does."""
    model = load_pretrained(AutoModel, folder)
    if rounded:
        top_of(model).register_forward_pre_hook(lambda _, given: (given[0].half().float(), *given[1:]))
    tokenizer = load_tokenizer(folder)
    tokenizer.enable_padding(pad_id=model.config.pad_token_id)
    batch = tokenizer.encode_batch(TEXTS)
    ids, real = torch.tensor([text.ids for text in batch]), torch.tensor([text.attention_mask for text in batch])
    output = model(input_ids=ids, attention_mask=real, output_hidden_states=True)
    below = [states[: mask.sum()].detach() for states, mask in zip(output.hidden_states[-2], real, strict=True)]
    return model, below, output.last_hidden_state, real


def test_cached_states_are_the_plain_models_in_half_precision(folder, monkeypatch):
    monkeypatch.setattr("cup.model.encoder.reduced_precision", lambda device: nullcontext())
    _, below, _, _ = plain_run(folder)
    cached = dict(Encoder(folder).token_states(TEXTS, 128))
    for row, expected in enumerate(below):
        np.testing.assert_allclose(cached[row], expected, rtol=1e-3, atol=1e-4)


def test_this_machines_fastest_precision_moves_states_by_under_a_percent(checkpoint):
    _, below, _, _ = plain_run(checkpoint.folder)
    for row, found in Encoder(checkpoint.folder).token_states(TEXTS, 128):
        assert np.linalg.norm(found - below[row].numpy()) < 0.01 * np.linalg.norm(below[row])


@pytest.mark.parametrize("pooling", ["first-token", "mean"])
def test_outputs_and_gradients_match_the_plain_model(folder, pooling):
    model, below, last, real = plain_run(folder, rounded=True)
    expected = last[:, 0] if pooling == "first-token" else (last * real[..., None]).sum(1) / real.sum(1, keepdim=True)
    top = Encoder(folder).top_layer().cpu()
    found = top([states.half().numpy() for states in below], pooling)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)

    direction = torch.randn(expected.shape, generator=torch.Generator().manual_seed(0))
    (found * direction).sum().backward()
    (expected * direction).sum().backward()
    for name, plain in top_of(model).named_parameters():
        (ours,) = [p for p in top.parameters() if torch.equal(p, plain)]
        gradient = torch.zeros_like(ours) if ours.grad is None else ours.grad  # the key bias cancels
        torch.testing.assert_close(gradient, plain.grad, rtol=1e-3, atol=1e-3, msg=name)


def test_the_mean_as_query_is_what_the_plain_layer_gives_for_an_unattended_extra_position(checkpoint):
    model, below, _, _ = plain_run(checkpoint.folder)
    states = below[0].half().float()
    extended = torch.cat([states, states.mean(0, keepdim=True)])[None]
    unattended = torch.zeros(1, 1, 1, len(states) + 1).index_fill(3, torch.tensor(len(states)), -torch.inf)
    expected = model.encoder.layer[-1](extended, unattended)[0, -1]
    found = Encoder(checkpoint.folder).top_layer().cpu()([text.half().numpy() for text in below], "mean-query")[0]
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
