"""A study's job runs twice: to make the shared files and the cells' jobs, and after these to sum up."""

from pathlib import Path

from infra import store
from infra.database import reading
from infra.fleet_data import snapshot
from infra.jobs import queue
from infra.jobs.run import Run, handles
from model_service.studies import logistic, techlok
from model_service.studies.describing import public
from model_service.studies.jobs import CELL, STUDY, OfCell, Studying
from model_service.studies.tables import CellRow, StudyRow, study_or_raise
from model_service.upstream import Upstream


@handles(STUDY)
def run_study(run: Run, studying: Studying) -> None:
    with reading() as session:
        study = study_or_raise(session, run.fleet, run.id)
    if study.cells:
        _sum_up(run, study)
        return
    request = studying.request
    upstream, _ = Upstream.pinned(snapshot(run.fleet), request.failure_type)

    def progress(share: float, step: str) -> None:
        run.progress(queue.OWN_SHARE * share, step)

    with store.scratch() as scratch:
        plan = (
            logistic.prepare(upstream, request, scratch, progress)
            if request.kind == "logistic"
            else techlok.prepare(upstream, request, scratch, progress)
        )
        files = {name: store.put(path, "studies") for name, path in plan.files.items()}
    with run.wait_for_parts(keeping=list(files.values())) as session:
        study = study_or_raise(session, run.fleet, run.id)
        study.cells, study.ranked_by, study.notes = len(plan.cells), plan.ranked_by, plan.notes
        for number, cell in enumerate(plan.cells):
            part = OfCell(request=request, study=run.id, number=number, cell=cell, files=files)
            queue.enqueue(session, CELL, part, fleet=run.fleet, parent=run.id)


@handles(CELL)
def run_cell(run: Run, part: OfCell) -> None:
    request = part.request

    def path_of(name: str) -> Path:
        return store.path(part.files[name])

    results = (
        logistic.run_cell(request, part.cell, path_of, run.progress)
        if request.kind == "logistic"
        else techlok.run_cell(request, part.cell, path_of, run.progress)
    )
    with run.finish() as session:
        session.add(
            CellRow(
                study=part.study, number=part.number, results=[one.model_dump(mode="json") for one in results]
            )
        )


def _sum_up(run: Run, study: StudyRow) -> None:
    with reading() as session:
        result = public(session, study)
    result.state = "succeeded"
    with run.finish(result) as session:
        study_or_raise(session, run.fleet, run.id).finished = True
