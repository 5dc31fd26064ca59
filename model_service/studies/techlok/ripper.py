"""RIPPER (Cohen, 1995), by wittgenstein.

That library tests only for equality, so it is given thresholds as features that are true or false.
"""

import warnings
from typing import NamedTuple

import numpy as np

from model_service.features.panel import Flags, Floats
from model_service.learning.trees import Doubles
from model_service.studies.techlok.discretising import mdl_cuts, symmetric_uncertainty
from model_service.studies.techlok.drawing import of_each_class
from model_service.studies.techlok.lesson import Fitted, Lesson

# Balanced, because RIPPER keeps only rules that are right more often than not.
MOST_ROWS = (500, 500)
MOST_THRESHOLDS = 30
MOST_RULES = 10


class _Test(NamedTuple):
    column: int
    cut: float
    above: bool = True

    def holds(self, values: Floats) -> Flags:
        return np.equal(values[:, self.column] > np.float64(self.cut), self.above)


def _thresholds(lesson: Lesson) -> list[_Test]:
    """Those that tell most of the class, of each column's cuts or else its median."""
    tests = [
        _Test(column, float(cut))
        for column, cuts in enumerate(mdl_cuts(lesson.values, lesson.positive))
        for cut in (cuts if len(cuts) else [np.median(lesson.values[:, column])])
    ]
    passed = np.array([test.holds(lesson.values) for test in tests], np.intp)
    telling = symmetric_uncertainty(passed, lesson.positive.astype(np.intp))
    return [tests[at] for at in np.argsort(-telling, kind="stable")[:MOST_THRESHOLDS]]


def _rules(lesson: Lesson, tests: list[_Test]) -> list[list[_Test]]:
    import wittgenstein

    rows = of_each_class(MOST_ROWS, lesson.positive, np.random.default_rng(lesson.seed))
    passed = np.array([test.holds(lesson.values)[rows] for test in tests], np.intp).T
    learner = wittgenstein.RIPPER(n_discretize_bins=None, max_rules=MOST_RULES, random_state=lesson.seed)
    with warnings.catch_warnings():
        # It warns when it finds no rule, which is a result here.
        warnings.simplefilter("ignore")
        learner.fit(passed, lesson.positive[rows].astype(np.intp), pos_class=1)
    return [
        [tests[int(one.feature)]._replace(above=bool(one.val)) for one in rule.conds]
        for rule in learner.ruleset_.rules
        if rule.conds
    ]


def ripper(lesson: Lesson) -> Fitted:
    tests = _thresholds(lesson)
    rules = _rules(lesson, tests)

    def first_rule(values: Floats) -> np.typing.NDArray[np.intp]:
        holding = [np.all([test.holds(values) for test in rule], axis=0) for rule in rules]
        return np.asarray(np.argmax([*holding, np.ones(len(values), np.bool_)], axis=0))

    covering = first_rule(lesson.values)
    days, hits = (np.bincount(one, minlength=len(rules) + 1) for one in (covering, covering[lesson.positive]))
    # Drawn towards the lesson's share, so that a rule of three days is not certain.
    shares = (hits + 2 * lesson.positive.mean()) / (days + 2)

    def probability(values: Floats) -> Doubles:
        return np.asarray(shares[first_rule(values)])

    def said(test: _Test) -> str:
        return f"[{lesson.names[test.column]}] {'>' if test.above else '<='} {test.cut:.3g}"

    conditions = [f"If {' and '.join(map(said, rule))}" for rule in rules]
    conditions.append("Otherwise" if rules else "No rule found")
    shown = [f"{one}: {hits[at]} of {days[at]} learned days positive" for at, one in enumerate(conditions)]
    return Fitted(probability, len({test.column for test in tests}), shown)
