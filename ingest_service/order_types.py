"""The words for an order's type that need no explaining. SAP's PM01 and the like differ by company."""

from collections.abc import Mapping

from infra.api.fleets import OrderType
from infra.spelling import squeezed

_WORDS: dict[OrderType, str] = {
    "corrective": "corrective_maintenance repair unscheduled unplanned breakdown cm korrektiv "
    "instandsetzung reparatur ungeplant ausserplanmaessig 故障修 临修 修复",
    "scheduled": "preventive preventive_maintenance planned routine inspection geplant planmaessig "
    "praeventiv wartung inspektion frist fristarbeit 计划修 定检 预防修",
    "no_fault_found": "nff no_fault no_trouble_found ntf o.B. ohne_befund kein_befund kein_fehler "
    "fehlzufuehrung 无故障 未发现故障",
    "unknown": "unbekannt 未知",
}


def order_types(own: Mapping[str, OrderType]) -> dict[str, OrderType]:
    built_in = {squeezed(word): kind for kind, words in _WORDS.items() for word in [kind, *words.split()]}
    return built_in | {squeezed(word): kind for word, kind in own.items()}
