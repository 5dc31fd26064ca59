"""Types that many parts of the API share."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Generic, TypeVar
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

T = TypeVar("T")
PARQUET = "application/vnd.apache.parquet"


class Question(BaseModel):
    """What a user sends. An unknown field is refused, since it is usually a misspelt one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, validate_by_name=True)


class Answer(BaseModel):
    """What Railcast sends. A client passes over fields that a newer server has added."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        # Pydantic would read its first user's local variables, which crashes Python 3.13.0 in some
        # comprehensions. No answer refers to a local type.
        options["_types_namespace"] = {}
        return super().model_rebuild(**options)


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("not a known time zone; use a name such as Europe/Berlin") from None
    return name


def _written_as_day(value: object) -> object:
    # Pydantic would also take a number as seconds since 1970, so that `2024` became a day in 1970.
    if isinstance(value, date) or (isinstance(value, str) and re.fullmatch(r"(19|20)\d\d-\d\d-\d\d", value)):
        return value
    raise ValueError("write the day as YYYY-MM-DD, between 1900 and 2099")


def _written_as_moment(value: object) -> object:
    if isinstance(value, date):
        return value
    if isinstance(value, str) and re.match(r"(19[7-9]|20\d)\d-\d\d-\d\d", value):
        return date.fromisoformat(value) if len(value) == 10 else datetime.fromisoformat(value)
    raise ValueError("write a day or a time, such as 2024-03-05 or 2024-03-05T08:00, between 1970 and 2099")


def _written_as_duration(value: object) -> object:
    # Pydantic would also take a number as seconds, where the user may have meant readings or days.
    if isinstance(value, timedelta) or (isinstance(value, str) and value[:1] in ("P", "p")):
        return value.upper() if isinstance(value, str) else value
    raise ValueError("write an ISO 8601 duration, such as PT10S, PT2H or P7D")


Name = Annotated[str, StringConstraints(pattern=r"^\w[\w .-]*$", max_length=100)]
Word = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$")
]
Id = Annotated[int, Field(ge=1, lt=2**31)]
Day = Annotated[date, BeforeValidator(_written_as_day)]
Moment = Annotated[datetime | date, BeforeValidator(_written_as_moment)]
"""Without an offset, it is in the fleet's time zone."""
Duration = Annotated[
    timedelta, Field(ge=timedelta(0), le=timedelta(days=3650)), BeforeValidator(_written_as_duration)
]
TimeZone = Annotated[str, AfterValidator(_known_zone)]


class ProblemDocument(Answer):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(examples=["There is no fleet 'br185'. Make it with PUT /v1/fleets/br185."])


class Page(Answer, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Pass as `cursor` for the next page; null on the last.")
