import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from cup.model.checkpoints import locate
from cup.model.tokenizer import load_tokenizer
from cup.profiles.build import LIGHT_METHODS, build_profiles
from cup.profiles.token_counts import TokenCounter
from cup.settings.profiles import ProfileSettings

WORDS = [
    "the",
    "sledge",
    "Frostbite",
    "don't",
    "naïve",
    "宇宙飛行士",
    "🚀",
    "[SEP]",
    "</s>",
    "antidisestablishmentarianism",
    "10/10",
    "e.g.",
    "www.a.b",
]
MARKS = [" ", " ", " ", ". ", "! ", ", ", "\n", "\r\n", "\t", "\u00a0", "\u200b", "\x00", "\u0301", "-", ""]
prose = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(MARKS)).map("".join), max_size=80).map("".join)
texts = prose | st.text(max_size=200)
settings = st.builds(
    ProfileSettings,
    method=st.sampled_from(LIGHT_METHODS),
    budget=st.integers(8, 64),
    chunks=st.integers(1, 3),
    item_share=st.sampled_from([0.0, 0.0, 0.05, 0.5, 1.0]),
    tidy=st.booleans(),
    ngram=st.integers(1, 3),
)


@pytest.fixture(scope="module", params=["word pieces", "bytes", "sentence pieces"])
def any_tokenizer(request, tokenizer):
    if request.param == "sentence pieces":
        return load_tokenizer(locate("google/flan-t5-small").folder)
    if request.param == "word pieces":
        return tokenizer
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet, special = pre_tokenizers.ByteLevel.alphabet(), ["<s>", "</s>"]
    trainer = trainers.BpeTrainer(initial_alphabet=alphabet, special_tokens=special, show_progress=False)
    trained.train_from_iterator([" ".join(WORDS[1:5])], trainer)
    trained.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0))
    return trained


@given(written=st.lists(texts, min_size=1, max_size=4), settings=settings)
def test_any_text_fits_the_budget_in_any_tokenizer(any_tokenizer, reviews_of, items, written, settings):
    rows = [(f"user-{n % 2}", items["item_id"][n], 5, text) for n, text in enumerate(written)]
    profiles = build_profiles(reviews_of(*rows), items, settings, any_tokenizer)
    assert set(profiles["user_id"]) == {row[0] for row in rows}
    for _, chunk, text, tokens, pieces in profiles.rows():
        assert tokens == len(any_tokenizer.encode(text)) <= settings.budget
        assert chunk < settings.chunks
        assert pieces
        assert all(piece["text"] in text for piece in pieces)


@given(written=st.lists(texts, max_size=5))
def test_counting_by_word_agrees_with_the_tokenizer(any_tokenizer, written):
    counts = TokenCounter(any_tokenizer)(pl.Series(written, dtype=pl.String))
    assert counts.tolist() == [len(any_tokenizer.encode(text, add_special_tokens=False)) for text in written]


@given(lengths=st.lists(st.integers(1, 300), min_size=1, max_size=20), budget=st.integers(8, 128))
def test_enough_text_fills_half_of_the_budget_or_more(profile, tokenizer, lengths, budget):
    text = "\n".join(" ".join(["ice"] * length) for length in lengths)
    used = sum(len(piece.split()) for piece in profile(text, method="all-text", tidy=False, budget=budget))
    assert min(sum(lengths), (budget - 2) / 2) <= used <= budget - 2


def test_a_sentence_that_does_not_fit_makes_way_for_one_that_does(profile):
    text = "One two three four five six seven. This one is far too long for what is left. Short one."
    assert profile(text, method="all-text", budget=14) == ["One two three four five six seven.", "Short one."]


def test_a_sentence_longer_than_the_budget_is_cut_between_words(profile):
    assert profile("The antidisestablishmentarianism debate went on.", budget=8) == ["The"]


def test_further_chunks_hold_what_the_first_could_not(profile):
    text = "Sailors cross the ice. Bakers knead the dough. Pilots land the plane."
    assert [len(profile(text, method="all-text", budget=9, chunks=chunks)) for chunks in (1, 2, 5)] == [1, 2, 3]
