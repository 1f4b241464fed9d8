import pytest

from cup.errors import CupError
from cup.settings import Settings
from cup.settings.load import flatten, load_settings, parse_assignments


def test_later_layers_win(tmp_path):
    config = tmp_path / "cup.toml"
    config.write_text("\ufeff[train]\r\nseed = 1\r\nepochs = 7\r\n[split]\r\nmax_users = 5", encoding="utf-8")
    settings = load_settings(parse_assignments(["train.seed = 2"]), "paper", config)
    assert (settings.train.seed, settings.train.epochs, settings.split.max_users) == (2, 7, 5)
    assert settings.split.method == "author-count"


@pytest.mark.parametrize("words", ["als,tfidf", "[als, tfidf]", '["als", "tfidf"]'])
def test_a_list_can_be_typed_in_any_usual_way(words):
    assert load_settings({"evaluate.baselines": words}).evaluate.baselines == ("als", "tfidf")


def test_every_setting_survives_being_flattened():
    paper = load_settings(preset="paper")
    assert load_settings(flatten(paper)) == paper != Settings()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train.epoch": "3"}, "Did you mean 'train.epochs'"),
        ({"budget": "64"}, "Did you mean 'profiles.budget'"),
        ({"train.epochs": "many"}, "train.epochs='many' is not valid"),
        ({"split.test": "nan"}, "split.test"),
        ({"split.cutoff": "2024-01-01"}, "needs split.method=time"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(CupError, match=message):
        load_settings(changes)


def test_the_paper_preset_is_the_authors_recipe():
    found = flatten(load_settings(preset="paper"))
    expected = {
        "split.method": "author-count",
        "split.min_authors": 3,
        "split.max_users": 0,
        "split.validation": 0.2,
        "split.test": 0.2,
        "profiles.budget": 128,
        "profiles.tidy": False,
        "encode.model": "google-bert/bert-base-uncased",
        "encode.item_tokens": 128,
        "train.pooling": "mean",
        "train.frozen": False,
        "train.dimensions": 200,
        "train.batch_size": 256,
        "train.negatives_per_like": 4,
        "train.epochs": 100,
        "train.patience": 10,
    }
    assert {name: found[name] for name in expected} == expected
