"""The audit log. A request's entry is written in the transaction that makes its change."""

from contextvars import ContextVar
from datetime import datetime
from urllib.parse import unquote

from sqlalchemy import event
from sqlmodel import Field, Session, SQLModel
from starlette.types import Message, Receive, Scope

from infra.database import now
from infra.logs import request_id

CHANGE_HEADER = "x-railcast-change"
_LONGEST_BODY = 4000


class AuditRow(SQLModel, table=True):
    __tablename__ = "audit_entry"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    time: datetime = Field(default_factory=now, index=True)
    key: int
    key_name: str
    operation: str
    fleet: str | None = Field(default=None, index=True)
    classifier: str | None = None
    request: str
    body: str | None = None
    request_id: str | None = None


class Change(SQLModel):
    """What the gateway knows of a request that may change something."""

    key: int
    key_name: str
    operation: str
    fleet: str | None
    classifier: str | None
    is_upload: bool


_unwritten: ContextVar[list[tuple[AuditRow, bytearray]]] = ContextVar("unwritten")


def audited(change: Change, scope: Scope, receive: Receive) -> Receive:
    """Have this request's first commit write its entry, with the start of its body unless that is a file."""
    target = unquote(f"{scope['raw_path'].decode()}?{scope['query_string'].decode()}".removesuffix("?"))
    request = f"{scope['method']} {target}".replace("\x00", "")
    row, body = AuditRow(**change.model_dump(), request=request, request_id=request_id.get()), bytearray()
    _unwritten.set([(row, body)])

    async def noting() -> Message:
        message = await receive()
        body.extend(message.get("body", b"")[: _LONGEST_BODY - len(body)])
        return message

    return receive if change.is_upload else noting


@event.listens_for(Session, "before_commit")
def _write(session: Session) -> None:
    if waiting := _unwritten.get(None):
        row, body = waiting.pop()
        row.time, row.body = now(), body.decode(errors="replace").replace("\x00", "") or None
        session.add(row)
