"""What the ground-truth service asks."""

from fastapi import APIRouter

from infra.api.base import Name
from infra.api.text import ActiveTextVersion, TextLabels, TextsToLabel
from infra.database import reading
from text_service.classifiers import versions
from text_service.classifiers.loaded import classifier_in

router = APIRouter(prefix="/classifiers")


@router.get("/{classifier}")
def active_version(classifier: Name) -> ActiveTextVersion:
    with reading() as session:
        active = versions.active_or_raise(session, classifier)
        return ActiveTextVersion(version=active.version, labels=active.labels)


@router.post("/{classifier}/labels")
def labels_at_version(classifier: Name, question: TextsToLabel) -> TextLabels:
    with reading() as session:
        file = versions.version_or_raise(session, classifier, question.version).model_file
    verdicts = classifier_in(file).classify(question.texts)
    return TextLabels(labels=[None if verdict["uncertain"] else verdict["label"] for verdict in verdicts])
