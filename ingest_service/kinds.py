"""The seven kinds of record: their columns, the usual names of those, and what makes two rows the same."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pyarrow as pa

from infra.api.fleets import Kind
from infra.tables.header import Layout, Target

CellType = Literal["id", "text", "time", "end", "number", "flag"]
"""An `end` that is a bare date includes its day."""

_TRAIN = (
    "train_id train_no train_number baunr machine_id machine vehicle vehicle_id vehicle_no vehicle_number "
    "fahrzeug fahrzeugnummer fahrzeugnr fahrzeug_id fzg fzgnr lok loknummer loknr lokomotive triebfahrzeug "
    "tfz locomotive loco car car_number unit_id unit_number turbine_num turbine turbine_id asset asset_id "
    "车号 机车号 车辆号 车组号 车辆编号 列车号 机车 车辆 列车 zug unit equipment"
)
_CODE = (
    "error_id error_code event_code fault_code diagnostic_code alarm_code alarm_id dtc fehlercode "
    "diagnosecode stoercode meldecode ereigniscode kode 故障代码 故障码 事件代码 诊断代码 代码"
)
_MOMENT = "datetime timestamp zeitstempel zeitpunkt 发生时间 故障时间 时间戳"
_DAY, _CLOCK = "date datum 日期", "time uhrzeit zeit 时间"
_TEXT = (
    "description beschreibung kurztext meldungstext fehlertext fehlerbeschreibung stoerungstext befund "
    "narrative 故障描述 故障现象 故障内容 维修内容 检修内容 描述 内容 meldung bemerkung remarks comment 备注"
)
_COMPONENT = "comp komponente bauteil baugruppe part 部件 组件 故障部件"


@dataclass(frozen=True)
class Column:
    target: Target
    type: CellType

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def stored(self) -> dict[str, pa.DataType]:
        if self.type in ("time", "end"):
            return {
                self.name: pa.timestamp("us"),
                f"{self.name}_day": pa.date32(),
                f"{self.name}_is_date": pa.bool_(),
            }
        return {self.name: {"number": pa.float64(), "flag": pa.bool_()}.get(self.type, pa.string())}


def _column(name: str, cells: CellType, names: str = "", **more: str | bool) -> Column:
    return Column(Target(name, names, **more), cells)  # type: ignore[arg-type]


_train = _column("train", "id", _TRAIN)
_code = _column("code", "id", _CODE, by_last_word=True)
_start = _column(
    "start",
    "time",
    f"from time_on begin started start_at von beginn anfang {_MOMENT}",
    days=f"start_date startdatum 开始日期 {_DAY}",
    clocks=f"start_time startzeit 开始时间 {_CLOCK}",
)
_end = _column(
    "end",
    "end",
    "to time_off ended end_at stop bis ende",
    days="end_date enddatum 结束日期",
    clocks="end_time endzeit 结束时间",
)
_time = _column(
    "time", "time", f"{_MOMENT} reported_at meldezeit", days=f"{_DAY} meldedatum report_date", clocks=_CLOCK
)
_text = _column("text", "text", _TEXT)

_VALUES = ("value", "value_from", "value_to")
_LONG_FORM = (
    Target("variable", "variable_name sensor signal parameter messgroesse 变量 参数", beside=_VALUES),
    Target("value", "wert messwert 值 数值", beside=("variable",)),
    Target("variable_type", "type typ 类型", beside=("variable",)),
)
_START_AND_END_VALUES = (
    Target("value_from", "from_value start_value wert_von 开始值", beside=("variable",)),
    Target("value_to", "to_value end_value wert_bis 结束值", beside=("variable",)),
)


@dataclass(frozen=True)
class RecordKind:
    name: Kind
    columns: tuple[Column, ...]
    required: tuple[tuple[str, ...], ...]
    key: tuple[str, ...]
    """The columns by which a record without an id is known."""
    others: Literal["variables", "attributes", "columns"] = "columns"
    time: str | None = None
    periods: tuple[tuple[str, str], ...] = ()
    """Pairs of a start and an end, which cannot come before it."""
    long_form: tuple[Target, ...] = ()
    block_days: int | None = None
    """Large kinds are stored by blocks of days and trains. A record with an id may move, so those are not."""

    @cached_property
    def layout(self) -> Layout:
        return Layout((*(column.target for column in self.columns), *self.long_form), self.required)

    @cached_property
    def stored(self) -> dict[str, pa.DataType]:
        return {name: cells for column in self.columns for name, cells in column.stored.items()}

    @property
    def has_trains(self) -> bool:
        return "train" in self.stored


_ALL = (
    RecordKind(
        "logs",
        (_train, _code, _start, _end),
        required=(("train",), ("code",), ("start",)),
        key=("train", "code", "start"),
        others="variables",
        time="start",
        periods=(("start", "end"),),
        long_form=_LONG_FORM + _START_AND_END_VALUES,
        block_days=28,
    ),
    RecordKind(
        "telemetry",
        (_train, _time),
        required=(("train",), ("time",)),
        key=("train", "time"),
        others="variables",
        time="time",
        long_form=_LONG_FORM,
        block_days=7,
    ),
    RecordKind(
        "reports",
        (
            _train,
            _time,
            _column("id", "id", "report_id report_no meldungsnummer meldungsnr 报告编号"),
            _text,
            _column("component", "text", _COMPONENT),
            _column(
                "workshop_start", "time", "ausf_begin ausf_beginn werkstatt_beginn werkstatt_von 入库时间"
            ),
            _column("workshop_end", "end", "ausf_ende werkstatt_ende werkstatt_bis 出库时间"),
            _column("delayed", "flag", "verspaetet 晚点"),
        ),
        required=(("train",), ("time",), ("text", "component")),
        key=("train", "time", "text", "component", "workshop_start", "workshop_end", "delayed"),
        time="time",
        periods=(("workshop_start", "workshop_end"),),
    ),
    RecordKind(
        "workshop-orders",
        (
            _train,
            _start,
            _end,
            _column(
                "id", "id", "order_id order order_no work_order auftrag auftragsnummer auftragsnr 工单号"
            ),
            _column("line", "id", "position pos vorgang 行号"),
            _column("component", "text", _COMPONENT),
            _column("activity", "text", "taetigkeit massnahme leistung 作业 作业内容"),
            _text,
            _column("cost", "number", "costs price kosten preis 费用"),
            _column("type", "text", "order_type auftragsart art typ 类型 工单类型 维修类型"),
        ),
        required=(("train",), ("start",)),
        key=("train", "start", "end", "line", "component", "activity", "text", "cost", "type"),
        time="start",
        periods=(("start", "end"),),
    ),
    RecordKind(
        "failures",
        (
            _train,
            _time,
            _column("id", "id", "failure_id"),
            _column("component", "text", f"{_COMPONENT} failure"),
        ),
        required=(("train",), ("time",)),
        key=("train", "time", "component"),
        time="time",
    ),
    RecordKind(
        "trains",
        (
            _train,
            _column("aliases", "text", "alias aliase 别名"),
            _column("in_service_from", "time", "in_service_since inbetriebnahme 投运日期"),
            _column("in_service_to", "end", "in_service_until ausmusterung 退役日期"),
        ),
        required=(("train",),),
        key=("train",),
        others="attributes",
        periods=(("in_service_from", "in_service_to"),),
    ),
    RecordKind(
        "codes",
        (
            _code,
            _column("system", "text", "系统"),
            _column("subsystem", "text", "teilsystem 子系统"),
            _column(
                "description",
                "text",
                "text beschreibung bezeichnung meaning name 描述 说明 名称",
                by_last_word=True,
            ),
        ),
        required=(("code",),),
        key=("code",),
    ),
)
RECORD_KINDS: dict[Kind, RecordKind] = {kind.name: kind for kind in _ALL}
