"""The words that every new classifier starts with. A trained one keeps its own copy."""

from infra.spelling import folded


def _words(listed: str) -> frozenset[str]:
    return frozenset(folded(listed).split())


TERMS = _words("红光带 转辙机 应答器 道岔 轨道电路 信号机 列控 联锁 计轴 继电器 分路不良")
"""Railway terms that jieba's general dictionary would cut apart."""

STOP_WORDS = _words(
    "a an the and or of to is are was were be been has have had it its this that these those which "
    "der das den dem des ein eine einer einem einen eines und oder ist sind wurde wurden "
    "的 了 和 与 及 是 之 其"
)
"""Prepositions stay, since `on`, `off`, `aus` and `zu` are states. So does `die`, which is English too."""

NEGATIONS = _words(
    "no not never none nor neither without cannot can't won't don't doesn't didn't isn't wasn't "
    "nicht nichts nie niemals ohne weder kein keine keinem keinen keiner keines "
    "不 无 未 没 没有 非 否 不能 无法 未能"
)
"""Never dropped, whatever a list of stop words says."""
