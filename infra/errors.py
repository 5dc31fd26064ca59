"""The one error type: what went wrong and what to do, with the HTTP status that fits."""

from http import HTTPStatus

from infra.api.base import ProblemDocument


class Problem(Exception):
    def __init__(self, detail: str, status: int = 422) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status

    def document(self) -> ProblemDocument:
        return ProblemDocument(title=HTTPStatus(self.status).phrase, status=self.status, detail=self.detail)


def quoted(text: object, longest: int = 60) -> str:
    """A user's value as an error message shows it."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[:longest] + "…")
