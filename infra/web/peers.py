"""One service asking another."""

from contextlib import suppress
from functools import cache
from typing import Any

import httpx

from infra.errors import Outage, Problem
from infra.logs import request_id
from infra.settings import Service, settings
from infra.web.app import PROBLEM_JSON, REQUEST_ID_HEADER, SECRET_HEADER, other_secret


@cache
def _client() -> httpx.Client:
    # Without trust_env=False a proxy variable would receive the secret.
    return httpx.Client(
        headers={SECRET_HEADER: settings().secret()},
        timeout=httpx.Timeout(600, connect=2),
        limits=httpx.Limits(max_connections=None, keepalive_expiry=30),
        trust_env=False,
    )


def ask(service: Service, path: str, *, body: Any = None, **query: Any) -> httpx.Response:
    """GET an internal route, or POST if there is a body. The other service's problem is raised as it is."""
    for url in settings().copies_of(service):
        # Internal routes only read, so another copy may always be asked.
        with suppress(httpx.TransportError):
            response = _client().request(
                "GET" if body is None else "POST",
                f"{url}/internal{path}",
                params={name: value for name, value in query.items() if value is not None},
                json=body,
                headers={REQUEST_ID_HEADER: request_id.get() or ""},
            )
            if response.is_success:
                return response
            if response.status_code == 401:
                raise other_secret(service)
            # Any other answer is a load balancer's, for a copy that is down.
            if response.headers.get("content-type") == PROBLEM_JSON:
                raise Problem(response.json()["detail"], response.status_code)
    raise Outage(f"The {service} service does not answer.")
