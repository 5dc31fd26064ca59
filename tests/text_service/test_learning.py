import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from infra.errors import Problem
from text_service.classifiers import model_file
from text_service.learning import fitting
from text_service.learning.confidence import calibrate, probabilities
from text_service.learning.lesson import learn
from text_service.learning.recipes import USUAL
from text_service.learning.terms import grams_of, is_pair, terms_of

WORDS = [
    "Tür",
    "Tuerr",
    "schließt",
    "nicht",
    "Kompresor",
    "leak",
    "CTCS-3",
    "道岔",
    "车门无法",
    "the",
    "4711",
]
texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=8), max_size=8).map(" ".join)


def learned(rows, tokenizer, method="auto"):
    return learn([text for text, _ in rows], [label for _, label in rows], tokenizer, method=method)


@pytest.fixture(scope="module")
def classifier(fault_rows, tokenizer):
    return learned(fault_rows, tokenizer, "ngram-svm").classifier


class SlowSvm:
    """The n-gram SVM with every text's vector written out."""

    def __init__(self, bags, labels):
        lengths = {"gram": USUAL.grams, "word": USUAL.words, "pair": USUAL.pairs}
        seen = Counter(feature for bag in bags for feature in {one for one, _ in self.occurrences(bag)})
        rarity = {feature: 1 + math.log((1 + len(bags)) / (1 + times)) for feature, times in seen.items()}
        squares = Counter()
        for bag in bags:
            for feature, weight in self.occurrences(bag):
                squares[feature[0]] += (weight * rarity[feature]) ** 2 / len(bags)
        self.scale = {
            one: rarity[one] * lengths[one[0]] / math.sqrt(squares[one[0]]) for one in sorted(rarity)
        }
        balance = [len(labels) / len(set(labels)) / labels.count(label) for label in labels]
        vectors = csr_matrix([self.vector(bag) for bag in bags])
        self.svm = LinearSVC(C=USUAL.cost, dual=True, tol=0.01, random_state=0).fit(vectors, labels, balance)

    @staticmethod
    def occurrences(bag):
        for term, times in Counter(bag).items():
            own = ("pair" if is_pair(term) else "word", term)
            for feature in [own, *(("gram", gram) for gram in grams_of(term))]:
                yield feature, 1 + math.log(times)

    def vector(self, bag):
        values, squares = dict.fromkeys(self.scale, 0.0), 0.0
        for feature, weight in self.occurrences(bag):
            if feature in values:
                values[feature] += weight * self.scale[feature]
                squares += (weight * self.scale[feature]) ** 2
        return [value / math.sqrt(squares or 1) for value in values.values()]

    def scores(self, bag):
        scores = self.svm.decision_function([self.vector(bag)])[0]
        return scores - scores.mean()


@pytest.fixture(scope="module")
def slow(fault_rows, tokenizer):
    rows = [*fault_rows, *((label, label) for label in sorted({label for _, label in fault_rows}))]
    return SlowSvm([terms_of(tokenizer.words(text)) for text, _ in rows], [label for _, label in rows])


@given(text=texts)
def test_fast_scores_equal_the_slow_ones(classifier, slow, text):
    bag = terms_of(classifier.tokenizer.words(text))
    assert classifier.model.score([bag]).scores[0] == pytest.approx(slow.scores(bag), abs=1e-4)


@given(batch=st.lists(texts, max_size=8))
def test_a_text_gets_the_same_answer_alone_and_in_any_batch(classifier, batch):
    assert classifier.classify(batch) == [classifier.classify([text])[0] for text in batch]


def test_a_batch_too_large_for_one_go_keeps_its_order(classifier):
    batch = [f"{fault} {at} " * 3000 for at in range(8) for fault in ("door jammed", "Kompressor undicht")]
    assert [one["label"] for one in classifier.classify(batch)] == ["doors", "compressor"] * 8


def test_new_spellings_are_understood_and_the_deciding_words_named(classifier):
    door, air, points = classifier.classify(
        ["Im Depot: TUER schliesst nich", "Kompresor undicht", "道岔无表示"]
    )
    assert [one["label"] for one in (door, air, points)] == ["doors", "compressor", "signalling"]
    assert not any(one["uncertain"] for one in (door, air, points))
    assert set(door["evidence"][:2]) == {"TUER", "schliesst"}
    assert "Depot" not in door["evidence"]
    assert air["confidence"] + sum(one["confidence"] for one in air["alternatives"]) == pytest.approx(
        1, abs=1e-3
    )


