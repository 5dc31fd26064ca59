"""Asking whether a failure type exists, which the web process does without loading the learners."""

from urllib.parse import quote

from infra.api.truth import FailureTypeDefinition
from infra.web.peers import ask


def definition_of(fleet: str, failure_type: str) -> FailureTypeDefinition:
    return FailureTypeDefinition.model_validate_json(
        ask("gt", f"/fleets/{quote(fleet)}/failure-types/{quote(failure_type)}").content
    )
