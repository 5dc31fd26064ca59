"""The one error type: what went wrong and what to do, with the HTTP status that fits."""

import errno
import os
from http import HTTPStatus

from infra.api.base import ProblemDocument

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Problem(Exception):
    def __init__(self, detail: str, status: int = 422, headers: dict[str, str] | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.headers = headers

    def document(self) -> ProblemDocument:
        return ProblemDocument(title=HTTPStatus(self.status).phrase, status=self.status, detail=self.detail)


def quoted(text: object, longest: int = 60) -> str:
    """A user's value as an error message shows it."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[:longest] + "…")


class Outage(Problem):
    """A part is down. The same request or job will work once it is back."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"{detail} Try again shortly.", 503)


def outage_behind(error: BaseException | None) -> Outage | None:
    """Libraries wrap a full disk in errors of their own, and a reader may have blamed the user's file."""
    while error:
        if isinstance(error, Outage):
            return error
        # DuckDB and Arrow keep only the system's words.
        if not isinstance(error, Problem) and any(os.strerror(one) in str(error) for one in _NO_ROOM):
            return Outage("The disk is full.")
        error = error.__cause__ or error.__context__
    return None
