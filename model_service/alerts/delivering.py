"""Sending the outbox, in order for each webhook, and at least once."""

import asyncio
import ssl
import time
from datetime import timedelta

import httpx
from sqlmodel import Session, col, select
from standardwebhooks import Webhook

from infra.api.alerts import Attempt
from infra.database import now, reading, writing
from infra.errors import Problem
from infra.jobs.queue import NoArguments, announce
from infra.jobs.run import Run, every_tick, handles
from model_service.alerts.addresses import checked_addresses
from model_service.alerts.outbox import DELIVER
from model_service.alerts.tables import DeliveryRow, WebhookRow

ANSWER_SECONDS, TURN_SECONDS, LONGEST_PAUSE_SECONDS = 15, 20, 300
PATIENCE = timedelta(days=30)
_BAD_MESSAGE = (400, 409, 413, 415, 422)
_ATTEMPTS_KEPT = 20


def _due(session: Session, fleet: str | None = None) -> list[WebhookRow]:
    waiting = select(DeliveryRow.id).where(
        DeliveryRow.webhook == WebhookRow.id, DeliveryRow.state == "pending"
    )
    due = select(WebhookRow).where(WebhookRow.not_before <= now(), waiting.exists())
    return list(session.exec(due.filter_by(fleet=fleet) if fleet else due))


@every_tick
def retry_deliveries() -> None:
    with reading() as session:
        fleets = {webhook.fleet for webhook in _due(session)}
    for fleet in fleets:
        with writing() as session:
            announce(session, DELIVER, fleet)


@handles(DELIVER)
def deliver(run: Run, _: NoArguments) -> None:
    with reading() as session:
        webhooks = _due(session, run.fleet)
    for webhook in webhooks:
        asyncio.run(_take_turn(run, webhook.id))
    with run.finish():
        pass


async def _take_turn(run: Run, webhook_id: int) -> None:
    """For a bounded time, so that a slow receiver does not keep a worker from uploads."""
    until = time.monotonic() + TURN_SECONDS
    oldest = (
        select(WebhookRow, DeliveryRow)
        .join(DeliveryRow)
        .where(WebhookRow.id == webhook_id, DeliveryRow.state == "pending")
    )
    # A proxy would look the host up again, past the check of its address.
    async with httpx.AsyncClient(
        trust_env=False, timeout=ANSWER_SECONDS, verify=ssl.create_default_context()
    ) as client:
        while time.monotonic() < until:
            with reading() as session:
                found = session.exec(
                    oldest.where(WebhookRow.not_before <= now()).order_by(col(DeliveryRow.id)).limit(1)
                ).first()
            if found is None:
                return
            attempt = await _send(client, *found)
            with run.holding() as (session, _job):
                if delivery := session.get(DeliveryRow, found[1].id):
                    _record(session.get_one(WebhookRow, webhook_id), delivery, attempt)


async def _send(client: httpx.AsyncClient, webhook: WebhookRow, delivery: DeliveryRow) -> Attempt:
    url, moment = httpx.URL(webhook.url), now()
    headers = {
        "host": url.netloc.decode(),
        "content-type": "application/json",
        "webhook-id": delivery.message,
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": Webhook(webhook.secret).sign(delivery.message, moment, delivery.body),
    }
    try:
        # The client's own timeouts are for each read, which a receiver could drip-feed for ever.
        async with asyncio.timeout(ANSWER_SECONDS):
            addresses = checked_addresses(url)
            address = addresses[webhook.failures % len(addresses)]
            async with client.stream(
                "POST",
                url.copy_with(host=str(address)),
                headers=headers,
                content=delivery.body,
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response:
                error = (
                    None
                    if response.is_success
                    else "Redirects are not followed."
                    if response.is_redirect
                    else "Refused."
                )
                return Attempt(time=moment, status=response.status_code, error=error)
    except Problem as problem:
        return Attempt(time=moment, status=None, error=problem.detail)
    except (httpx.HTTPError, TimeoutError) as error:
        return Attempt(
            time=moment, status=None, error=f"No answer: {str(error)[:200] or type(error).__name__}."
        )


def _record(webhook: WebhookRow, delivery: DeliveryRow, attempt: Attempt) -> None:
    delivery.attempts = [*delivery.attempts, attempt.model_dump(mode="json")][-_ATTEMPTS_KEPT:]
    if attempt.error is None:
        delivery.state, webhook.failures = "delivered", 0
        return
    # A message that the receiver will never take must not hold up those behind it.
    if (
        sum(one["status"] in _BAD_MESSAGE for one in delivery.attempts) >= 3
        or now() - delivery.created > PATIENCE
    ):
        delivery.state = "failed"
        return
    webhook.failures += 1
    webhook.not_before = now() + timedelta(
        seconds=min(2 ** min(webhook.failures - 1, 20), LONGEST_PAUSE_SECONDS)
    )
