"""Passing a request to its service and the answer back, both as streams."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import aiohttp
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send
from yarl import URL

from infra.errors import Outage, Problem
from infra.settings import Service, settings
from infra.upkeep.audit import CHANGE_HEADER
from infra.web.app import REQUEST_ID_HEADER, SECRET_HEADER, other_secret
from infra.web.caller import CALLER_HEADER

_ASKED = {
    b"accept",
    b"content-type",
    b"content-disposition",
    CALLER_HEADER.encode(),
    CHANGE_HEADER.encode(),
    REQUEST_ID_HEADER.encode(),
}
_ANSWERED = {b"content-type", b"content-length", b"content-disposition", b"location", b"retry-after"}


class Services:
    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            # Shorter than the services' keep-alive, so that no request meets a connection as it closes.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=30),
            timeout=aiohttp.ClientTimeout(sock_connect=2, sock_read=600),
            headers={SECRET_HEADER: settings().secret()},
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("accept-encoding", "content-type", "user-agent"),
            auto_decompress=False,
            trust_env=False,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(self, service: Service, path: str, *, seconds: float) -> Any:
        """The JSON answer of any of the service's copies, or None if none gives one in time."""
        for url in settings().copies_of(service):
            with suppress(aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(seconds), self._session.get(url + path) as answer:
                    if answer.ok:
                        return await answer.json()
        return None

    async def _pass_on(self, service: Service, scope: Scope, receive: Receive) -> aiohttp.ClientResponse:
        target = (scope["raw_path"] + b"?" + scope["query_string"]).decode("latin-1")
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, value in scope["headers"]
            if name in _ASKED
        ]
        body = _Body(receive)
        content = await body.whole_or_stream()
        for url in settings().copies_of(service):
            try:
                return await self._session.request(
                    scope["method"],
                    URL(url + target, encoded=True),
                    headers=headers,
                    data=content,
                    allow_redirects=False,
                )
            except (aiohttp.ClientError, TimeoutError) as error:
                # A change that may have arrived must not be made a second time by another copy.
                unsent = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
                if not unsent and (scope["method"] != "GET" or content):
                    break
        raise body.failure or Outage(f"The {service} service does not answer.")

    async def forward(self, service: Service, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._pass_on(service, scope, receive)
        async with answer:
            if answer.status == 401:
                raise other_secret(service)
            passed = [
                (name.lower(), value) for name, value in answer.raw_headers if name.lower() in _ANSWERED
            ]
            await send({"type": "http.response.start", "status": answer.status, "headers": passed})
            more = True
            while more:
                chunk = await answer.content.readany()
                more = not answer.content.at_eof()
                await send({"type": "http.response.body", "body": chunk, "more_body": more})


class _Body:
    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self.failure: Problem | None = None
        """Why the stream broke off; aiohttp reports only that it did."""

    async def _next(self) -> tuple[bytes, bool]:
        try:
            message = await self._receive()
        except Problem as problem:
            self.failure = problem
            raise
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        return message.get("body", b""), message.get("more_body", False)

    async def whole_or_stream(self) -> bytes | AsyncIterator[bytes] | None:
        first, more = await self._next()
        return self._stream(first) if more else first or None

    async def _stream(self, first: bytes) -> AsyncIterator[bytes]:
        yield first
        more = True
        while more:
            chunk, more = await self._next()
            yield chunk
