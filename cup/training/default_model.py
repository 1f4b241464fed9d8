"""The default model: the towers and a few plain signals, as one pair of vectors."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from safetensors.torch import load_file, save_file
from scipy import sparse

from cup.model.encoder import Encoder
from cup.model.reader import Reader, Texts, embed
from cup.model.readings import READINGS, Readings
from cup.model.softmax import SoftmaxTowers
from cup.ranking.top_k import strongest
from cup.ranking.vectors import Floats, Matrix, Rows, Vectors
from cup.settings import Settings
from cup.training import blend
from cup.training.co_reviews import damped, periods
from cup.training.lessons import People
from cup.training.lexicon import WORDS_PER_TEXT, Described, Lexicon

# That somebody chose an item says much about their interests, even if it then let them down.
DISLIKE = 0.5
# A profile's words count by the square of its share: little beside a history, and much where they are all there is.
OWN_WORDS = 4
USERS_PER_BLOCK = 8192


@dataclass
class Choices:
    """What validation decided. The refit, which has none, inherits it."""

    epochs: int
    weights: blend.Weights = field(default_factory=blend.USUAL.copy)
    profile_weight: float = 0.5
    soft_labels: float = 0.0


@dataclass
class DefaultModel:
    settings: Settings
    towers: SoftmaxTowers
    """Its table has a row for each of the lexicon's learned terms, and then one for each item."""
    lexicon: Lexicon
    marks: np.ndarray
    choices: Choices
    readings: Readings | None = None
    """Of the texts that it was trained on. Serving has no use for them, so `load` leaves them on the disk."""

    @classmethod
    def load(cls, encoder: Encoder, settings: Settings, saved: Callable[[str], Path]) -> Self:
        facts, weights = json.loads(saved("model.json").read_bytes()), load_file(saved("towers.safetensors"))
        towers = SoftmaxTowers(encoder.top_layer().requires_grad_(False), len(weights["table"]), settings.train)
        towers.load_state_dict(weights)
        lexicon = Lexicon(pl.read_parquet(saved("lexicon.parquet"), glob=False).rechunk(), facts["learned_terms"])
        marks, choices = np.array(facts["period_marks"]), Choices(**facts["choices"])
        return cls(settings, towers.to(encoder.device).eval(), lexicon, marks, choices)

    def save(self, folder: Path) -> None:
        facts = {"learned_terms": self.lexicon.learned, "period_marks": self.marks.tolist()}
        (folder / "model.json").write_text(json.dumps(facts | {"choices": asdict(self.choices)}))
        save_file(self.towers.state_dict(), folder / "towers.safetensors")
        self.lexicon.table.write_parquet(folder / "lexicon.parquet")
        if self.readings:
            self.readings.save(folder / READINGS)

    @property
    def trained_items(self) -> int:
        return len(self.towers.table) - self.lexicon.learned

    @property
    def edit_gain(self) -> float:
        return 1 / self.choices.profile_weight

    def reader(self, texts: Texts) -> Reader:
        return Reader(self.towers.top, texts, self.settings.train.pooling, self.readings)

    def unless(self, part: str, matrix: Matrix) -> Matrix:
        return Matrix(matrix.shape, dtype=np.float32) if part in self.settings.train.without else matrix

    def histories(self, people: People, items: int) -> Matrix:
        """people x items"""
        dislike = 0 if "dislikes" in self.settings.train.without else DISLIKE
        rows, liked = people.reviews["row"].to_numpy(), people.reviews["liked"].to_numpy()
        strengths = np.where(liked, 1, dislike).astype(np.float32)
        return (people.wrote @ Matrix((strengths, (np.arange(len(rows)), rows)), (len(rows), items))).sorted_indices()

    def users(self, people: People, items: pl.DataFrame, vectors: Vectors) -> Vectors:
        histories, words = self.histories(people, len(items)), self.lexicon.words(people.texts)
        tower = partial(self.towers.profiles, self.reader(people.profiles), self.lexicon.learnable(words))
        used = np.unique(histories.indices)
        known = Known(
            used, unit(vectors.dense[used, : self.settings.train.dimensions]), self.lexicon.describe(items[used])
        )
        everyone = np.arange(len(people.texts))
        own = Own(histories, embed(tower, everyone), words, self.periods(people))
        parts = np.split(everyone, range(USERS_PER_BLOCK, len(everyone), USERS_PER_BLOCK))
        return Vectors.stacked([blend.joined(self.user_signals(own[rows], known)) for rows in parts])

    def periods(self, people: People) -> Floats:
        shares: Floats = damped(people.wrote, 1) @ periods(people.reviews, self.marks)
        return shares

    def user_signals(self, own: "Own", known: "Known") -> dict[str, Vectors]:
        without, share = self.settings.train.without, self.choices.profile_weight
        damping = damped(own.histories)
        past = self.unless("history", damping[:, known.rows])
        # With no history, the profile has to speak for the whole user.
        shares = np.where(np.diff(past.indptr) > 0, share, 1).astype(np.float32) * ("profile" not in without)
        taste = unit(unit(past @ known.towers) + shares[:, None] * own.profiles)
        words = past @ known.described.words + sparse.diags_array(OWN_WORDS * shares**2) @ own.words
        return {
            "towers": Vectors.of(taste),
            "popularity": Vectors.of(np.ones((len(taste), 1), np.float32)),
            "time": Vectors.of(own.periods * ("time" not in without)),
            "neighbours": Vectors.of(self.unless("neighbours", damping[:, : self.trained_items])),
            "words": Vectors.of(self.unless("words", strongest(words, WORDS_PER_TEXT))),
            "author": Vectors.of(self.unless("author", (past @ known.described.authors).sign())),
        }

    def new_items(self, texts: Texts, items: pl.DataFrame) -> Vectors:
        described, count = self.lexicon.describe(items), len(items)
        nothing = Matrix((count, self.trained_items), dtype=np.float32)
        tower = partial(self.towers.items, self.reader(texts), self.unless("item-features", described.learned), nothing)
        signals = {
            "towers": embed(tower, np.arange(count)),
            "popularity": np.ones((count, 1), np.float32),
            "time": np.zeros((count, len(self.marks)), np.float32),
            "neighbours": nothing,
            "words": described.words,
            "author": described.authors,
        }
        return self.item_vectors({name: Vectors.of(part) for name, part in signals.items()}, np.ones(count, bool))

    def item_vectors(self, signals: blend.Signals, is_new: np.ndarray) -> Vectors:
        popularity, prior = self.choices.weights["popularity"]
        weights = self.choices.weights | {"popularity": (popularity, prior + self.settings.train.new_item_boost)}
        return blend.joined(blend.weighted(signals, weights, is_new))


@dataclass(frozen=True)
class Own:
    """What each of some users brings."""

    histories: Matrix
    profiles: Floats
    words: Matrix
    periods: Floats

    def __getitem__(self, rows: Rows) -> "Own":
        return Own(self.histories[rows], self.profiles[rows], self.words[rows], self.periods[rows])


@dataclass(frozen=True)
class Known:
    """The items that those users have reviewed."""

    rows: Rows
    towers: Floats
    described: Described


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return scaled
