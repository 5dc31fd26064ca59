"""The service's one job. Its cases need none, since they are worked out when asked for."""

from sqlmodel import col, delete

from gt_service.tables import DecisionRow, FailureTypeRow
from infra.jobs.queue import NoArguments
from infra.jobs.run import Run, handles
from infra.messages.jobs import FORGET_TRUTH


@handles(FORGET_TRUTH)
def delete_fleet(run: Run, _: NoArguments) -> None:
    with run.finish() as session:
        session.exec(delete(DecisionRow).where(col(DecisionRow.fleet) == run.fleet))
        session.exec(delete(FailureTypeRow).where(col(FailureTypeRow.fleet) == run.fleet))
