"""What happens to every request: an id, the key, its role and reach, the options, the size;
then its route.
"""

import asyncio
import re
import time
import uuid
from contextlib import suppress

from fastapi import FastAPI
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from gateway import keys
from gateway.catalogue import Catalogue, Operation
from gateway.proxy import Services
from infra.errors import Problem
from infra.logs import log, request_id
from infra.settings import MEGABYTE, SERVICES, settings
from infra.web.app import REQUEST_ID_HEADER, problem_response
from infra.web.caller import CALLER_HEADER

_OPEN = re.compile(r"/(|health|docs|openapi\.json|static/.+)")
_USABLE_ID = re.compile(rb"[\w.-]{1,64}")
_OURS = (CALLER_HEADER.encode(), REQUEST_ID_HEADER.encode())
# `curl -d` calls its JSON a form. No route takes one, so that label is dropped.
_FORM = (b"content-type", b"application/x-www-form-urlencoded")


class Gate:
    def __init__(self, own: FastAPI) -> None:
        self._own = own
        self._catalogue: Catalogue | None = None
        self.services: Services

    async def catalogue(self) -> Catalogue:
        if self._catalogue is None:
            found = await asyncio.gather(
                *(self.services.get(name, "/openapi.json", seconds=20) for name in SERVICES)
            )
            if silent := [name for name, document in zip(SERVICES, found, strict=True) if document is None]:
                raise Problem(f"Railcast is starting; still waiting for: {', '.join(silent)}.", 503)
            self._catalogue = Catalogue(self._own.openapi(), dict(zip(SERVICES, found, strict=True)))
        return self._catalogue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._own(scope, receive, send)
            return
        began, headers = time.monotonic(), dict(scope["headers"])
        given = headers.get(REQUEST_ID_HEADER.encode(), b"")
        identity = given if _USABLE_ID.fullmatch(given) else uuid.uuid4().hex.encode()
        request_id.set(identity.decode())

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                marks = [(REQUEST_ID_HEADER.encode(), identity), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message["headers"], *marks]
                if message["status"] >= 400 or scope["method"] != "GET":
                    took = time.monotonic() - began
                    log.info("%s %s: %d in %.3f s", scope["method"], scope["path"], message["status"], took)
            await send(message)

        try:
            with suppress(ClientDisconnect):
                await self._route(scope, headers, identity, receive, send_marked)
        except Problem as problem:
            await problem_response(problem)(scope, receive, send_marked)

    async def _route(
        self, scope: Scope, headers: dict[bytes, bytes], identity: bytes, receive: Receive, send: Send
    ) -> None:
        if _OPEN.fullmatch(scope["path"]):
            await self._own(scope, receive, send)
            return
        caller = await keys.authenticate(headers.get(b"authorization", b"").decode("latin-1"))
        operation, names = (await self.catalogue()).find(scope["method"], scope["path"])
        operation.check_caller(caller, names)
        operation.check_options(scope["query_string"])
        receive = _limited(receive, operation, int(headers.get(b"content-length", 0)))
        theirs = [header for header in scope["headers"] if header[0] not in _OURS and header != _FORM]
        scope["headers"] = [*theirs, *zip(_OURS, (caller.header.encode(), identity), strict=True)]
        if operation.service:
            await self.services.forward(operation.service, scope, receive, send)
        else:
            await self._own(scope, receive, send)


def _limited(receive: Receive, operation: Operation, announced: int) -> Receive:
    setting = "max_upload_mb" if operation.is_upload else "max_request_mb"
    megabytes, received = getattr(settings(), setting), 0

    def check(size: int) -> None:
        if size > megabytes * MEGABYTE:
            raise Problem(
                f"The body is larger than {megabytes} MB. Split it, or raise RAILCAST_{setting.upper()}.", 413
            )

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(announced)
    return counting
