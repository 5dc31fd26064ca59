"""Fault-text classifiers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints

from infra.api.base import Answer, Id, Question, Word
from infra.api.reading import ReadOptions, TableRead

MOST_TEXTS = 10_000
LONGEST_TEXT = 100_000
"""As long as a cell of an upload, so that whatever was learned from can also be classified."""

TextMethod = Literal["auto", "ngram-svm", "lda-svm"]
FaultText = Annotated[str, StringConstraints(max_length=LONGEST_TEXT)]


class TextTrainingOptions(ReadOptions):
    method: TextMethod = Field("auto", description="`auto` picks or blends by cross-validation.")
    note: str | None = Field(
        None, max_length=500, description="Shown with the version, and with its answers."
    )
    filename: str | None = Field(None, max_length=500, description="The name of a file sent as the raw body.")


class TextRowCounts(Answer):
    """`read = learned + unlabelled + without_text + rejected`. All but the rejected rows are kept."""

    read: int = Field(examples=[1250])
    learned: int = Field(examples=[1200])
    unlabelled: int = Field(examples=[46])
    without_text: int = Field(description="Rows with a label, but no word to learn from.", examples=[3])
    rejected: int = Field(description="Rows that could not be split into cells.", examples=[1])


class TextLabelFigures(Answer):
    label: str = Field(examples=["doors"])
    rows: int = Field(examples=[310])
    precision: float = Field(examples=[0.91])
    recall: float = Field(examples=[0.88])
    f1: float = Field(examples=[0.8947])


class TextEvaluation(Answer):
    """Each row is judged by a model that saw neither it nor a repeat of its text.

    So a label with a single text mostly counts as missed, although the finished classifier knows it.
    """

    folds: int = Field(examples=[5])
    distinct_texts: int = Field(examples=[1040])
    accuracy: float = Field(examples=[0.86])
    macro_f1: float = Field(examples=[0.81])
    majority_accuracy: float = Field(description="Of always giving the commonest label.", examples=[0.26])
    uncertain_share: float = Field(examples=[0.12])
    accuracy_when_certain: float | None = Field(examples=[0.92])
    labels: list[TextLabelFigures]
    confusion: dict[str, dict[str, int]] = Field(
        default={}, description="Rows by true label, then by given label."
    )
    candidates: dict[str, float] = Field(
        default={}, description="The macro-F1 of each option that was tried."
    )


class TextComparisonRow(Answer):
    """Precision, recall and F1 are means over the labels."""

    space: Literal["words", "topics"]
    learner: str = Field(examples=["naive Bayes"])
    precision: float
    recall: float
    f1: float
    accuracy: float


class TextComparison(Answer):
    """The result of a comparison job."""

    version: int
    rows: list[TextComparisonRow]


class TextVersion(Answer):
    version: int = Field(description="Never used twice, even after a deletion.", examples=[3])
    method: str = Field(examples=["ngram-svm"])
    labels: list[str] = Field(examples=[["brakes", "doors", "train protection"]])
    rows: TextRowCounts
    evaluation: TextEvaluation
    trained: datetime
    active: bool
    corrections: int = Field(description="How many went into it.")
    note: str | None


class TextTrainingResult(TextVersion):
    """The result of a training job."""

    classifier: str = Field(examples=["faults"])
    tables: list[TableRead]
    skipped: list[str] = Field(description="Why each other sheet or file was passed over.")
    rejections: list[str] = Field(description="The first rejected rows, each with its line and the reason.")


class TextClassifier(TextVersion):
    """A classifier, with its active version."""

    name: str = Field(examples=["faults"])


class TextsToClassify(Question):
    texts: list[FaultText] = Field(
        max_length=MOST_TEXTS,
        description=f"Up to {MOST_TEXTS:,} texts of up to {LONGEST_TEXT:,} characters each.",
        examples=[["Tür 3 schließt nicht", "道岔无表示"]],
    )
    similar: int = Field(0, ge=0, le=10, description="How many of the most similar past records to add.")
    topics: bool = Field(False, description="Add each text's topic mix; for `lda-svm` only.")


class SimilarRecord(Answer):
    text: str
    label: str | None
    similarity: float = Field(description="From 0 to 1.")
    columns: dict[str, str | None] = Field(examples=[{"remedy": "Lichtschranke gereinigt"}])


class TextAlternative(Answer):
    label: str = Field(examples=["brakes"])
    confidence: float = Field(examples=[0.04])


class ClassifiedText(Answer):
    label: str | None = Field(description="Null if nothing in the text is known.", examples=["doors"])
    confidence: float = Field(description="How often such an answer is right, from 0 to 1.", examples=[0.93])
    uncertain: bool = Field(
        description="The text is empty or unfamiliar, or no label stands out.", examples=[False]
    )
    alternatives: list[TextAlternative] = Field(description="Up to three other labels, the likeliest first.")
    evidence: list[str] = Field(
        description="Up to five words that decided, the strongest first.", examples=[["Tür", "schließt"]]
    )
    similar: list[SimilarRecord] | None = Field(None, description="On request.")
    topics: list[float] | None = Field(None, description="On request.")


class ClassifiedTexts(Answer):
    version: int = Field(description="The version that answered.", examples=[3])
    note: str | None
    items: list[ClassifiedText] = Field(description="In the order of the texts.")


class TextSettings(Question):
    """They go into the classifier's next version, and into no other classifier."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"stop_words": ["兰州西"], "aliases": {"Tür": "doors"}}]}
    )

    terms: list[Word] = Field(default=[], max_length=20_000, description="Chinese words to keep whole.")
    stop_words: list[Word] = Field(
        default=[], max_length=20_000, description="Such as station and staff names."
    )
    aliases: dict[Word, Word] = Field(
        default={}, max_length=2000, description="A label, and the one that it means."
    )


class TextCorrection(Question):
    text: FaultText = Field(min_length=1, pattern=r"^[^\x00]*$", examples=["Tür 3 schließt nicht"])
    label: Word = Field(examples=["doors"])


class TextCorrections(Question):
    items: list[TextCorrection] = Field(min_length=1, max_length=MOST_TEXTS)


class StoredTextCorrection(Answer):
    id: int
    text: str
    label: str
    corrected_by: str
    corrected: datetime


class TextToReview(Answer):
    text: str
    label: str | None = Field(description="In the training table.")
    suggested: str | None
    confidence: float
    rows: int = Field(description="How often the text stands there.")


class TextTopic(Answer):
    topic: int
    words: dict[str, float]


class TextFileOptions(ReadOptions):
    filename: str | None = Field(None, max_length=500, description="The name of a file sent as the raw body.")


class ClassifiedFile(Answer):
    """The result of classifying a file. It can be downloaded for a week."""

    file: int
    version: int
    note: str | None
    rows: int
    uncertain: int
    unreadable: int = Field(
        description="Rows that could not be split into cells. They stay, without a label."
    )
    labels: dict[str, int]
    skipped: list[str]


class ActiveTextVersion(Answer):
    """For another service, which pins the version so that its results do not shift with a new training."""

    version: int
    labels: list[str]


class TextsToLabel(Question):
    version: Id
    texts: list[str]


class TextLabels(Answer):
    labels: list[str | None] = Field(description="In the order of the texts; null where uncertain.")
