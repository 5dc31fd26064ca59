import re
from collections import Counter

from railcast.starter.records import starter_records


def test_each_of_ten_classes_has_chinese_and_other_records() -> None:
    records = starter_records()
    labels = {record["label"] for record in records}
    counts = Counter((record["label"], bool(re.search("[一-鿿]", record["text"]))) for record in records)
    assert len(labels) == 10
    assert {"switch", "track circuit"} <= labels
    assert all(counts[label, True] >= 22 and counts[label, False] >= 8 for label in labels)


def test_no_text_is_repeated() -> None:
    texts = [record["text"] for record in starter_records()]
    assert len(set(texts)) == len(texts)


def test_every_record_is_complete() -> None:
    for record in starter_records():
        assert list(record) == ["text", "label", "cause", "remedy"]
        assert all(record.values())
