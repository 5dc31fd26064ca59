"""What every request passes: an id, the key, its role and reach, the options, the size, and its route."""

import asyncio
import json
import re
import time
import uuid
from contextlib import suppress

from fastapi import FastAPI
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from gateway import keys, metrics, rates
from gateway.catalogue import Catalogue, Document, Operation
from gateway.proxy import Services
from infra.errors import Outage, Problem
from infra.logs import log, request_id
from infra.settings import MEGABYTE, SERVICES, Service, settings
from infra.upkeep.audit import CHANGE_HEADER, Change, audited
from infra.web.app import REQUEST_ID_HEADER, problem_response
from infra.web.caller import CALLER_HEADER, Caller

_OPEN = re.compile(r"/(|health|health/live|docs|openapi\.json|static/.+)")
_USABLE_ID = re.compile(rb"[\w.-]{1,64}")
_OURS = (CALLER_HEADER.encode(), REQUEST_ID_HEADER.encode(), CHANGE_HEADER.encode())
# `curl -d` calls its JSON a form. No route takes one, so that label is dropped.
_FORM = (b"content-type", b"application/x-www-form-urlencoded")


class Gate:
    def __init__(self, own: FastAPI) -> None:
        self._own = own
        self._documents: dict[Service, Document] = {}
        self._catalogue = self._compile()
        self.services: Services

    async def catalogue(self) -> Catalogue:
        """Of every service."""
        if missing := await self._ask_missing():
            raise Outage(f"No answer from these services: {', '.join(missing)}.")
        return self._catalogue

    async def _ask_missing(self) -> list[Service]:
        """Which services' routes are still not known."""
        missing = [name for name in SERVICES if name not in self._documents]
        found = await asyncio.gather(
            *(self.services.get(name, "/openapi.json", seconds=20) for name in missing)
        )
        if any(found):
            self._documents |= {
                name: document for name, document in zip(missing, found, strict=True) if document
            }
            self._catalogue = self._compile()
        return [name for name in missing if name not in self._documents]

    def _compile(self) -> Catalogue:
        known = {name: self._documents[name] for name in SERVICES if name in self._documents}
        return Catalogue(self._own.openapi(), known)

    async def _find(self, method: str, path: str) -> tuple[Operation, dict[str, str]]:
        """A service that has been down since this process started must not block the others."""
        if len(self._documents) < len(SERVICES):
            with suppress(Problem):
                return self._catalogue.find(method, path)
            await self._ask_missing()
            with suppress(Problem):
                return self._catalogue.find(method, path)
            await self.catalogue()
        return self._catalogue.find(method, path)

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
                took = time.monotonic() - began
                metrics.answered(scope.get("operation", "other"), message["status"], took)
                notable = message["status"] >= 400 or scope["method"] != "GET"
                # Those two come in floods.
                if notable and message["status"] != 429 and scope["path"] != "/health":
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
        operation, names = await self._find(scope["method"], scope["path"])
        scope["operation"] = operation.name
        rates.count(caller)
        operation.check_caller(caller, names)
        operation.check_options(scope["query_string"])
        receive = _limited(receive, operation, int(headers.get(b"content-length", 0)))
        theirs = [header for header in scope["headers"] if header[0] not in _OURS and header != _FORM]
        change = _change(caller, operation, names) if operation.changes else None
        told = json.dumps(change.model_dump()).encode() if change else b""
        scope["headers"] = [*theirs, *zip(_OURS, (caller.header.encode(), identity, told), strict=True)]
        if operation.service:
            await self.services.forward(operation.service, scope, receive, send)
        else:
            await self._own(scope, audited(change, scope, receive) if change else receive, send)


def _change(caller: Caller, operation: Operation, names: dict[str, str]) -> Change:
    return Change(
        key=caller.key,
        key_name=caller.name,
        operation=operation.name,
        fleet=names.get("fleet"),
        classifier=names.get("classifier"),
        is_upload=operation.is_upload,
    )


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
