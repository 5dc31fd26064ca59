"""The records that the rules work on. Days are numbers since 1970."""

from dataclasses import dataclass

from infra.api.fleets import OrderType
from infra.api.truth import MatchedRecord, Source
from infra.clock import day_of


@dataclass(slots=True, eq=False)
class Record:
    source: Source
    train: str
    day: int
    """Of a report or a failure; of an order, its first day."""
    id: str | None = None
    text: str | None = None
    component: str | None = None
    type: OrderType | None = None
    """Of an order. A code that means no trouble found has it too."""
    workshop: tuple[int, int] | None = None
    """First and last day. A report has them if someone added them."""
    cost: float | None = None
    matched_by: str = ""
    doubtful: bool = False
    """Its text only comes near a keyword."""
    negated: bool = False
    time: int | None = None
    """In microseconds, if it has more than a date. An order's is not when the train failed."""

    @property
    def key(self) -> str:
        """By this a decision finds its case again after later uploads."""
        return (
            f"{self.source} {self.id}"
            if self.id
            else f"{self.source} {self.day} {self.component} {self.text}"
        )

    def public(self) -> MatchedRecord:
        return MatchedRecord(
            source=self.source,
            train=self.train,
            id=self.id,
            day=day_of(self.day),
            end=day_of(self.workshop[1]) if self.workshop and self.source == "order" else None,
            text=self.text,
            component=self.component,
            type=self.type,
            cost=self.cost,
            matched_by=self.matched_by,
            negated=self.negated,
        )
