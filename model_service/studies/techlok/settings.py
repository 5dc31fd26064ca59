"""A study's grid, cut into cells."""

from importlib.util import find_spec
from itertools import product

from pydantic import BaseModel

from infra.api.studies import Learner, PredictionStudy, Selector, TechlokStudy
from infra.errors import Problem

OWN_METHODS = ("auto", "boosted", "logistic")
_MOST_CELLS = 400
_SLOWEST_FIRST = ("auto", "boosted", "logistic", "relieff", "none", "cfs")


class Setting(BaseModel):
    """One cell. Without a window, it uses Railcast's own features; without a selector, its own methods."""

    warning_days: int | None
    window_days: int | None
    selector: Selector | None
    learners: list[Learner]


def settings_of(request: TechlokStudy) -> list[Setting]:
    if "ripper" in request.learners and find_spec("wittgenstein") is None:
        raise Problem('RIPPER needs the package wittgenstein on the server: `pip install ".[studies]"`.')
    predicts = isinstance(request, PredictionStudy)
    periods = request.warning_days if isinstance(request, PredictionStudy) else [None]
    papers = [one for one in request.learners if one not in OWN_METHODS]
    settings = [
        Setting(warning_days=period, window_days=window, selector=selector, learners=papers)
        for period, window, selector in product(periods, request.window_days, request.selectors)
        if papers
    ] + [
        Setting(warning_days=period, window_days=window, selector=None, learners=[learner])
        for period, learner in product(periods, request.learners)
        for window in ([None] if predicts else request.window_days)
        if learner in OWN_METHODS
    ]
    if len(settings) > _MOST_CELLS:
        raise Problem(
            f"The study has {len(settings)} cells, and may have {_MOST_CELLS}. Ask for fewer warning "
            "periods, windows or selectors."
        )
    return sorted(
        settings,
        key=lambda one: (_SLOWEST_FIRST.index(one.selector or one.learners[0]), -(one.warning_days or 0)),
    )
