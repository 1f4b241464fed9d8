import numpy as np
import polars as pl
import pytest
import pytrec_eval

from cup.evaluation.baselines import BASELINES, TrainingData
from cup.evaluation.evaluate import evaluate
from cup.evaluation.metrics import list_metrics, mean_ndcg, sampled_metrics
from cup.evaluation.protocols import Exam
from cup.evaluation.slices import slices_of
from cup.evaluation.split import held_out, split_reviews, training_reviews
from cup.evaluation.statistics import estimate, paired_difference
from cup.ranking.bm25 import SearchIndex, documents_of, queries_of
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Vectors
from cup.settings import Settings

SETTINGS = Settings()


@pytest.fixture(scope="module")
def split(reviews, items):
    return split_reviews(reviews, items, SETTINGS.split)


@pytest.fixture(scope="module")
def data(reviews, items, split):
    training = training_reviews(reviews, split)
    axes = Axes.of(training, items)
    genres = items.select(pl.col("tags").list.first()).to_dummies().to_numpy().astype(np.float32)
    return TrainingData(axes, training, Exam(axes, training, held_out(split, "validation"), 0), genres.copy)


@pytest.fixture(scope="module")
def exam(data, split):
    return Exam(data.axes, split.filter(pl.col("part") != "test"), held_out(split, "test"), 0)


@pytest.fixture(scope="module")
def model(data):
    random = np.random.default_rng(0)
    return tuple(Vectors.of(random.normal(size=(count, 8))) for count in data.axes.shape)


def assert_same(ours, questions, answers, measures):
    theirs = pytrec_eval.RelevanceEvaluator(questions, set(measures.values())).evaluate(answers)
    for metric, measure in measures.items():
        rows = ours.filter(metric=metric)
        expected = np.mean([figures[measure.replace(".", "_")] for figures in theirs.values()])
        assert rows["total"].sum() / rows["count"].sum() == pytest.approx(expected)
        assert expected > 0


def test_full_catalogue_metrics_match_pytrec_eval(data, split, exam, model):
    scores, items = model[0].scores(model[1]), data.axes.items
    known = split.filter(pl.col("part") != "test").join(items, on="item_id")
    questions = {user: dict.fromkeys(liked, 1) for user, liked in exam.likes.group_by("user_id").agg("item_id").rows()}
    answers = {}
    for user in questions:
        row, read = scores[data.axes.users.index_of(user)], set(known.filter(user_id=user)["work_id"])
        listed = zip(items["item_id"], items["work_id"], row.tolist(), strict=True)
        answers[user] = {item: score for item, work, score in listed if work not in read}
    measures = {"ndcg@10": "ndcg_cut.10", "p@1": "P.1", "recall@10": "recall.10", "mrr": "recip_rank"}
    ranked = exam.full(*model)
    assert_same(list_metrics(ranked.likes), questions, answers, measures)
    shown = {item for scored in answers.values() for item in sorted(scored, key=scored.get)[-10:]}
    assert ranked.coverage == pytest.approx(len(shown) / len(items))


def test_sampled_metrics_match_pytrec_eval(data, exam, model):
    scores, rivals = model[0].scores(model[1]), exam.uniform_rivals
    questions, answers = {}, {}
    for like, (user, item) in enumerate(zip(*data.axes.rows(exam.likes), strict=True)):
        questions[str(like)] = {str(item): 1}
        answers[str(like)] = {str(other): float(scores[user, other]) for other in [item, *rivals[[like]].indices]}
    measures = {"ndcg@5": "ndcg_cut.5", "p@1": "P.1", "recall@5": "recall.5", "mrr": "recip_rank"}
    assert_same(sampled_metrics(exam.against(rivals, *model).likes), questions, answers, measures)


def test_ranks_are_the_same_in_small_blocks(exam, model, monkeypatch):
    def ranks():
        return [exam.full(*model).likes.rows(), exam.against(exam.uniform_rivals, *model).likes.rows()]

    whole = ranks()
    monkeypatch.setattr("cup.ranking.top_k.SCORES_PER_BLOCK", 1000)
    assert ranks() == whole


