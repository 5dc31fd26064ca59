from collections.abc import Mapping, Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from infra.api.base import Name
from infra.api.jobs import Job
from infra.api.text import ClassifiedTexts, TextClassifier, TextsToClassify, TextTrainingOptions
from infra.database import reading, writing
from infra.errors import Problem
from infra.jobs.queue import enqueue
from infra.web.app import READ
from infra.web.caller import CallerOfRequest
from infra.web.lists import Paged, page_of
from infra.web.uploads import receive, upload_body
from text_service.classifiers import versions
from text_service.classifiers.jobs import TRAIN, Training
from text_service.classifiers.loaded import at_hand, classifier_in
from text_service.classifiers.similar import past_records
from text_service.language.tokenizer import has_chinese

router = APIRouter(prefix="/text/classifiers", tags=["Fault text"])

_EXAMPLE = [
    {"text": "Tür 3 schließt nicht", "label": "doors", "remedy": "Lichtschranke gereinigt"},
    {"text": "Luftpresser fördert nicht", "label": "compressor", "remedy": "Ventil getauscht"},
]


@router.post("/{classifier}/classify", response_model=ClassifiedTexts, openapi_extra=READ)
async def classify_texts(classifier: Name, question: TextsToClassify) -> Response:
    """Answers at once, from the active version. A text gets the same answer alone or in any batch."""
    version, file, note = versions.served_or_raise(classifier)
    loaded, texts = at_hand(file), question.texts
    brief = len(texts) <= 4 and sum(map(len, texts)) <= 2000 and not (question.similar or question.topics)
    items: Sequence[Mapping[str, object]]
    # Handing a brief text to a thread would take longer than classifying it.
    if brief and loaded and (loaded.knows_chinese or not any(map(has_chinese, texts))):
        items = loaded.classify(texts)
    else:
        items = await run_in_threadpool(_answers, classifier, version, file, question)
    return Response(
        to_json({"version": version, "note": note, "items": items}), media_type="application/json"
    )


def _answers(name: str, version: int, file: str, question: TextsToClassify) -> Sequence[Mapping[str, object]]:
    classifier, extras = classifier_in(file), dict[str, Sequence[object]]()
    if question.topics:
        if (mix := classifier.topic_mix(question.texts)) is None:
            raise Problem("topics: only a version trained with method=lda-svm has topics.")
        extras["topics"] = mix
    if question.similar:
        with reading() as session:
            stored = versions.version_or_raise(session, name, version)
        past = past_records(stored.index_file, stored.learned_file)
        extras["similar"] = [
            past.like(classifier.tokenizer.words(text), question.similar) for text in question.texts
        ]
    verdicts = classifier.classify(question.texts)
    return (
        [{**one, **{key: values[at] for key, values in extras.items()}} for at, one in enumerate(verdicts)]
        if extras
        else verdicts
    )


@router.post("/{classifier}/train", status_code=202, openapi_extra=upload_body(_EXAMPLE))
async def train_classifier(
    classifier: Name, options: Annotated[TextTrainingOptions, Query()], request: Request
) -> Job:
    """Learn a new version from a table with `text` and `label`. It is active once the job has succeeded.

    The classifier's settings and corrections apply. Other columns, and rows without a label, are kept.
    The limits are 500 labels, 200,000
    labelled rows and 15 million characters of labelled text.
    """
    files = await receive(request, options.filename)

    def start() -> Job:
        training, keys = Training(files=files, options=options), [file.key for file in files]
        with writing() as session:
            return enqueue(session, TRAIN, training, classifier=classifier, files=keys).public()

    return await run_in_threadpool(start)


@router.get("", **page_of(TextClassifier))
def list_classifiers(caller: CallerOfRequest, page: Paged) -> Response:
    """Those that the key reaches, by name."""
    with reading() as session:
        found = [
            row.public(active=True)
            for row in versions.all_active(session)
            if caller.reaches(classifier=row.classifier)
        ]
    return page.of_items(found, TextClassifier)


@router.get("/{classifier}")
def get_classifier(classifier: Name) -> TextClassifier:
    with reading() as session:
        return versions.active_or_raise(session, classifier).public(active=True)


@router.delete("/{classifier}", status_code=204)
def delete_classifier(classifier: Name) -> None:
    """With all its versions and their training tables. Its unfinished trainings are cancelled."""
    with writing() as session:
        versions.delete(session, classifier)
