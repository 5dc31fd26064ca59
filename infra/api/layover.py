"""Advice for a driver's call."""

from datetime import date
from typing import Literal

from pydantic import ConfigDict, Field

from infra.api.base import Answer, Moment, Question, Word
from infra.api.models import Reason, Verdict


class Call(Question):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"train": "185-001", "time": "2024-03-05T08:10", "text": "LZB gestört"}]
        }
    )

    train: Word
    time: Moment = Field(description="With a day alone, nothing of that day counts.")
    text: str | None = Field(None, max_length=10_000)


class SimilarCase(Answer):
    case: str
    train: str
    day: date
    text: str | None
    outcome: Literal["failure", "unnecessary_layover"]
    finding: str | None = Field(description="What the workshop wrote.")
    similarity: float = Field(description="Of the texts, from 0 to 1.")


class Advice(Answer):
    no_fault_probability: float | None = Field(description="Null where it cannot tell.", examples=[0.62])
    message: str
    reasons: list[Reason] = Field(description="A positive contribution speaks for no fault.")
    similar: list[SimilarCase] = Field(description="Among those whose outcome was known before the call.")
    base_rate: float | None = Field(description="The share of those in which nothing was found.")
    model: int | None
    verdict: Verdict | None
    in_sample: bool = Field(description="The model learned from calls of that time.")