def test_rivals_are_a_hundred_items_that_are_not_the_users(data, reviews, exam):
    index = SearchIndex.build(documents_of(data.axes.items))
    users, liked = data.axes.rows(exam.likes)
    own = data.axes.reviewed(reviews)[users].toarray() > 0
    for rivals in (exam.uniform_rivals.toarray(), searched := exam.search_rivals(index).toarray()):
        assert (rivals.max(), set(rivals.sum(axis=1)), rivals[own].sum()) == (1, {100}, 0)
    matches = index.scores(queries_of(data.axes.items).gather(liked))
    assert (np.where(searched, matches, np.inf).min(1) >= np.where(own | (searched > 0), -np.inf, matches).max(1)).all()


def test_a_constant_scorer_does_no_better_than_chance(data, exam):
    constant = [Vectors.of(np.ones((count, 1))) for count in data.axes.shape]
    assert exam.full(*constant).likes["rank"].mean() == pytest.approx(len(data.axes.items) / 2, rel=0.2)
    assert exam.against(exam.uniform_rivals, *constant).likes["rank"].mean() == pytest.approx(51, rel=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_a_constant_scorer_has_no_luck_with_an_item_that_everybody_likes(items, seed):
    catalogue = items.head(20).with_columns(work_id="item_id")
    users = pl.DataFrame({"user_id": [f"u{number:04}" for number in range(2000)], "liked": True, "evaluated": True})
    sought = users.join(catalogue.select("item_id").head(2), how="cross")
    axes = Axes.of(sought, catalogue)
    exam, constant = Exam(axes, sought.clear(), sought, seed), [Vectors.of(np.ones((n, 1))) for n in axes.shape]
    ranked = exam.full(*constant).likes
    assert ranked["rank"].mean() == pytest.approx(10.5, rel=0.05)
    assert not ranked.select("user_id", "rank").is_duplicated().any()
    assert exam.against(exam.uniform_rivals, *constant).likes["rank"].mean() == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize("name", ["als", "tfidf", "untuned-encoder"])
def test_each_personal_baseline_recovers_the_planted_tastes(data, exam, name):
    found, popular = (mean_ndcg(exam.full(*BASELINES[which](data)).likes) for which in (name, "popularity"))
    assert found > 1.5 * popular


def test_slices_divide_the_likes_by_user_and_by_item(data, exam):
    slices = slices_of(exam.likes, data.reviews)
    counts = data.reviews.filter("liked").group_by("user_id").len()
    sporadic, regular, heavy = (slices[s].join(counts, on="user_id")["len"] for s in ("sporadic", "regular", "heavy"))
    assert sporadic.max() < regular.min() <= regular.max() < heavy.min()
    assert len(sporadic) + len(regular) + len(heavy) == len(slices["seen"]) + len(slices["unseen"]) == len(exam.likes)
    assert len(slices["unseen"]) > 0


def figures(totals):
    return pl.DataFrame({"user_id": range(len(totals)), "total": totals, "count": 1})


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    random = np.random.default_rng(0)
    intervals = [estimate(figures(random.exponential(size=200)), SETTINGS.evaluate).interval for _ in range(300)]
    assert 0.9 < np.mean([low < 1 < high for low, high in intervals]) < 0.98


def test_pairing_finds_a_small_steady_gain_and_no_gain_in_noise():
    random = np.random.default_rng(0)
    base, noise = random.exponential(size=300), random.normal(0, 0.01, 300)
    gain, none = (figures(base + noise - noise.mean() + step) for step in (0.01, 0))
    assert paired_difference(gain, figures(base), SETTINGS.evaluate).p_value < 0.01
    assert paired_difference(none, figures(base), SETTINGS.evaluate).p_value > 0.5


def test_the_table_has_every_model_protocol_and_slice(data, split, model):
    protocols, baselines = ("standard", "search", "new-items"), tuple(BASELINES)
    settings = SETTINGS.evaluate.model_copy(update={"protocols": protocols, "baselines": baselines, "resamples": 50})
    table, _ = evaluate(model, data, split, lambda: SearchIndex.build(documents_of(data.axes.items)), settings)
    assert set(table["model"]) == {"cup", *baselines}
    assert set(table["protocol"]) == {"full", *protocols}
    assert set(table["slice"]) == {"all", "sporadic", "regular", "heavy", "seen", "unseen"}
    assert table.filter(model="tfidf", protocol="full", slice="all", metric="ndcg@10")["p_value"].item() < 0.05
