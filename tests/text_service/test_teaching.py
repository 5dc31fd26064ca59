"""Versions, corrections, settings, similar records and whole files, through the API."""

import csv
import threading
import uuid

import openpyxl
import pytest

from railcast.client import RailcastError
from tests.product import until

FAULTS = {
    "doors": ["door stuck open", "door will not close", "cab door jammed", "Tür klemmt", "车门无法关闭"],
    "brakes": ["brake pipe leak", "brake drags", "weak brake force", "Bremse löst nicht", "制动缸漏风"],
}
ROWS = [
    {"text": f"{text} {place}", "label": label, "remedy": f"mended {label}"}
    for label, texts in FAULTS.items()
    for text in texts
    for place in ("north", "south", "east", "west")
]


@pytest.fixture
def classifier(client):
    return client.classifier(f"text-{uuid.uuid4().hex[:8]}")


def test_corrections_go_into_the_next_version_and_a_version_can_be_rolled_back(classifier):
    classifier.train(ROWS)
    classifier.correct(
        {f"wiper blade torn {side}": "wipers" for side in ("left", "right", "front")}
        | {"BRAKE  drags north": "doors"}
    )
    assert classifier.classify("wiper torn")[0].label != "wipers"
    second = classifier.retrain()
    assert (second.rows.learned, second.corrections, classifier.classify("wiper torn")[0].label) == (
        43,
        4,
        "wipers",
    )
    assert {one.label: one.rows for one in second.evaluation.labels} == {
        "brakes": 19,
        "doors": 21,
        "wipers": 3,
    }
    classifier.activate(1)
    assert [(one.version, one.active) for one in classifier.versions()] == [(2, False), (1, True)]
    assert classifier.classify("wiper torn").about["version"] == 1
    assert classifier.train(ROWS).labels == ["brakes", "doors", "wipers"]


def test_settings_merge_labels_and_hide_names_in_one_classifier_only(client, classifier):
    rows = [
        {"text": f"{row['text']} {'兰州西' if row['label'] == 'doors' else 'Meier'}", "label": row["label"]}
        for row in ROWS
    ]
    rows[0]["label"], rows[1]["label"] = " Türen ", "DOORS"
    classifier.put_settings(stop_words=["兰州西", "Meier"], aliases={"türen": "doors"})
    assert classifier.train(rows).labels == ["brakes", "doors"]
    assert [one.label for one in classifier.classify(["兰州西", "Meier"])] == [None, None]
    other = client.classifier(f"{classifier.name}-2")
    assert other.train(rows).labels == ["Türen", "brakes", "doors"]
    assert [one.label for one in other.classify(["兰州西", "Meier"])] == ["doors", "brakes"]


def test_similar_records_come_with_their_other_columns(classifier):
    classifier.train(ROWS)
    found, nothing = classifier.classify(["车门关闭 west", "qqq"], similar=2)
    assert (found.similar[0].text, found.similar[0].columns, len(found.similar)) == (
        "车门无法关闭 west",
        {"remedy": "mended doors"},
        2,
    )
    assert nothing.similar == []


def test_rows_that_look_mislabelled_or_would_teach_most_are_listed_until_corrected(classifier):
    unlabelled = ["door stuck open"] + ["pantograph sparks"] * 3 + ["pantograph sparks 7"]
    classifier.train(
        [*ROWS, {"text": "cab door stuck", "label": "brakes"}, *({"text": text} for text in unlabelled)]
    )
    assert [(one.text, one.suggested) for one in classifier.mislabelled()] == [("cab door stuck", "doors")]
    assert [(one.text, one.rows) for one in classifier.to_label()] == [
        ("pantograph sparks", 3),
        ("door stuck open", 1),
    ]
    classifier.correct({"cab door stuck": "doors", "pantograph sparks": "power"})
    assert (classifier.mislabelled(), len(classifier.to_label())) == ([], 1)


def test_a_file_comes_back_with_its_columns_and_its_formulas_as_text(classifier, file_of, tmp_path):
    classifier.train(ROWS)
    source = file_of("车号;故障现象;Note\n007;车门无法关闭;=1+1\n008;;{=2}\n", encoding="gb18030")
    result = classifier.classify_file(source, tmp_path / "out.xlsx")
    assert (result.rows, result.uncertain, result.labels) == (2, 1, {"doors": 1})
    header, first, second = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert [cell.value for cell in header[:4]] == ["车号", "故障现象", "Note", "predicted_label"]
    assert [cell.value for cell in first[:4]] == ["007", "车门无法关闭", "=1+1", "doors"]
    assert first[2].data_type == second[2].data_type == "s"
    classifier.classify_file(source, tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1][:4] == ["007", "车门无法关闭", "'=1+1", "doors"]


def test_the_papers_method_has_topics_and_its_comparison_runs_as_a_job(classifier):
    classifier.train(ROWS)
    with pytest.raises(RailcastError, match="lda-svm"):
        classifier.topics()
    assert classifier.retrain("lda-svm").method == "lda-svm"
    [answer], topics = classifier.classify("door stuck", topics=True), classifier.topics()
    assert (len(answer.topics), sum(answer.topics)) == (len(topics), pytest.approx(1, abs=0.01))
    assert any("door" in topic.words for topic in topics)
    rows = classifier.compare().rows
    assert ({row.space for row in rows}, len({row.learner for row in rows}), len(rows)) == (
        {"words", "topics"},
        5,
        10,
    )


def test_classifying_goes_on_through_a_training_and_the_change_of_version(classifier):
    classifier.train(ROWS)
    training = threading.Thread(
        target=classifier.train,
        args=[[{**row, "text": f"{row['text']} n{n}"} for row in ROWS for n in range(40)]],
    )
    training.start()
    answers = []
    until(lambda: answers.append(classifier.classify("door stuck")) or answers[-1].about["version"] == 2)
    training.join()
    assert ({one.about["version"] for one in answers}, {one[0].label for one in answers}) == (
        {1, 2},
        {"doors"},
    )


def test_one_command_makes_the_starter_which_says_what_it_is(product):
    made = product.run("classifiers", "starter")
    assert (made.returncode, "not validated" in made.stdout, "accuracy" in made.stdout) == (0, True, False)
    answers = product.client.classifier("signalling").classify("轨道电路红光带")
    assert (answers[0].label, "model-labelled" in answers.about["note"]) == ("track circuit", True)
    assert product.run("classifiers", "starter").returncode == 1
