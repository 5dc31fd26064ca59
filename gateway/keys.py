"""API keys: made at random, and stored only as hashes."""

import hashlib
import secrets
import time
from datetime import datetime

from fastapi import APIRouter, Response
from sqlalchemy import JSON
from sqlmodel import Field, Session, SQLModel, col, delete, select
from starlette.concurrency import run_in_threadpool

from infra.api.base import Id
from infra.api.keys import Key, KeyRequest, NewKey
from infra.database import now, reading, writing
from infra.errors import Problem
from infra.logs import log
from infra.web.app import ADMIN, ALL_FLEETS
from infra.web.caller import Caller, CallerOfRequest
from infra.web.lists import Paged, page_of

# How long another copy of the gateway may still accept a revoked key.
_REMEMBER_SECONDS = 1.0
_remembered: dict[str, tuple[float, Caller]] = {}

router = APIRouter(tags=["Keys"])


class KeyRow(SQLModel, table=True):
    __tablename__ = "api_key"

    id: int = Field(default=None, primary_key=True)
    hash: str = Field(unique=True)
    name: str
    role: str
    fleets: list[str] | None = Field(default=None, sa_type=JSON)
    classifiers: list[str] | None = Field(default=None, sa_type=JSON)
    requests_per_minute: int | None = None
    from_settings: bool = False
    created: datetime = Field(default_factory=now)
    revoked: datetime | None = None

    def public(self) -> Key:
        return Key.model_validate(self, from_attributes=True)


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def install_first_key(key: str) -> None:
    """Make this the installation's own admin key, in place of the one that it was last started with."""
    with writing() as session:
        if session.exec(select(KeyRow).where(KeyRow.hash == _hash(key))).first() is None:
            session.add(KeyRow(hash=_hash(key), name="admin", role="admin", from_settings=True))
            # Before the earlier one goes, or SQLite would give its id again, which the audit log names.
            session.flush()
        earlier = (col(KeyRow.from_settings), col(KeyRow.hash) != _hash(key), col(KeyRow.revoked).is_(None))
        if session.exec(delete(KeyRow).where(*earlier)).rowcount:
            log.warning("RAILCAST_API_KEY has changed, so the earlier first key no longer works.")


def _look_up(hashed: str) -> Caller:
    with reading() as session:
        row = session.exec(select(KeyRow).where(KeyRow.hash == hashed, col(KeyRow.revoked).is_(None))).first()
    if row is None:
        raise Problem("This key is unknown or revoked. An admin makes one with `railcast keys create`.", 401)
    return Caller(row.id, row.name, row.public().role, row.fleets, row.classifiers, row.requests_per_minute)


async def authenticate(authorization: str) -> Caller:
    scheme, _, key = authorization.partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise Problem("Send an API key in the header `Authorization: Bearer KEY`.", 401)
    hashed = _hash(key.strip())
    known = _remembered.get(hashed)
    if known is None or known[0] < time.monotonic():
        known = _remembered[hashed] = (
            time.monotonic() + _REMEMBER_SECONDS,
            await run_in_threadpool(_look_up, hashed),
        )
    return known[1]


@router.post("/keys", status_code=201, openapi_extra=ADMIN | ALL_FLEETS)
def create_key(request: KeyRequest) -> NewKey:
    limited = request.fleets is not None or request.classifiers is not None
    key = f"rc_{secrets.token_urlsafe(32)}"
    row = KeyRow(
        hash=_hash(key), name=request.name, role=request.role, requests_per_minute=request.requests_per_minute
    )
    if limited:
        row.fleets, row.classifiers = request.fleets or [], request.classifiers or []
    with writing() as session:
        session.add(row)
    return NewKey(key=key, **row.public().model_dump())


@router.get("/keys", openapi_extra=ADMIN | ALL_FLEETS, **page_of(Key))
def list_keys(page: Paged) -> Response:
    with reading() as session:
        return page.of_items(
            [row.public() for row in session.exec(select(KeyRow).order_by(col(KeyRow.id)))], Key
        )


@router.get("/keys/me")
async def own_key(caller: CallerOfRequest) -> KeyRequest:
    """What the key of this request may do."""
    return KeyRequest.model_validate(caller, from_attributes=True)


def _other_admin_exists(session: Session, key: int) -> bool:
    admins = select(KeyRow).where(KeyRow.role == "admin", col(KeyRow.revoked).is_(None), KeyRow.id != key)
    return any(row.fleets is None for row in session.exec(admins))


@router.delete("/keys/{key}", openapi_extra=ADMIN | ALL_FLEETS)
def revoke_key(key: Id) -> Key:
    with writing() as session:
        row = session.get(KeyRow, key)
        if row is None:
            raise Problem(f"There is no key {key}. GET /v1/keys lists them.", 404)
        if not _other_admin_exists(session, key):
            raise Problem("This is the last admin key. Make another before you revoke it.", 409)
        row.revoked = row.revoked or now()
    _remembered.clear()
    return row.public()
