"""Asking the text service what a record is about, at a version that does not change under us."""

from collections.abc import Iterable
from urllib.parse import quote

from infra.api.truth import ClassifierMatch
from infra.errors import Problem, quoted
from infra.web.peers import ask

_AT_ONCE, _LONGEST = 1000, 5000


def pinned(match: ClassifierMatch) -> ClassifierMatch:
    active = ask("text", f"/classifiers/{quote(match.name)}").json()
    version = match.version or active["version"]
    if version == active["version"] and (unknown := set(match.labels) - set(active["labels"])):
        raise Problem(
            f"The classifier has no label {quoted(min(unknown))}. It has: {', '.join(active['labels'][:50])}."
        )
    _ask(match.name, version, ("",))
    return match.model_copy(update={"version": version})


def _ask(name: str, version: int | None, texts: tuple[str, ...]) -> list[str | None]:
    body = {"version": version, "texts": [text[:_LONGEST] for text in texts]}
    labels: list[str | None] = ask("text", f"/classifiers/{quote(name)}/labels", body=body).json()["labels"]
    return labels


def labels_of(match: ClassifierMatch | None, texts: Iterable[str | None]) -> dict[str, str | None]:
    if match is None:
        return {}
    distinct = sorted(set(filter(None, texts)))
    batches = (tuple(distinct[at : at + _AT_ONCE]) for at in range(0, len(distinct), _AT_ONCE))
    return dict(
        zip(
            distinct,
            (label for batch in batches for label in _ask(match.name, match.version, batch)),
            strict=True,
        )
    )
