"""What every model must do, on a synthetic bookshop with planted tastes and a small encoder."""

from dataclasses import replace
from typing import get_args

import numpy as np
import polars as pl
import pytest
import torch

from cup.demo.generate import synthetic_bookshop
from cup.evaluation.split import held_out, split_reviews, training_reviews
from cup.model import loop
from cup.model.encoder import Encoder
from cup.model.reader import Texts
from cup.model.tokenizer import load_tokenizer
from cup.profiles.build import build_profiles
from cup.profiles.items import item_texts
from cup.ranking.pairs import Axes
from cup.settings.load import load_settings
from cup.settings.training import Part
from cup.training.lessons import Lessons, people_of
from cup.training.models import MODELS
from cup.training.negatives import read_pools, write_negatives
from cup.training.relatedness import item_factors

QUICK = {
    "cup": {"train.tuning_steps": 2, "train.epochs": 3},
    "paper": {"train.model": "paper", "train.batch_size": 64, "train.learning_rate": 1e-3, "train.frozen": True},
}
QUICK["paper"] |= {"train.negatives_per_like": 4, "negatives.method": "uniform", "train.patience": 12}


@pytest.fixture(scope="module")
def lessons_of(tiny_encoder, tmp_path_factory):
    encoder, settings = Encoder(tiny_encoder), load_settings()

    def states(texts):
        found = dict(encoder.token_states(texts.to_list(), 128))
        return Texts.one_each([found[row] for row in range(len(texts))], texts.hash().to_numpy())

    def make(reviews, items):
        reviews = reviews.with_columns(liked=pl.col("rating") >= 4).sort("user_id", "item_id")
        items = items.with_columns(work_id="item_id").sort("item_id")
        split = split_reviews(reviews, items, settings.split)
        reviews, pools = training_reviews(reviews, split), tmp_path_factory.mktemp("pools") / "negatives.parquet"
        profiles = build_profiles(reviews, items, settings.profiles, load_tokenizer(tiny_encoder))
        factors = item_factors(reviews, items, settings.relatedness)["vector"].to_numpy()
        write_negatives(reviews, items, factors, settings.negatives, pools)
        axes = Axes.of(reviews, items)
        people, texts = people_of(axes, reviews, profiles, states(profiles["text"])), states(item_texts(items))
        return Lessons(encoder, axes, people, texts, read_pools(pools, axes), held_out(split, "validation"))

    return make


@pytest.fixture(scope="module")
def lessons(lessons_of):
    return lessons_of(*synthetic_bookshop(readers=100, books_per_genre=10))


def fit(lessons, changes, start=None, savepoints=None):
    settings = load_settings(changes)
    fitted = MODELS[settings.train.model].fit(lessons, settings, start, savepoints)
    return fitted, fitted.model.users(lessons.people, lessons.axes.items, fitted.items).scores(fitted.items)


def share_in_favourite_genre(lessons, scores):
    """Of the users' best unreviewed items. Chance is a sixth."""
    axes, reviews = lessons.axes, lessons.people.reviews
    genres = axes.items["tags"].list.first().to_dummies().to_numpy()
    liked = axes.likes(reviews) @ genres
    best = np.where(axes.matrix(reviews).toarray(), -np.inf, scores).argmax(axis=1)
    return ((liked * genres[best]).sum(axis=1) == liked.max(axis=1)).mean()


