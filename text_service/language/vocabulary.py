"""The words that every new classifier starts with. A trained one keeps its own copy."""

from infra.spelling import folded
from text_service.language.lexicon import TERMS

__all__ = ["NEGATIONS", "STOP_WORDS", "TERMS"]


def _words(listed: str) -> frozenset[str]:
    return frozenset(folded(listed).split())


STOP_WORDS = _words(
    "a an the and or is are was were been had it its this that these those which "
    "also their they them we our there then please "
    "der das den dem des ein eine einer einem einen eines und oder ist sind wurde wurden "
    "auch sowie dass diese dieser dieses diesem diesen sich wir wird werden haben bitte "
    "的 了 和 与 及 是 之 其 或 或者 以及 并且 而且 该 此 这 这个 那个 我们 他们 进行 予以"
)
"""Prepositions stay, since `on`, `off`, `aus` and `zu` are states. So does `die`, which is English too."""

NEGATIONS = _words(
    "no not never none nor neither without cannot can't won't don't doesn't didn't isn't wasn't "
    "nicht nichts nie niemals ohne weder kein keine keinem keinen keiner keines "
    "不 无 未 没 没有 非 否 不能 无法 未能"
)
"""Never dropped, whatever a list of stop words says."""
