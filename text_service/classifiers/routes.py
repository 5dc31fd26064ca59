from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from infra.api.base import Name
from infra.api.jobs import Job
from infra.api.text import ClassifiedTexts, TextClassifier, TextsToClassify, TextTrainingOptions
from infra.database import reading, writing
from infra.jobs.queue import enqueue
from infra.web.app import READ
from infra.web.caller import CallerOfRequest
from infra.web.lists import Paged, page_of
from infra.web.uploads import receive, upload_body
from text_service.classifiers import versions
from text_service.classifiers.jobs import TRAIN, Training
from text_service.classifiers.loaded import classifier_in

router = APIRouter(prefix="/text/classifiers", tags=["Fault text"])

_EXAMPLE = [
    {"text": "Tür 3 schließt nicht", "label": "doors", "remedy": "Lichtschranke gereinigt"},
    {"text": "Luftpresser fördert nicht", "label": "compressor", "remedy": "Ventil getauscht"},
]


@router.post("/{classifier}/classify", response_model=ClassifiedTexts, openapi_extra=READ)
def classify_texts(classifier: Name, question: TextsToClassify) -> Response:
    """Answers at once, from the active version. A text gets the same answer alone or in any batch."""
    version, file = versions.active_file_or_raise(classifier)
    items = classifier_in(file).classify(question.texts)
    return Response(to_json({"version": version, "items": items}), media_type="application/json")


@router.post("/{classifier}/train", status_code=202, openapi_extra=upload_body(_EXAMPLE))
async def train_classifier(
    classifier: Name, options: Annotated[TextTrainingOptions, Query()], request: Request
) -> Job:
    """Learn a new version from a table with `text` and `label`. It is active once the job has succeeded.

    Other columns, and rows without a label, are kept with the version. The limits are 500 labels, 200,000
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
            row.public() for row in versions.all_active(session) if caller.reaches(classifier=row.classifier)
        ]
    return page.of_items(found, TextClassifier)


@router.get("/{classifier}")
def get_classifier(classifier: Name) -> TextClassifier:
    with reading() as session:
        return versions.active_or_raise(session, classifier).public()


@router.delete("/{classifier}", status_code=204)
def delete_classifier(classifier: Name) -> None:
    """With all its versions and their training tables. Its unfinished trainings are cancelled."""
    with writing() as session:
        versions.delete(session, classifier)
