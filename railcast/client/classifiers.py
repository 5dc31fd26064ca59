from collections.abc import Sequence
from typing import Any

from infra.api.text import ClassifiedText, ClassifiedTexts, TextClassifier, TextTrainingResult
from railcast.client.connection import Connection, Items, Upload, path_of

_BATCH = 1000


class ClassifierClient:
    def __init__(self, connection: Connection, name: str) -> None:
        self._api, self.name, self.path = connection, name, path_of("text", "classifiers", name)

    def train(self, source: Upload, **options: Any) -> TextTrainingResult:
        """From a table with `text` and `label`. The options are `method` and those of any upload."""
        return self._api.result(TextTrainingResult, self._api.upload(f"{self.path}/train", source, **options))

    def classify(self, texts: str | Sequence[str]) -> Items[ClassifiedText]:
        texts = [texts] if isinstance(texts, str) else texts
        answers = Items[ClassifiedText]()
        for start in range(0, len(texts), _BATCH):
            answers += self._api.one(
                ClassifiedTexts,
                "POST",
                f"{self.path}/classify",
                {"texts": list(texts[start : start + _BATCH])},
            ).items
        return answers

    def get(self) -> TextClassifier:
        return self._api.one(TextClassifier, "GET", self.path)

    def delete(self) -> None:
        self._api.send("DELETE", self.path)
