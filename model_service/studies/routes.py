from fastapi import APIRouter, Response

from infra.api.base import Id, Name
from infra.api.jobs import Job
from infra.api.models import ModelRequest
from infra.api.studies import RankedResult, Study, StudyRequest
from infra.database import reading, writing
from infra.errors import Problem
from infra.fleet_data import snapshot
from infra.jobs.queue import enqueue
from infra.web.lists import Paged, page_of
from model_service.models.jobs import TRAIN, Training
from model_service.studies import tables
from model_service.studies.describing import public
from model_service.studies.jobs import STUDY, Studying
from model_service.studies.tables import StudyRow, ranked, study_or_raise
from model_service.truth_types import definition_of

router = APIRouter(prefix="/fleets/{fleet}/studies", tags=["Studies"])


@router.post("", status_code=202)
def start_study(fleet: Name, request: StudyRequest) -> Job:
    """The study has its job's id, and is its result. Cancelling the job keeps the cells that are done."""
    definition_of(fleet, request.failure_type)
    with writing() as session:
        job = enqueue(session, STUDY, Studying(request=request), fleet=fleet)
        session.add(
            StudyRow(
                id=job.id,
                fleet=fleet,
                failure_type=request.failure_type,
                settings=request.model_dump(mode="json"),
            )
        )
        return job.public()


@router.get("", **page_of(Study))
def list_studies(fleet: Name, page: Paged) -> Response:
    """Newest first."""
    snapshot(fleet)
    with reading() as session:
        return page.of_items([public(session, row) for row in tables.studies_of(session, fleet)], Study)


@router.get("/{study}")
def get_study(fleet: Name, study: Id) -> Study:
    with reading() as session:
        return public(session, study_or_raise(session, fleet, study))


@router.delete("/{study}", status_code=204)
def delete_study(fleet: Name, study: Id) -> None:
    with writing() as session:
        tables.delete_study(session, study_or_raise(session, fleet, study))


@router.get("/{study}/results", **page_of(RankedResult))
def list_study_results(fleet: Name, study: Id, page: Paged) -> Response:
    """The best first. While the study runs, those of the cells that are done."""
    with reading() as session:
        return page.of_items(ranked(session, study_or_raise(session, fleet, study))[0], RankedResult)


@router.post("/{study}/results/{rank}/activate", status_code=202)
def activate_study_result(fleet: Name, study: Id, rank: Id) -> Job:
    """Train a model with that result's settings, with a test and a verdict of its own, and make it active."""
    with reading() as session:
        row = study_or_raise(session, fleet, study)
        if public(session, row).state == "running":
            raise Problem(
                "The study is still running, so its ranks may change. Wait for it, or cancel it.", 409
            )
        results, _ = ranked(session, row)
    if rank > len(results):
        raise Problem(f"The study's ranks end at {len(results)}.", 404)
    if not (result := results[rank - 1]).servable:
        raise Problem(
            "That result cannot be served. Those of a prediction study can, with Railcast's own methods or "
            "with the forest and no selector.",
            409,
        )
    definition_of(fleet, row.failure_type)
    request = ModelRequest(
        failure_type=row.failure_type,
        horizon_days=result.warning_days,
        # The paper's window counts the days before the present one.
        window_days=(result.window_days or 4) + 1,
        method=result.learner,
        features="paper" if result.learner == "forest" else "all",
        activate=True,
    )
    with writing() as session:
        return enqueue(session, TRAIN, Training(request=request), fleet=fleet).public()
