"""Which pieces each method prefers."""

import polars as pl
import pytest

from cup.errors import CupError
from cup.profiles.keyphrases import keyphrases

REMARK = "The stealth missions reward patience and careful planning."
NOISE = {
    "typos": "The gmaepaly is awsoem and the grpahcis are definately amzaign.",
    "link": "https://example.org/phantasmagoria/labyrinthine-soliloquy?utm=zeitgeist",
    "bare link": "store.example.com/phantasmagoria/labyrinthine-soliloquy-zeitgeist-kaleidoscope",
    "art": "░░▄▀▀▄░░ (╯°□°)╯︵ ┻━┻ ¯\\_(ツ)_/¯",
    "one word": "Phantasmagoric!",
    "chant": "Kaboom kaboom kaboom kaboom kaboom kaboom kaboom kaboom kaboom kaboom.",
    "held key": "Ultra " + "a" * 60,
    "markup": "[h1][b][url=phantasmagoria][/url][/b][/h1]",
}


@pytest.mark.parametrize("noise", NOISE)
def test_noise_does_not_crowd_out_a_remark(profile, noise):
    assert profile(f"{NOISE[noise]}\n{REMARK}", budget=12) == [REMARK]


@pytest.mark.parametrize("noise", ["link", "bare link", "art", "chant", "held key", "markup"])
def test_noise_with_no_content_is_left_out_even_if_there_is_room(profile, noise):
    assert profile(f"{NOISE[noise]}\n- {REMARK}") == [REMARK]


def test_a_repeat_is_dropped_and_an_echo_goes_last(profile):
    echo, plain = "The stealth missions reward patience and some planning.", "I had a good time with my friends."
    assert profile(REMARK, REMARK.upper(), echo, plain) == [REMARK, plain, echo]


def test_sentences_are_ranked_by_the_rarity_of_their_words(profile):
    common, rare = "It was very good and I would like more of it.", "Scurvy decimates the marooned whalers."
    assert profile(f"{common} {rare} {REMARK}", tidy=False) == [rare, REMARK, common]


def test_untidy_sentences_score_the_mean_of_their_known_words(profile):
    assert profile(f"{REMARK} Xqzzyv labyrinthine.", tidy=False) == ["Xqzzyv labyrinthine.", REMARK]


def test_an_abbreviation_ends_no_sentence_and_a_line_break_does(profile):
    sentences = ["Dr. Rae walked 3.5 miles with Mr. Franklin.", "Good maps", "Fine prose"]
    assert profile(f"{sentences[0]} Good maps\r\nFine prose", method="all-text") == sentences


def test_phrases_are_ranked_by_use_times_rarity(profile):
    texts = "A labyrinth with a dragon.", "The dragon sleeps.", "That dragon again, gmaepaly."
    assert profile(*texts, method="weighted-phrases")[:2] == ["dragon", "labyrinth"]
    assert not {"the", "gmaepaly"} & set(profile(*texts, method="weighted-phrases"))


@pytest.mark.parametrize(
    ("ngram", "expected"),
    [
        (2, {"turn based", "based combat", "haunted castles", "cunning goblins"}),
        (3, {"turn based combat", "castles with cunning"}),
    ],
)
def test_a_phrase_does_not_run_across_punctuation_or_numbers(profile, ngram, expected):
    text = "Turn-based combat, haunted castles with cunning goblins - bosses 3 dragons. Wizards."
    assert set(profile(text, method="weighted-phrases", ngram=ngram)) == expected


def test_the_seed_decides_random_sentences(profile):
    text = " ".join(f"The {animal} ran." for animal in ["cat", "dog", "fox", "hen", "owl", "pig", "rat", "elk"])
    first, again, other = (profile(text, method="random-sentences", seed=seed) for seed in (0, 0, 1))
    assert first == again != other
    assert sorted(first) == sorted(other)


def test_similar_sentences_take_each_items_closest_in_turn(profile, checkpoint):
    parcel, gift = "My parcel came a day late in a damaged box.", "I gave it to my aunt for her birthday last year."
    polar, bread = (
        "The frozen sailors haul sledges over the polar sea.",
        "My loaves now rise well and have a good crust.",
    )
    chosen = profile(
        f"{parcel} {polar}", f"{gift} {bread}", method="similar-sentences", sentence_model=str(checkpoint.folder)
    )
    assert chosen == [polar, bread, parcel, gift]


def test_t5_finds_what_a_review_is_about_and_never_parrots_the_question(profile, models):
    texts = "This is a pretty decent puzzle game.", "Aster and Katie are cousins who solve a murder in the Utah desert."
    phrases = profile(*texts, method="t5-keywords", **models)
    assert any("Aster" in phrase for phrase in phrases)
    assert "ten keyphrases" not in phrases


def test_a_models_lists_become_phrases_that_take_turns():
    written = ["Keyphrases:\n1. **Polar history**\n2. Warhammer 40,000\n- sledges.", '"bread"; polar history, ovens']
    phrases = keyphrases(pl.DataFrame({"user_id": "ann", "item_id": None, "text": written}))
    assert phrases["text"].to_list() == ["Polar history", "bread", "Warhammer 40,000", "sledges", "ovens"]


def test_an_unknown_language_is_named(profile):
    with pytest.raises(CupError, match="language='xx' has no word list"):
        profile(REMARK, language="xx")
