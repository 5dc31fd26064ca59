"""Whether a report, an order or a confirmed failure belongs to a failure type, and by what."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from gt_service.cases.records import Record
from gt_service.failure_types.keywords import Fit, Keywords, says_nothing_was_wrong
from infra.api.truth import FailureTypeDefinition
from infra.spelling import squeezed


def takes_all(definition: FailureTypeDefinition) -> bool:
    return not (definition.keywords or definition.components or definition.codes or definition.classifier)


def matching(
    records: Iterable[Record], definition: FailureTypeDefinition, labels: Mapping[str, str | None]
) -> Iterator[Record]:
    """The records that belong, and the doubtful ones, each marked with how.

    `labels` are the classifier's, by text.
    """
    components = {squeezed(name) for name in definition.components}
    is_component = cache(lambda name: squeezed(name) in components)
    keywords, excluded = (
        cache(Keywords(definition.keywords).best),
        cache(Keywords(definition.exclude_keywords).best),
    )
    negated = cache(says_nothing_was_wrong)
    wanted_labels = definition.classifier.labels if definition.classifier else []
    everything = takes_all(definition)
    for record in records:
        text = record.text or ""
        if everything:
            record.matched_by = "every record"
        elif record.component and is_component(record.component):
            record.matched_by = f"component {record.component}"
        elif (found := keywords(text))[0] > Fit.NEAR:
            record.matched_by = f"keyword {found[1]}" + (", misspelt" if found[0] == Fit.MISSPELT else "")
        elif labels.get(text) in wanted_labels:
            record.matched_by = f"label {labels[text]}"
        elif found[0] == Fit.NEAR:
            record.matched_by, record.doubtful = f"near the keyword {found[1]}", True
        if record.matched_by and excluded(text)[0] <= Fit.NEAR:
            record.negated = record.type != "corrective" and negated(text, is_order=record.source == "order")
            yield record
