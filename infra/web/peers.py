"""One service asking another."""

from functools import cache
from typing import Any

import httpx

from infra.errors import Problem
from infra.logs import request_id
from infra.settings import Service, settings
from infra.web.app import REQUEST_ID_HEADER, SECRET_HEADER


@cache
def _client() -> httpx.Client:
    # Without trust_env=False a proxy variable would receive the secret.
    return httpx.Client(
        headers={SECRET_HEADER: settings().secret()},
        timeout=httpx.Timeout(600, connect=5),
        limits=httpx.Limits(max_connections=None, keepalive_expiry=30),
        trust_env=False,
    )


def ask(service: Service, path: str, *, body: Any = None, **query: Any) -> httpx.Response:
    """GET an internal route, or POST if there is a body. The other service's problem is raised as it is."""
    try:
        response = _client().request(
            "GET" if body is None else "POST",
            f"{settings().service_url(service)}/internal{path}",
            params={name: value for name, value in query.items() if value is not None},
            json=body,
            headers={REQUEST_ID_HEADER: request_id.get() or ""},
        )
    except httpx.TransportError as error:
        raise Problem(f"The {service} service does not answer. Try again shortly.", 503) from error
    if response.is_error:
        raise Problem(response.json()["detail"], response.status_code)
    return response
