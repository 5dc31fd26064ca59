"""From labelled texts to a calibrated classifier and its evaluation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from infra.api.text import TextEvaluation, TextMethod
from text_service.language.tokenizer import Tokenizer
from text_service.learning import fitting, lda_fitting, recipes
from text_service.learning.classifier import Classifier
from text_service.learning.examples import Examples
from text_service.learning.scoring import Scorer
from text_service.learning.terms import Indices, terms_of
from text_service.learning.validation import FitEach, HeldOut, Suspect, cross_validate

Progress = Callable[[float, str], None]

TOPIC_TRIAL_TEXTS = 1500
"""The numbers of topics are compared on so many texts, since each needs a topic model for every fold."""


@dataclass(frozen=True)
class Lesson:
    classifier: Classifier
    evaluation: TextEvaluation
    rows: int
    """Those that held a word to learn from."""
    method: str
    """What was chosen."""
    suspects: list[Suspect]


@dataclass(frozen=True)
class _Choice:
    method: str
    fit: FitEach
    held_out: HeldOut
    candidates: dict[str, float]


def learn(
    texts: Sequence[str],
    labels: Sequence[str],
    tokenizer: Tokenizer,
    progress: Progress = lambda share, step: None,
    *,
    method: TextMethod = "auto",
) -> Lesson:
    examples = Examples.of(texts, labels, tokenizer)
    if method == "lda-svm":
        choice = _choose_topics(examples, progress)
    else:
        options = recipes.AUTO if method == "auto" else [recipes.NGRAM_SVM]
        choice = _choose_recipe(options, examples, _telling_names(examples, tokenizer), progress)
    progress(0.85, "learning")
    [model] = choice.fit(examples.texts, examples.labels, len(examples.names))
    held_out = choice.held_out
    return Lesson(
        Classifier(examples.names, tokenizer, model, held_out.sharpness),
        held_out.evaluation(choice.candidates),
        len(examples.texts),
        choice.method,
        held_out.suspects(),
    )


def _telling_names(examples: Examples, tokenizer: Tokenizer) -> dict[int, list[str]]:
    """The terms of each label that is a word or a phrase, and not just a code such as `3` or `B2`."""
    words = [
        [one for one in tokenizer.words(name) if len(one[0].encode()) >= 3 and one[0].isalpha()]
        for name in examples.names
    ]
    return {label: terms_of(some) for label, some in enumerate(words) if some}


def _choose_recipe(
    options: Sequence[recipes.Recipe], examples: Examples, names: dict[int, list[str]], progress: Progress
) -> _Choice:
    def fit(
        chosen: Sequence[recipes.Recipe], texts: Sequence[Sequence[str]], labels: Indices, count: int
    ) -> Iterator[Scorer]:
        # A label's own name is one more example of it, which matters most where it has only a few.
        return fitting.fit_each(chosen, [*texts, *names.values()], np.array([*labels, *names]), count)

    trials = cross_validate(
        examples, partial(fit, options), lambda share: progress(0.1 + 0.75 * share, "evaluating")
    )
    best, candidates = _best([one.name for one in options], trials)
    return _Choice(options[best].name, partial(fit, [options[best]]), trials[best], candidates)


def _choose_topics(examples: Examples, progress: Progress) -> _Choice:
    counts = lda_fitting.TOPIC_COUNTS
    tried = examples.sample(TOPIC_TRIAL_TEXTS) if len(examples.texts) > TOPIC_TRIAL_TEXTS else examples
    fit = partial(lda_fitting.fit_each, counts)
    trials = cross_validate(tried, fit, lambda share: progress(0.1 + 0.35 * share, "choosing topics"))
    best, candidates = _best([f"{count} topics" for count in counts], trials)
    fit, held_out = partial(lda_fitting.fit_each, [counts[best]]), trials[best]
    if tried is not examples:
        [held_out] = cross_validate(examples, fit, lambda share: progress(0.45 + 0.4 * share, "evaluating"))
    return _Choice("lda-svm", fit, held_out, candidates)


def _best(names: list[str], trials: list[HeldOut]) -> tuple[int, dict[str, float]]:
    figures = [trial.macro_f1() for trial in trials]
    return figures.index(max(figures)), dict(zip(names, figures, strict=True))
