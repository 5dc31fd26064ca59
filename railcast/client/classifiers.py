from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from infra.api import text
from infra.api.base import Page
from infra.api.jobs import Job
from infra.api.text import ClassifiedText, ClassifiedTexts, TextClassifier, TextTrainingResult
from railcast.client.connection import Connection, Items, RailcastError, Upload, path_of

_BATCH = 1000


class ClassifierClient:
    def __init__(self, connection: Connection, name: str) -> None:
        self._api, self.name, self.path = connection, name, path_of("text", "classifiers", name)

    def train(self, source: Upload, **options: Any) -> TextTrainingResult:
        """From a table with `text` and `label`. The options are `method` and those of any upload."""
        return self._api.result(TextTrainingResult, self._api.upload(f"{self.path}/train", source, **options))

    def retrain(self, method: text.TextMethod | None = None) -> TextTrainingResult:
        """From the active version's table, with today's settings and corrections."""
        return self._api.result(
            TextTrainingResult, self._api.one(Job, "POST", f"{self.path}/retrain", method=method)
        )

    def classify(
        self, texts: str | Sequence[str], *, similar: int = 0, topics: bool = False
    ) -> Items[ClassifiedText]:
        texts, answers = [texts] if isinstance(texts, str) else list(texts), Items(ClassifiedText)
        for start in range(0, max(len(texts), 1), _BATCH):
            question = {"texts": texts[start : start + _BATCH], "similar": similar, "topics": topics}
            batch = self._api.one(ClassifiedTexts, "POST", f"{self.path}/classify", question)
            answers += batch.items
            answers.about = {"version": batch.version, "note": batch.note}
        return answers

    def classify_file(self, source: Upload, target: str | Path, **options: Any) -> text.ClassifiedFile:
        """Write the table with its labels to `target`: as CSV if its name ends so, and otherwise as xlsx."""
        result = self._api.result(
            text.ClassifiedFile, self._api.upload(f"{self.path}/files", source, **options)
        )
        self.save_file(result.file, target)
        return result

    def save_file(self, file: int, target: str | Path) -> None:
        """A table that was classified earlier."""
        kind = "csv" if str(target).lower().endswith(".csv") else "xlsx"
        content = self._api.send("GET", f"{self.path}/files/{file}", format=kind)
        try:
            Path(target).write_bytes(content)
        except OSError as error:
            raise RailcastError(f"Cannot write {target}: {error.strerror}.") from None

    def put_settings(self, **settings: Any) -> text.TextSettings:
        """`terms`, `stop_words` and `aliases`, for the next version."""
        return self._api.one(text.TextSettings, "PUT", f"{self.path}/settings", settings)

    def settings(self) -> text.TextSettings:
        return self._api.one(text.TextSettings, "GET", f"{self.path}/settings")

    def correct(self, labels: Mapping[str, str]) -> list[text.StoredTextCorrection]:
        """Each text's right label, for the next version."""
        items = [{"text": one, "label": label} for one, label in labels.items()]
        return self._api.one(
            Page[text.StoredTextCorrection], "POST", f"{self.path}/corrections", {"items": items}
        ).items

    def corrections(self) -> Items[text.StoredTextCorrection]:
        return self._api.items(text.StoredTextCorrection, f"{self.path}/corrections")

    def delete_correction(self, correction: int) -> None:
        self._api.send("DELETE", f"{self.path}/corrections/{correction}")

    def mislabelled(self) -> Items[text.TextToReview]:
        return self._api.items(text.TextToReview, f"{self.path}/mislabelled")

    def to_label(self) -> Items[text.TextToReview]:
        return self._api.items(text.TextToReview, f"{self.path}/to-label")

    def topics(self) -> Items[text.TextTopic]:
        return self._api.items(text.TextTopic, f"{self.path}/topics")

    def compare(self) -> text.TextComparison:
        return self._api.result(text.TextComparison, self._api.one(Job, "POST", f"{self.path}/compare"))

    def versions(self) -> Items[TextClassifier]:
        return self._api.items(TextClassifier, f"{self.path}/versions")

    def activate(self, version: int) -> TextClassifier:
        return self._api.one(TextClassifier, "POST", f"{self.path}/versions/{version}/activate")

    def get(self) -> TextClassifier:
        return self._api.one(TextClassifier, "GET", self.path)

    def delete(self) -> None:
        self._api.send("DELETE", self.path)
