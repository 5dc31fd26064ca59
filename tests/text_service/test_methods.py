import numpy as np
import pytest
from gensim.models import LdaModel
from sklearn.svm import SVC

from infra.errors import Problem
from text_service.classifiers import model_file
from text_service.learning import lda_fitting, lesson, recipes
from text_service.learning.comparison import LEARNERS, compare, split
from text_service.learning.examples import Examples
from text_service.learning.lesson import learn
from text_service.learning.topics import ROUNDS, Topics

ODD_TEXTS = ["", "qwertz", "door door door 4711", "Kompressor 道岔无表示", "?"]


@pytest.fixture(scope="module")
def table(fault_rows):
    return [text for text, _ in fault_rows], [label for _, label in fault_rows]


@pytest.fixture(scope="module")
def lessons(table, tokenizer):
    return {method: learn(*table, tokenizer, method=method) for method in ("auto", "ngram-svm", "lda-svm")}


@pytest.fixture(params=["auto", "ngram-svm", "lda-svm"])
def taught(request, lessons):
    return lessons[request.param]


def test_every_method_answers_alike_alone_in_a_batch_and_from_its_file(taught, table, jieba_cache, tmp_path):
    batch, classifier = ODD_TEXTS + table[0] + [""], taught.classifier
    model_file.save(classifier, tmp_path / "model.npz")
    stored = model_file.load(tmp_path / "model.npz", jieba_cache)
    assert classifier.classify(batch) == [stored.classify([text])[0] for text in batch]
    assert (stored.topics(), stored.topic_mix(batch)) == (classifier.topics(), classifier.topic_mix(batch))
    assert stored.knows_chinese


def test_every_method_learns_and_doubts_what_it_has_not_met(taught, table):
    given = [one["label"] for one in taught.classifier.classify(table[0])]
    assert np.mean(np.array(given) == table[1]) > 0.8
    assert all(one["uncertain"] for one in taught.classifier.classify(["", "qwertz xkcd"]))


def test_the_best_candidate_is_taken_and_the_confusion_adds_up(taught):
    evaluation = taught.evaluation
    assert evaluation.macro_f1 == max(evaluation.candidates.values())
    assert {label: sum(row.values()) for label, row in evaluation.confusion.items()} == {
        one.label: one.rows for one in evaluation.labels
    }


def test_auto_names_each_of_its_candidates(lessons):
    assert len(lessons["auto"].evaluation.candidates) == len(recipes.AUTO)
    assert lessons["auto"].method in lessons["auto"].evaluation.candidates
    assert list(lessons["ngram-svm"].evaluation.candidates) == ["ngram-svm"]


def test_only_lda_has_topics(lessons):
    assert lessons["auto"].classifier.topics() is lessons["auto"].classifier.topic_mix(["door"]) is None
    classifier = lessons["lda-svm"].classifier
    [mix] = classifier.topic_mix(["door jammed open"])
    assert sum(mix) == pytest.approx(1, abs=0.01)
    assert "jammed" in dict(classifier.topics()[np.argmax(mix)])


def test_lda_takes_two_rows(tokenizer):
    classifier = learn(["door jammed", "air leak"], ["doors", "air"], tokenizer, method="lda-svm").classifier
    assert [one["label"] for one in classifier.classify(["door jammed", "air leak"])] == ["doors", "air"]


def test_topics_are_chosen_on_a_sample_and_judged_on_every_row(table, tokenizer, monkeypatch):
    monkeypatch.setattr(lesson, "TOPIC_TRIAL_TEXTS", 20)
    monkeypatch.setattr(lda_fitting, "MOST_POINTS", 30)
    evaluation = learn(*table, tokenizer, method="lda-svm").evaluation
    assert sum(one.rows for one in evaluation.labels) == len(table[0])


def test_a_mislabelled_row_is_suspected_at_its_place_among_the_texts(table, tokenizer):
    texts, labels = ["?", *table[0], "door jammed open"], ["doors", *table[1], "compressor"]
    [suspect] = learn(texts, labels, tokenizer).suspects
    assert (suspect.row, suspect.suggested) == (len(texts) - 1, "doors")


def test_topic_mixes_equal_those_of_gensim_from_the_same_start():
    class EvenStart:
        def gamma(self, shape, scale, size):
            return np.ones(size)

    draw, words = np.random.default_rng(0), [f"w{at}" for at in range(30)]
    counts = draw.poisson(0.4, (50, len(words)))
    corpus = [[(at, count) for at, count in enumerate(row.tolist()) if count] for row in counts]
    model = LdaModel(corpus, 5, iterations=ROUNDS, gamma_threshold=0, random_state=0, dtype=np.float64)
    model.random_state = EvenStart()
    shares, _ = model.inference(corpus)
    topics = Topics({word: at for at, word in enumerate(words)}, model.expElogbeta.T, model.alpha)
    mix = topics.mix(topics.bags([np.repeat(words, row).tolist() for row in counts]))
    assert mix == pytest.approx(shares / shares.sum(axis=1, keepdims=True), abs=1e-5)


@pytest.mark.parametrize("label_count", [2, 5])
def test_rbf_scores_equal_those_of_scikit_learn(label_count):
    draw = np.random.default_rng(0)
    points, new, labels = draw.random((100, 4)), draw.random((200, 4)), np.arange(100) % label_count
    ours = lda_fitting.fit_rbf(points, labels)
    theirs = SVC(C=lda_fitting.COST, gamma=float(ours.scale) ** 2, decision_function_shape="ovo")
    duels = theirs.fit(points, labels).decision_function(new)
    expected = -duels[:, None] if label_count == 2 else duels
    assert np.array([ours.duels(point) for point in new]) == pytest.approx(expected, abs=5e-3)
    assert [ours.scores(point).argmax() for point in new] == theirs.predict(new).tolist()


def test_the_comparison_has_every_learner_in_both_spaces(table, tokenizer):
    rows = compare(*table, tokenizer)
    assert [(one.space, one.learner) for one in rows] == [
        (space, learner) for space in ("words", "topics") for learner in LEARNERS
    ]
    assert rows[4].f1 > 0.9


def test_the_split_keeps_repeats_on_one_side(table, tokenizer):
    seen, held = split(Examples.of(table[0] * 2, table[1] * 2, tokenizer))
    assert not set(map(tuple, seen.texts)) & set(map(tuple, held.texts))
    assert len(held.texts) / (2 * len(table[0])) == pytest.approx(0.3, abs=0.06)


def test_two_texts_are_too_few_to_compare_on(tokenizer):
    with pytest.raises(Problem, match="too few texts"):
        compare(["door", "leak"], ["doors", "air"], tokenizer)
