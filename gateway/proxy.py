"""Passing a request to its service and the answer back, both as streams."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send
from yarl import URL

from infra.errors import Problem
from infra.settings import Service, settings
from infra.web.app import REQUEST_ID_HEADER, SECRET_HEADER
from infra.web.caller import CALLER_HEADER

_ASKED = {
    b"accept",
    b"content-type",
    b"content-disposition",
    CALLER_HEADER.encode(),
    REQUEST_ID_HEADER.encode(),
}
_ANSWERED = {b"content-type", b"content-length", b"content-disposition", b"location", b"retry-after"}


class Services:
    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            # Shorter than the services' keep-alive, so that no request meets a connection as it closes.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=30),
            timeout=aiohttp.ClientTimeout(sock_connect=3, sock_read=600),
            headers={SECRET_HEADER: settings().secret()},
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("accept-encoding", "content-type", "user-agent"),
            auto_decompress=False,
            trust_env=False,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(self, service: Service, path: str, *, seconds: float) -> Any:
        """The service's JSON answer, or None if it gives none in time."""
        try:
            async with (
                asyncio.timeout(seconds),
                self._session.get(settings().service_url(service) + path) as answer,
            ):
                return await answer.json() if answer.ok else None
        except (aiohttp.ClientError, TimeoutError):
            return None

    async def forward(self, service: Service, scope: Scope, receive: Receive, send: Send) -> None:
        target = (scope["raw_path"] + b"?" + scope["query_string"]).decode("latin-1")
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, value in scope["headers"]
            if name in _ASKED
        ]
        body = _Body(receive)
        try:
            answer = await self._session.request(
                scope["method"],
                URL(settings().service_url(service) + target, encoded=True),
                headers=headers,
                data=await body.whole_or_stream(),
                allow_redirects=False,
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            raise body.failure or Problem(
                f"The {service} service does not answer. Try again shortly.", 503
            ) from error
        async with answer:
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