@pytest.mark.parametrize(
    "text", ["", " ?! ", "the", "98765", "qwertz xkcd", "lovely weather today", "今天天气很好"]
)
def test_empty_or_unfamiliar_text_is_uncertain(classifier, text):
    [verdict] = classifier.classify([text])
    assert verdict["uncertain"]
    assert verdict["confidence"] < 0.5


def test_a_negation_turns_the_answer(tokenizer):
    rows = [("道岔无表示", "fault"), ("道岔有表示", "fine"), ("kein Druck", "fault"), ("Druck", "fine")]
    verdicts = learned(rows, tokenizer).classifier.classify([text for text, _ in rows])
    assert [one["label"] for one in verdicts] == [label for _, label in rows]


def test_a_label_with_one_row_is_learned_but_not_claimed(fault_rows, tokenizer):
    lesson = learned([*fault_rows, ("Stromabnehmer gebrochen", "pantograph")], tokenizer)
    assert lesson.classifier.classify(["Stromabnehmer gebrochen"])[0]["label"] == "pantograph"
    assert {one.label: one.recall for one in lesson.evaluation.labels}["pantograph"] == 0


def test_two_rows_are_enough(tokenizer):
    lesson = learned([("door jammed", "doors"), ("air leak", "air")], tokenizer)
    assert [one["label"] for one in lesson.classifier.classify(["door", "leak"])] == ["doors", "air"]


def test_repeats_do_not_make_random_labels_look_learnable(tokenizer):
    draw = random.Random(1)
    rows = [("".join(draw.choices("bcdfghklmnprst", k=9)), draw.choice("xy")) for _ in range(150)]
    evaluation = learned(
        [*rows, *((f"{text.upper()}!", label) for text, label in rows)], tokenizer
    ).evaluation
    assert evaluation.distinct_texts == 150
    assert evaluation.accuracy < 0.65


@pytest.mark.parametrize("sharpness", [1.0, 6.0])
def test_calibration_finds_the_sharpness_that_made_the_labels(sharpness):
    draw = np.random.default_rng(0)
    scores = draw.normal(0, 0.6, (5000, 4))
    labels = (sharpness * scores + draw.gumbel(size=scores.shape)).argmax(axis=1)
    assert calibrate(scores, np.ones(5000), labels) == pytest.approx(sharpness, rel=0.1)


def test_with_too_many_weights_the_commonest_features_stay(fault_rows, tokenizer, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_WEIGHTS", 3 * 100)
    lesson = learned(fault_rows, tokenizer)
    assert len(lesson.classifier.model.terms) == len(lesson.classifier.model.grams) == 100
    assert lesson.evaluation.accuracy > 0.9


def test_a_stored_model_answers_as_before(classifier, fault_rows, jieba_cache, tmp_path):
    model_file.save(classifier, tmp_path / "model.npz")
    batch = [text for text, _ in fault_rows] + WORDS
    assert model_file.load(tmp_path / "model.npz", jieba_cache).classify(batch) == classifier.classify(batch)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("?", "a"), ("", "b")], "nothing to learn"),
        ([("door", "a"), ("leak", "a")], "two labels"),
        ([("door", "a"), ("Door.", "b")], "same text"),
        ([("door", "a"), ("leak", "b" * 201)], "200 characters"),
        ([(f"door {at}", str(at)) for at in range(501)], "501 different labels"),
    ],
)
def test_what_cannot_be_learned_is_refused_with_its_cause(tokenizer, rows, cause):
    with pytest.raises(Problem, match=cause):
        learned(rows, tokenizer)


def test_sure_answers_are_right_nine_times_in_ten_even_where_wide_margins_mislead():
    scores = np.array([[1.0, 0]] * 1000 + [[1.5, 0]] * 20)
    labels = np.array([0] * 880 + [1] * 120 + [0, 1] * 10)
    assert probabilities(scores, np.ones(1020), calibrate(scores, np.ones(1020), labels)).max() < 0.9
