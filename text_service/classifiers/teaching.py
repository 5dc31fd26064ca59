"""What users add to a training table, and what they are asked to look at in return."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import pyarrow as pa

from infra.api.text import TextToReview
from infra.spelling import folded
from text_service.learning.classifier import Classifier

MOST_TO_REVIEW = 200
_MOST_CONSIDERED = 20_000


def wording(text: str | None) -> str:
    """Texts and labels that differ only in case, width or spacing are the same."""
    return " ".join(folded(text or "").split())


def taught(table: pa.Table, corrections: Sequence[tuple[str, str]], aliases: Mapping[str, str]) -> pa.Table:
    """A correction labels every row with its text, or becomes a new row. The latest for a text counts."""
    corrected = {wording(text): (text, label) for text, label in corrections}
    texts, labels = table["text"].to_pylist(), table["label"].to_pylist()
    if corrected:
        said = list(map(wording, texts))
        labels = [
            corrected[one][1] if one in corrected else label for one, label in zip(said, labels, strict=True)
        ]
        new = [corrected[one] for one in sorted(corrected.keys() - set(said))]
        labels += [label for _, label in new]
        added = pa.table({"text": pa.array([text for text, _ in new], pa.string())})
        table = pa.concat_tables([table, added], promote_options="default")
    meant = {wording(alias): label for alias, label in aliases.items()}
    spelled = {wording(label): label for label, _ in reversed(Counter(filter(None, labels)).most_common())}
    spelled |= {wording(label): label for label in aliases.values()} | meant
    final = {label: spelled[wording(label)] for label in set(labels) if label}
    return table.set_column(
        table.column_names.index("label"), "label", pa.array(map(final.get, labels), pa.string())
    )


def worth_labelling(table: pa.Table, classifier: Classifier) -> list[TextToReview]:
    """Unlabelled texts on which the classifier wavers, the frequent ones first, and no two much alike."""
    unlabelled = Counter(table["text"].filter(table["label"].is_null()).drop_null().to_pylist()).most_common(
        _MOST_CONSIDERED
    )
    ranked = []
    for (text, rows), verdict in zip(
        unlabelled, classifier.classify([text for text, _ in unlabelled]), strict=True
    ):
        lead = verdict["confidence"] - max((one["confidence"] for one in verdict["alternatives"]), default=0)
        item = TextToReview(
            text=text, label=None, suggested=verdict["label"], confidence=verdict["confidence"], rows=rows
        )
        ranked.append(((1 - lead) * (1 + math.log(rows)), item))
    chosen: list[tuple[set[str], TextToReview]] = []
    for _, item in sorted(ranked, key=lambda pair: -pair[0]):
        words = {word for word, _ in classifier.tokenizer.words(item.text) if not word.isdigit()}
        if words and all(len(words & other) < 0.6 * len(words | other) for other, _ in chosen):
            chosen.append((words, item))
            if len(chosen) == MOST_TO_REVIEW:
                break
    return [item for _, item in chosen]
