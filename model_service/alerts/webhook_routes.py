import base64
import secrets
from typing import Literal

import httpx
from fastapi import APIRouter, Response
from sqlmodel import Session, col, func, select

from infra.api.alerts import Delivery, Ping, Webhook, WebhookRequest
from infra.api.base import Id, Name
from infra.database import now, reading, writing
from infra.errors import Problem, quoted
from infra.fleet_data import snapshot
from infra.jobs.queue import announce
from infra.web.app import ADMIN
from infra.web.lists import Paged, page_of
from model_service.alerts.addresses import checked_addresses
from model_service.alerts.outbox import DELIVER, Outbox
from model_service.alerts.tables import DeliveryRow, WebhookRow

router = APIRouter(prefix="/fleets/{fleet}/webhooks", tags=["Webhooks"])


def _find(session: Session, fleet: str, name: str) -> WebhookRow | None:
    return session.exec(select(WebhookRow).filter_by(fleet=fleet, name=name)).first()


def _webhook_or_raise(session: Session, fleet: str, name: str) -> WebhookRow:
    if (row := _find(session, fleet, name)) is None:
        raise Problem(f"The fleet has no webhook {quoted(name)}.", 404)
    return row


def _public(session: Session, row: WebhookRow, secret: str | None = None) -> Webhook:
    pending = session.exec(
        select(func.count()).where(DeliveryRow.webhook == row.id, DeliveryRow.state == "pending")
    ).one()
    return Webhook(**row.model_dump(exclude={"secret"}), pending=pending, secret=secret)


@router.put("/{webhook}", openapi_extra=ADMIN)
def put_webhook(fleet: Name, webhook: Name, request: WebhookRequest) -> Webhook:
    """Make it, or change it. Alerts that open from now on are sent to it as a signed `WebhookMessage`."""
    snapshot(fleet)
    checked_addresses(httpx.URL(str(request.url)))
    chosen = request.model_dump(mode="json", exclude={"new_secret"})
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with writing() as session:
        row = _find(session, fleet, webhook) or WebhookRow(fleet=fleet, name=webhook, secret=secret, **chosen)
        row.sqlmodel_update(
            chosen | {"not_before": now(), "secret": secret if request.new_secret else row.secret}
        )
        session.add(row)
        session.flush()
        return _public(session, row, secret if row.secret == secret else None)


@router.get("", openapi_extra=ADMIN, **page_of(Webhook))
def list_webhooks(fleet: Name, page: Paged) -> Response:
    snapshot(fleet)
    with reading() as session:
        rows = session.exec(select(WebhookRow).filter_by(fleet=fleet).order_by(WebhookRow.name)).all()
        return page.of_items([_public(session, row) for row in rows], Webhook)


@router.delete("/{webhook}", status_code=204, openapi_extra=ADMIN)
def delete_webhook(fleet: Name, webhook: Name) -> None:
    """With its deliveries, sent or not."""
    with writing() as session:
        session.delete(_webhook_or_raise(session, fleet, webhook))


@router.post("/{webhook}/ping", openapi_extra=ADMIN)
def ping_webhook(fleet: Name, webhook: Name) -> Delivery:
    """Send a message of the type `ping`, and at once try again whatever waits."""
    with writing() as session:
        (row := _webhook_or_raise(session, fleet, webhook)).not_before = now()
        delivery = Outbox(session, fleet, "UTC").post(row, "ping", Ping(fleet=fleet))
        session.flush()
        return delivery.public()


@router.get("/{webhook}/deliveries", openapi_extra=ADMIN, **page_of(Delivery))
def list_deliveries(
    fleet: Name, webhook: Name, page: Paged, state: Literal["pending", "delivered", "failed"] | None = None
) -> Response:
    """The latest first."""
    with reading() as session:
        theirs = select(DeliveryRow).filter_by(webhook=_webhook_or_raise(session, fleet, webhook).id)
    theirs = theirs.filter_by(state=state) if state else theirs
    return page.of_query(theirs.order_by(col(DeliveryRow.id).desc()), DeliveryRow.public, Delivery)


@router.post("/{webhook}/deliveries/{delivery}/redeliver", openapi_extra=ADMIN)
def redeliver(fleet: Name, webhook: Name, delivery: Id) -> Delivery:
    """Send it again, with the same `webhook-id`."""
    with writing() as session:
        own, row = _webhook_or_raise(session, fleet, webhook), session.get(DeliveryRow, delivery)
        if row is None or row.webhook != own.id:
            raise Problem(f"The webhook has no delivery {delivery}.", 404)
        row.state, own.not_before = "pending", now()
        announce(session, DELIVER, fleet)
        return row.public()