@pytest.mark.parametrize("model", MODELS)
def test_it_recovers_the_planted_tastes_and_is_the_same_once_saved(lessons, model, tmp_path):
    fitted, scores = fit(lessons, QUICK[model])
    assert share_in_favourite_genre(lessons, scores) > {"cup": 0.8, "paper": 0.4}[model]
    fitted.model.save(tmp_path)
    loaded = MODELS[model].load(lessons.encoder, load_settings(QUICK[model]), tmp_path.joinpath)
    again = loaded.users(lessons.people, lessons.axes.items, fitted.items).scores(fitted.items)
    np.testing.assert_allclose(again, scores, atol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_the_number_of_threads_changes_scores_by_rounding_alone(lessons, model):
    """The catalogue has fewer items than the towers have dimensions, so most starting directions are undecided."""
    found, usual = [], torch.get_num_threads()
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            found.append(fit(lessons, QUICK[model] | {"train.epochs": 2})[1])
    finally:
        torch.set_num_threads(usual)
    np.testing.assert_allclose(*found, atol=0.02)


@pytest.mark.parametrize("frozen", [False, True])
def test_the_top_layer_is_tuned_unless_frozen(lessons, frozen):
    top = fit(lessons, QUICK["cup"] | {"train.frozen": frozen, "train.epochs": 1})[0].model.towers.top
    assert torch.equal(top.value.weight, lessons.encoder.top_layer().value.weight) == frozen


@pytest.mark.parametrize(
    ("model", "epochs_done", "damaged"), [("cup", 1, False), ("cup", 2, False), ("cup", 2, True), ("paper", 2, False)]
)
def test_training_that_was_cut_off_goes_on_to_the_same_result(
    lessons, model, epochs_done, damaged, tmp_path, monkeypatch
):
    changes, run_epoch, epochs = QUICK[model] | {"train.epochs": 3}, loop.run_epoch, []
    whole, expected = fit(lessons, changes)

    def dying(*given):
        epochs.append(run_epoch(*given))
        if len(epochs) == epochs_done + 1:
            raise KeyboardInterrupt
        return epochs[-1]

    monkeypatch.setattr(loop, "run_epoch", dying)
    with pytest.raises(KeyboardInterrupt):
        fit(lessons, changes, savepoints=tmp_path)
    for file in tmp_path.iterdir() if damaged else ():
        file.write_bytes(file.read_bytes()[:-4] + b"oops")
    resumed, scores = fit(lessons, changes, savepoints=tmp_path)
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    assert resumed.history == whole.history
    assert len(epochs) == len(whole.history) + 1 + epochs_done * damaged


def test_a_warm_start_keeps_the_top_layer_when_items_and_users_have_changed(lessons, lessons_of, tmp_path):
    parent, _ = fit(lessons, QUICK["cup"])
    parent.model.save(tmp_path)
    reviews, items = synthetic_bookshop(readers=105, books_per_genre=10)
    arrival = items.tail(1).with_columns(item_id=pl.lit("a-first-id"), description=pl.lit("Aardvarks abound."))
    tonight = lessons_of(reviews.filter(pl.col("item_id") > "book-002"), pl.concat([items[2:], arrival]))
    warm, scores = fit(tonight, QUICK["cup"], tmp_path.joinpath)
    assert torch.equal(warm.model.towers.top.value.weight, parent.model.towers.top.value.weight)
    assert [epoch["phase"] for epoch in warm.history] == ["towers"] * parent.details["epochs"]
    assert share_in_favourite_genre(tonight, scores) > 0.8


def test_a_warm_start_reads_only_new_texts_and_ends_as_if_it_had_read_all(lessons, lessons_of, tmp_path):
    fit(lessons, QUICK["cup"])[0].model.save(tmp_path)
    tonight = lessons_of(*synthetic_bookshop(readers=105, books_per_genre=10))
    profiles = tonight.people.profiles
    known = np.isin(profiles.keys, lessons.people.profiles.keys)
    assert 0 < known.sum() < len(known)

    def scores(**changes):
        people = replace(tonight.people, profiles=replace(profiles, **changes))
        return fit(replace(tonight, people=people), QUICK["cup"], tmp_path.joinpath)[1]

    only_new = [None if seen else states for seen, states in zip(known, profiles.states, strict=True)]
    np.testing.assert_allclose(scores(states=only_new), scores(keys=None), atol=1e-3)


def test_each_part_that_can_be_left_out_does_something(lessons):
    unvalidated, brief = replace(lessons, validation=None), {"train.frozen": True, "train.epochs": 1}
    _, whole = fit(unvalidated, brief)
    for part in get_args(Part):
        assert np.abs(fit(unvalidated, brief | {"train.without": [part]})[1] - whole).max() > 1e-3, part


def test_the_boost_raises_items_without_reviews_alone(lessons):
    brief = {"train.frozen": True, "train.epochs": 1}
    gain = fit(lessons, brief | {"train.new_item_boost": 2})[1] - fit(lessons, brief | {"train.new_item_boost": 0})[1]
    is_new = lessons.axes.matrix(lessons.people.reviews).sum(axis=0) == 0
    assert is_new.any()
    np.testing.assert_allclose(gain, np.broadcast_to(2 * is_new, gain.shape), atol=1e-4)
