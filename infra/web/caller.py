"""Whose key a request came with. The gateway checks the key and passes this on."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from infra.api.keys import Role

CALLER_HEADER = "x-railcast-caller"


@dataclass(frozen=True)
class Caller:
    key: int
    name: str
    role: Role
    fleets: list[str] | None
    classifiers: list[str] | None
    requests_per_minute: int | None

    def reaches(self, *, fleet: str | None = None, classifier: str | None = None) -> bool:
        return (fleet is None or self.fleets is None or fleet in self.fleets) and (
            classifier is None or self.classifiers is None or classifier in self.classifiers
        )

    @cached_property
    def header(self) -> str:
        return json.dumps(asdict(self))


async def _caller(request: Request) -> Caller:
    return Caller(**json.loads(request.headers[CALLER_HEADER]))


CallerOfRequest = Annotated[Caller, Depends(_caller)]
