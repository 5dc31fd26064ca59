import uuid

import httpx
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def name():
    return f"Störungen {uuid.uuid4().hex[:8]}"


@pytest.fixture
def train(http, name):
    def until_ended(body, **options):
        sent = {"json": body} if isinstance(body, list) else {"content": body}
        started = http.post(f"/text/classifiers/{name}/train", params=options, **sent)
        assert started.status_code == 202, started.text
        return http.get(f"/jobs/{started.json()['id']}", params={"wait": 100}).json()

    return until_ended


@pytest.fixture
def classify(http, name):
    return lambda *texts: http.post(f"/text/classifiers/{name}/classify", json={"texts": texts})


@pytest.fixture
def records(fault_rows):
    return [{"text": text, "label": label} for text, label in fault_rows]


def test_each_training_is_served_at_once(train, classify, records):
    first = train(records)["result"]
    assert (first["version"], first["method"]) == (1, "ngram-svm")
    assert first["evaluation"]["macro_f1"] > 0.9
    items = classify("Tuer schliesst nicht", "", "道岔无表示").json()["items"]
    assert [one["label"] for one in items] == ["doors", None, "signalling"]
    assert [one["uncertain"] for one in items] == [False, True, False]

    train([row | {"label": row["label"].upper()} for row in records])
    answer = classify("Tuer schliesst nicht").json()
    assert (answer["version"], answer["items"][0]["label"]) == (2, "DOORS")


def test_every_row_is_counted_and_the_table_kept(train, product, tmp_path):
    lines = [
        "故障现象;故障类别;处理措施",
        "道岔无表示; 道岔 ;调整缺口",
        "轨道电路红光带;轨道电路;更换电容",
        "信号机灭灯;;更换灯泡",
        ";道岔;",
        "转辙机;卡阻;道岔;清扫",
    ]
    result = train("\n".join(lines).encode("gb18030"), filename="faults.csv")["result"]
    assert result["rows"] == {"read": 5, "learned": 2, "unlabelled": 1, "without_text": 1, "rejected": 1}
    assert result["labels"] == ["轨道电路", "道岔"]
    assert result["tables"][0]["columns"] == {"故障现象": "text", "故障类别": "label", "处理措施": "kept"}
    assert result["rejections"][0].startswith("faults.csv, line 6")
    files = product.backup(tmp_path / "backup").glob("files/text/*/*.parquet")
    kept = [row for file in files for row in pq.read_table(file).to_pylist()]
    assert {"text": "信号机灭灯", "label": None, "处理措施": "更换灯泡"} in kept


def test_a_chosen_column_wins_over_one_called_label(train):
    result = train(b"text,label,System\ndoor jammed,x,doors\nair leak,x,air\n", column="label:System")[
        "result"
    ]
    assert result["labels"] == ["air", "doors"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"text,who\ndoor,me\n", "no column for label"),
        (b"text,label\n", "no rows"),
        (b"text,label\ndoor,\n", "nothing to learn"),
        (b"text,label\ndoor,a\nleak,a\n", "two labels"),
    ],
)
def test_a_failed_training_names_its_cause_and_leaves_no_classifier(train, classify, body, cause):
    assert cause in train(body)["error"]["detail"]
    assert classify("door").status_code == 404


def test_bad_questions_are_refused(http, name, train, classify, records):
    train(records)
    assert classify().json()["items"] == []
    assert "10000" in classify(*[""] * 10_001).json()["detail"]
    assert "100000" in classify("x" * 100_001).json()["detail"]
    assert classify(7).status_code == 422
    path = f"/text/classifiers/{name}"
    assert http.post(f"{path}/classify", content=rb'{"texts": ["\ud800"]}').status_code == 422
    assert http.post(f"{path}/train?method=magic", json=records).status_code == 422


def test_a_version_number_is_never_used_twice(http, name, train, classify, records):
    train(records)
    assert http.delete(f"/text/classifiers/{name}").status_code == 204
    assert classify("door").status_code == http.delete(f"/text/classifiers/{name}").status_code == 404
    assert name not in [one["name"] for one in http.get("/text/classifiers").json()["items"]]
    train(records)
    assert http.get(f"/text/classifiers/{name}").json()["version"] == 2


def test_a_limited_reading_key_classifies_and_lists_only_its_own(product, http, name, train, records):
    def listed(caller: httpx.Client):
        return [one["name"] for one in caller.get("/text/classifiers").json()["items"]]

    train(records)
    own, other = (
        product.http_with(http.post("/keys", json={"name": one, "classifiers": [one]}).json()["key"])
        for one in (name, "another")
    )
    assert (listed(own), listed(other)) == ([name], [])
    path = f"/text/classifiers/{name}/classify"
    assert [one.post(path, json={"texts": ["door"]}).status_code for one in (own, other)] == [200, 403]
