"""What the OpenAPI document shows beyond the routes' signatures: jobs' results and webhooks' messages."""

import json

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from gateway.catalogue import Document
from infra.api import chronicles, monitors, text
from infra.api.alerts import WebhookMessage
from infra.api.fleets import UploadResult
from infra.api.models import Trained
from infra.api.studies import Study

_RESULTS: dict[str, type[BaseModel]] = {
    "ingest.upload": UploadResult,
    "model.train": Trained,
    "model.study": Study,
    "model.mine_chronicles": chronicles.Mined,
    "model.write_chronicle": chronicles.Chronicle,
    "model.backtest_chronicle": chronicles.ChronicleEvaluation,
    "model.backtest_monitor": monitors.Backtest,
    "model.propose_gate": monitors.GateProposals,
    "text.train": text.TextTrainingResult,
    "text.retrain": text.TextTrainingResult,
    "text.compare": text.TextComparison,
    "text.classify_file": text.ClassifiedFile,
}
# JSON Schema's format is narrower than ISO 8601: it forbids P1Y5D and PT1H5S, which we take and give.
_DURATION = "^P([0-9]+Y)?([0-9]+M)?([0-9]+W)?([0-9]+D)?(T([0-9]+H)?([0-9]+M)?([0-9.]+S)?)?$"
_SIGNING = """Signed as the Standard Webhooks specification says, in the headers `webhook-id`,
`webhook-timestamp` and `webhook-signature`. Messages come in order and at least once; an alert's latest one
holds. Answer 2xx within 15 seconds, or it comes again, after pauses of up to 5 minutes, for 30 days."""


def with_payloads(document: Document) -> Document:
    models = [(one, "serialization") for one in (*_RESULTS.values(), WebhookMessage)]
    added = models_json_schema(models, ref_template="#/components/schemas/{model}")[1]["$defs"]  # type: ignore[arg-type]
    schemas = added | document["components"]["schemas"]
    kinds = ", ".join(f"`{kind}` gives `{result.__name__}`" for kind, result in _RESULTS.items())
    schemas["Job"]["properties"]["result"]["description"] = f"Once it has succeeded. By kind: {kinds}."
    body = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/WebhookMessage"}}}}
    schemas = json.loads(json.dumps(schemas).replace('"format": "duration"', f'"pattern": "{_DURATION}"'))
    return document | {
        "components": document["components"] | {"schemas": schemas},
        "webhooks": {"alert": {"post": {"description": _SIGNING, "requestBody": body}}},
    }
