"""A classifier's versions, and the ways to make the next one better."""

from fastapi import APIRouter, Response
from pydantic_core import from_json
from sqlmodel import col, select

from infra import store
from infra.api.base import Id, Name, Page
from infra.api.jobs import Job
from infra.api.text import (
    StoredTextCorrection,
    TextClassifier,
    TextCorrections,
    TextMethod,
    TextSettings,
    TextTopic,
    TextToReview,
)
from infra.database import reading, writing
from infra.errors import Problem, quoted
from infra.jobs.queue import enqueue
from infra.web.caller import CallerOfRequest
from infra.web.lists import Paged, page_of
from text_service.classifiers import versions
from text_service.classifiers.jobs import COMPARE, RETRAIN, OfVersion, Retraining
from text_service.classifiers.loaded import classifier_in
from text_service.classifiers.teaching import wording
from text_service.tables import ClassifierRow, CorrectionRow, VersionRow

router = APIRouter(prefix="/text/classifiers/{classifier}", tags=["Fault text"])


@router.get("/versions", **page_of(TextClassifier))
def list_text_versions(classifier: Name, page: Paged) -> Response:
    """Newest first."""
    with reading() as session:
        active = versions.active_or_raise(session, classifier).version
        rows = session.exec(
            select(VersionRow)
            .where(VersionRow.classifier == classifier)
            .order_by(col(VersionRow.version).desc())
        )
        return page.of_items([row.public(active=row.version == active) for row in rows], TextClassifier)


@router.post("/versions/{version}/activate")
def activate_text_version(classifier: Name, version: Id) -> TextClassifier:
    """Roll back, or forward again."""
    with writing() as session:
        row = versions.version_or_raise(session, classifier, version)
        versions.entry(session, classifier).active_version = version
        return row.public(active=True)


@router.post("/retrain", status_code=202)
def retrain_classifier(classifier: Name, method: TextMethod | None = None) -> Job:
    """Make a new version from the active one's table, with today's settings and corrections."""
    with writing() as session:
        versions.active_or_raise(session, classifier)
        return enqueue(session, RETRAIN, Retraining(method=method), classifier=classifier).public()


@router.post("/compare", status_code=202)
def compare_learners(classifier: Name) -> Job:
    """Five learners, on words and on topics, on a 70/30 split of the active version's table."""
    with writing() as session:
        version = versions.active_or_raise(session, classifier).version
        return enqueue(session, COMPARE, OfVersion(version=version), classifier=classifier).public()


@router.get("/topics", **page_of(TextTopic))
def list_topics(classifier: Name, page: Paged) -> Response:
    topics = classifier_in(versions.served_or_raise(classifier)[1]).topics()
    if topics is None:
        raise Problem("The active version has no topics. Train one with method=lda-svm.", 409)
    return page.of_items(
        [TextTopic(topic=at, words=dict(words)) for at, words in enumerate(topics)], TextTopic
    )


@router.put("/settings")
def put_text_settings(classifier: Name, settings: TextSettings) -> TextSettings:
    """A list that is given replaces the earlier one. They take effect with the next training."""
    if chained := {
        wording(alias) for alias, label in settings.aliases.items() if wording(alias) != wording(label)
    } & set(map(wording, settings.aliases.values())):
        raise Problem(
            f"aliases: {quoted(min(chained))} both is an alias and has one. Point them all at the "
            "final label."
        )
    with writing() as session:
        row = versions.entry(session, classifier)
        row.settings = row.settings | settings.model_dump(exclude_unset=True)
        return TextSettings.model_validate(row.settings)


@router.get("/settings")
def get_text_settings(classifier: Name) -> TextSettings:
    with reading() as session:
        row = session.get(ClassifierRow, classifier)
        if row is None or not row.settings:
            versions.active_or_raise(session, classifier)
        return TextSettings.model_validate(row.settings if row else {})


@router.post("/corrections", status_code=201)
def post_corrections(
    classifier: Name, corrections: TextCorrections, caller: CallerOfRequest
) -> Page[StoredTextCorrection]:
    """They go into every later version."""
    rows = [
        CorrectionRow(classifier=classifier, corrected_by=caller.name, **one.model_dump())
        for one in corrections.items
    ]
    with writing() as session:
        versions.active_or_raise(session, classifier)
        session.add_all(rows)
    return Page(items=[row.public() for row in rows], next=None)


@router.get("/corrections", **page_of(StoredTextCorrection))
def list_corrections(classifier: Name, page: Paged) -> Response:
    with reading() as session:
        versions.active_or_raise(session, classifier)
        return page.of_items(
            [row.public() for row in versions.corrections_of(session, classifier)], StoredTextCorrection
        )


@router.delete("/corrections/{correction}", status_code=204)
def delete_correction(classifier: Name, correction: Id) -> None:
    with writing() as session:
        row = session.get(CorrectionRow, correction)
        if row is None or row.classifier != classifier:
            raise Problem(f"The classifier has no correction {correction}.", 404)
        session.delete(row)


def _still_open(classifier: str, which: str) -> list[TextToReview]:
    with reading() as session:
        listed = from_json(
            store.path(versions.active_or_raise(session, classifier).review_file).read_bytes()
        )[which]
        done = {wording(row.text) for row in versions.corrections_of(session, classifier)}
    return [TextToReview(**one) for one in listed if wording(one["text"]) not in done]


@router.get("/mislabelled", **page_of(TextToReview))
def list_mislabelled(classifier: Name, page: Paged) -> Response:
    """Training rows to which a model that had not seen them confidently gave another label."""
    return page.of_items(_still_open(classifier, "mislabelled"), TextToReview)


@router.get("/to-label", **page_of(TextToReview))
def list_worth_labelling(classifier: Name, page: Paged) -> Response:
    """The training table's unlabelled texts that would teach the most."""
    return page.of_items(_still_open(classifier, "to_label"), TextToReview)
