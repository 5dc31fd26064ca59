"""Which webhook hears of which change."""

from datetime import timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from sqlmodel import Session, select

from infra.api.alerts import AlertOfFleet, EventType, Ping, WebhookMessage
from infra.database import now
from infra.jobs.queue import JobKind, NoArguments, announce
from model_service.alerts.tables import AlertRow, DeliveryRow, WebhookRow

DELIVER = JobKind("model.deliver_webhooks", NoArguments, line="webhooks")


class Outbox:
    def __init__(self, session: Session, fleet: str, timezone: str) -> None:
        self._session, self._fleet, self._zone = session, fleet, ZoneInfo(timezone)

    @cached_property
    def _webhooks(self) -> list[WebhookRow]:
        with self._session.no_autoflush:
            return list(self._session.exec(select(WebhookRow).filter_by(fleet=self._fleet)))

    def opened(self, alert: AlertRow) -> None:
        """History is no news: neither an old alert, nor one that was over before the webhook was made."""
        for webhook in self._webhooks:
            recent = alert.end >= now() - timedelta(days=webhook.max_age_days)
            if (
                alert.source in webhook.sources
                and recent
                and (not alert.closed or alert.closed >= webhook.created)
            ):
                alert.live = True
                self._session.flush()
                self._about(webhook, "alert.opened", alert)

    def changed(self, alert: AlertRow, event: EventType) -> None:
        """To those that heard of its opening."""
        if alert.live and self._webhooks:
            told = set(self._session.exec(select(DeliveryRow.webhook).where(DeliveryRow.alert == alert.id)))
            for webhook in (one for one in self._webhooks if one.id in told):
                self._about(webhook, event, alert)

    def _about(self, webhook: WebhookRow, event: EventType, alert: AlertRow) -> None:
        self.post(webhook, event, AlertOfFleet(fleet=self._fleet, **dict(alert.public(self._zone))))

    def post(self, webhook: WebhookRow, event: EventType, data: AlertOfFleet | Ping) -> DeliveryRow:
        body = WebhookMessage(type=event, timestamp=now(), data=data).model_dump_json()
        alert = data.id if isinstance(data, AlertOfFleet) else None
        self._session.add(delivery := DeliveryRow(webhook=webhook.id, alert=alert, type=event, body=body))
        announce(self._session, DELIVER, self._fleet)
        return delivery
