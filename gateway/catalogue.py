"""The public operations, taken from the services' own OpenAPI documents, and those documents as one."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from infra.api.keys import Role
from infra.errors import Problem, quoted
from infra.settings import Service
from infra.web.app import PROBLEM_JSON
from infra.web.caller import Caller

Document = dict[str, Any]
_RANK = {"read": 0, "write": 1, "admin": 2}


@dataclass(frozen=True)
class Operation:
    name: str
    service: Service | None
    """None for the gateway's own."""
    role: Role
    changes: bool
    shows_all: bool
    is_upload: bool
    options: Mapping[str, bool]
    """Each query parameter, and whether it may be repeated."""

    def check_options(self, query: bytes) -> None:
        given = Counter(name for name, _ in parse_qsl(query.decode("latin-1"), keep_blank_values=True))
        for name, times in given.items():
            if name not in self.options:
                known = ", ".join(sorted(self.options)) or "none"
                raise Problem(f"There is no option {quoted(name)} here. The options are: {known}.")
            if times > 1 and not self.options[name]:
                raise Problem(f"The option {name!r} takes one value, and was given {times}.")

    def check_caller(self, caller: Caller, names: Mapping[str, str]) -> None:
        fleet, classifier = names.get("fleet"), names.get("classifier")
        if not caller.reaches(fleet=fleet, classifier=classifier):
            raise Problem(
                f"This key is limited, and does not reach the {'fleet' if fleet else 'classifier'} "
                f"{quoted(fleet or classifier)}.",
                403,
            )
        if _RANK[caller.role] < _RANK[self.role]:
            raise Problem(f"This needs a key with the role {self.role}; this one has {caller.role}.", 403)
        if self.shows_all and caller.fleets is not None:
            raise Problem("This needs a key that is not limited to fleets or classifiers.", 403)


def _operation(service: Service | None, method: str, described: Document) -> Operation:
    options = {
        parameter["name"]: any(
            form.get("type") == "array" for form in parameter["schema"].get("anyOf", [parameter["schema"]])
        )
        for parameter in described.get("parameters", [])
        if parameter["in"] == "query"
    }
    role = described.setdefault("x-role", "read" if method == "get" else "write")
    return Operation(
        described["operationId"],
        service,
        role,
        method != "get" and role != "read",
        described.get("x-all-fleets", False),
        described.get("x-upload", False),
        options,
    )


def _pattern(path: str) -> re.Pattern[str]:
    # A train's id or a variable's name may hold a slash; both stand last in their paths.
    open_ended = re.sub(r"\{(train|variable)\}$", r"(?P<\1>.+)", path)
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", open_ended))


class Catalogue:
    def __init__(self, own: Document, services: Mapping[Service, Document]) -> None:
        self.document: Document = {
            **own,
            "paths": {},
            "components": {"schemas": {}},
            "security": [{"key": []}],
        }
        self.document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        self._routes: dict[re.Pattern[str], dict[str, Operation]] = {}
        sources: list[tuple[Service | None, Document]] = [*services.items(), (None, own)]
        for service, document in sources:
            self.document["components"]["schemas"] |= document["components"]["schemas"]
            for path, methods in document["paths"].items():
                for method, described in methods.items():
                    self._add(service, path, method, described)
        self.find = lru_cache(maxsize=4096)(self._find)

    def _add(self, service: Service | None, path: str, method: str, described: Document) -> None:
        self._routes.setdefault(_pattern(path), {})[method.upper()] = _operation(service, method, described)
        problem = {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}
        described["responses"]["default"]["content"] = {PROBLEM_JSON: problem}
        self.document["paths"].setdefault(path, {})[method] = described

    def _find(self, method: str, path: str) -> tuple[Operation, dict[str, str]]:
        allowed: list[str] = []
        for pattern, operations in self._routes.items():
            if match := pattern.fullmatch(path):
                if method in operations:
                    return operations[method], match.groupdict()
                allowed += operations
        if allowed:
            raise Problem(
                f"This path takes {' or '.join(allowed)}, not {method}.", 405, {"allow": ", ".join(allowed)}
            )
        raise Problem(f"There is no path {quoted(path, 200)}. /docs lists them all.", 404)
