"""Each rule and each boundary day. Days are plain numbers."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gt_service.cases.evidence import public_case
from gt_service.cases.records import Record
from gt_service.cases.rules import reconcile
from gt_service.cases.settling import mark_pending, one_a_day
from infra.api.truth import FailureTypeDefinition

FAILURE, LAYOVER, UNREPORTED, UNCONFIRMED = (
    "failure",
    "unnecessary_layover",
    "unreported_repair",
    "unconfirmed_report",
)


def report(day, **more):
    return Record("report", "1", day, **more)


def order(kind):
    return lambda day, end=None, **more: Record(
        "order", "1", day, type=kind, workshop=(day, end or day), **more
    )


repair, nothing_found, scheduled, untyped = map(
    order, ("corrective", "no_fault_found", "scheduled", "unknown")
)


def confirmed(day, **more):
    return Record("failure", "1", day, **more)


def settle(*records, basis="all_records", covered_to=1000, as_of=1000, **rules):
    definition = FailureTypeDefinition(**rules)
    found = reconcile(list(records), definition, basis, as_of=as_of)
    mark_pending(found, definition, (0, covered_to))
    return one_a_day(found)


def cases(*records, **options):
    return [(case.kind, case.day) for case in settle(*records, **options)]


@pytest.mark.parametrize("gap", [0, 1, 21])
def test_a_report_and_a_repair_within_21_days_are_a_failure_on_the_reports_day(gap):
    assert cases(report(100), repair(100 + gap)) == [(FAILURE, 100)]


def test_a_repair_on_the_22nd_day_is_too_late_unless_the_type_says_otherwise():
    assert cases(report(100), repair(122)) == [(UNCONFIRMED, 100), (UNREPORTED, 122)]
    assert cases(report(100), repair(122), pairing_days=22) == [(FAILURE, 100)]


@pytest.mark.parametrize("end", [100, 105])
def test_a_report_typed_two_days_late_dates_the_failure_on_the_workshops_first_day(end):
    assert cases(repair(100, end), report(102)) == [(FAILURE, 100)]
    assert cases(repair(100, end), report(103)) == [(UNREPORTED, 100), (UNCONFIRMED, 103)]


def test_further_reports_before_the_repair_or_just_after_it_are_the_same_failure():
    [case] = settle(report(100), report(104), report(110), repair(110), report(111))
    assert (case.kind, case.day, len(case.records)) == (FAILURE, 100, 5)


def test_a_report_just_after_a_repair_starts_a_new_case_if_its_own_repair_follows():
    assert cases(report(95), repair(100), report(102), repair(120)) == [(FAILURE, 95), (FAILURE, 102)]


def test_records_that_name_different_components_never_pair():
    assert cases(report(100, component="LZB"), repair(101, component="PZB")) == [
        (UNCONFIRMED, 100),
        (UNREPORTED, 101),
    ]
    assert cases(report(100, component="LZB"), repair(101, component="lzb ")) == [(FAILURE, 100)]
    assert cases(report(100), repair(101, component="PZB")) == [(FAILURE, 100)]
    assert cases(repair(100, component="LZB"), repair(105, component="PZB")) == [
        (UNREPORTED, 100),
        (UNREPORTED, 105),
    ]


def test_a_visit_without_repair_is_an_unnecessary_layover():
    assert cases(report(100), nothing_found(102)) == [(LAYOVER, 100)]
    assert cases(report(100, workshop=(101, 102))) == [(LAYOVER, 100)]
    assert cases(nothing_found(102)) == []


def test_a_reports_own_workshop_dates_and_its_order_are_one_visit():
    [case] = settle(report(100, workshop=(101, 102)), repair(101, 104))
    assert (case.kind, public_case(case).evidence.rule) == (FAILURE, "report_and_repair")


@pytest.mark.parametrize(
    "records", [[report(100)], [report(100), nothing_found(101)], [report(100, workshop=(101, 101))]]
)
def test_a_case_without_repair_is_pending_until_the_orders_cover_its_window(records):
    assert [settle(*records, covered_to=day)[0].pending for day in (120, 121)] == [True, False]


def test_a_layover_and_a_repair_13_days_later_are_a_missed_repair_but_14_days_later_two_cases():
    [case] = settle(report(100), nothing_found(101, 103), report(115), repair(116))
    assert (case.kind, case.day, public_case(case).evidence.rule) == (FAILURE, 100, "missed_repair")
    assert cases(report(100), nothing_found(101, 103), report(115), repair(117)) == [
        (LAYOVER, 100),
        (FAILURE, 115),
    ]


def test_a_layovers_report_still_pairs_with_a_repair_that_nothing_else_explains():
    assert cases(report(100), nothing_found(101), repair(121)) == [(FAILURE, 100)]
    assert cases(report(100), nothing_found(101), repair(122)) == [(LAYOVER, 100), (UNREPORTED, 122)]


def test_two_repairs_13_days_apart_are_one_failure_but_14_days_apart_two():
    [case] = settle(report(100), repair(101), report(113), repair(114))
    assert (case.day, public_case(case).evidence.rule) == (100, "double_repair")
    assert cases(report(100), repair(101), report(113), repair(115)) == [(FAILURE, 100), (FAILURE, 113)]


def test_scheduled_work_is_never_a_failure():
    assert cases(report(100), scheduled(101)) == [(UNCONFIRMED, 100)]
    assert cases(scheduled(101), basis="orders_only") == []


def test_an_order_of_unknown_type_is_a_repair_only_after_a_report():
    assert cases(report(100), untyped(105)) == [(FAILURE, 100)]
    assert cases(report(100, workshop=(101, 101)), untyped(105)) == [(FAILURE, 100)]
    assert cases(report(100), untyped(105, negated=True)) == [(LAYOVER, 100)]
    assert cases(untyped(105)) == cases(untyped(105), basis="orders_only") == []


def test_where_a_fleet_has_only_one_source_its_records_are_the_failures():
    assert cases(repair(100), repair(105), repair(130), basis="orders_only") == [
        (FAILURE, 100),
        (FAILURE, 130),
    ]
    assert cases(report(100), report(130), report(160, negated=True), basis="reports_only") == [
        (FAILURE, 100),
        (FAILURE, 130),
        (UNCONFIRMED, 160),
    ]


def test_confirmed_failures_count_one_a_day_and_merge_across_days_only_on_request():
    records = confirmed(100, component="a"), confirmed(100, component="b"), confirmed(101)
    assert cases(*records) == [(FAILURE, 100), (FAILURE, 101)]
    assert cases(*records, merge_days=1) == [(FAILURE, 100)]


@pytest.mark.parametrize("day", [99, 100, 103, 105])
def test_a_confirmed_failure_takes_in_its_own_report_and_order(day):
    [case] = settle(report(100), repair(103), confirmed(day))
    assert (case.kind, case.day, len(case.records)) == (FAILURE, day, 3)


def test_a_confirmed_failure_takes_in_only_its_own():
    assert cases(confirmed(100), repair(100), report(116), repair(118)) == [(FAILURE, 100), (FAILURE, 116)]
    assert cases(confirmed(100), report(115), nothing_found(116)) == [(FAILURE, 100), (LAYOVER, 115)]


def test_a_doubtful_report_counts_only_where_an_order_has_no_other():
    assert cases(report(100, doubtful=True), repair(103)) == [(FAILURE, 100)]
    assert cases(report(100, doubtful=True), report(102), repair(103)) == [(FAILURE, 102)]
    assert cases(report(100, doubtful=True, workshop=(101, 101))) == []


def test_a_repair_is_not_known_before_its_last_day():
    records = report(100), nothing_found(101), repair(110, 112)
    assert [cases(*records, as_of=day) for day in (99, 100, 101, 111, 112)] == [
        [],
        [(UNCONFIRMED, 100)],
        [(LAYOVER, 100)],
        [(LAYOVER, 100)],
        [(FAILURE, 100)],
    ]


@st.composite
def histories(draw):
    records = []
    for number in range(draw(st.integers(1, 14))):
        day, stay = draw(st.integers(10, 110)), draw(st.integers(0, 4))
        named = {"id": str(number), "component": draw(st.sampled_from([None, None, "a", "b"]))}
        own_dates = draw(st.sampled_from([None, None, (day + 1, day + 1 + stay)]))
        orders = [make(day, day + stay, **named) for make in (repair, repair, nothing_found, untyped)]
        records.append(
            draw(
                st.sampled_from(
                    [report(day, workshop=own_dates, **named)] * 4 + [confirmed(day, **named), *orders]
                )
            )
        )
    return records


@given(histories(), st.integers())
def test_the_order_of_records_does_not_matter_and_none_is_lost_or_counted_twice(records, seed):
    found = settle(*records)
    assert list(map(public_case, settle(*random.Random(seed).sample(records, len(records))))) == list(
        map(public_case, found)
    )
    used = [record for case in found for record in case.records]
    assert len(used) == len(set(used))
    assert {one for one in records if one.source != "order" or one.type == "corrective"} <= set(used)


@given(histories(), st.integers(10, 115))
def test_what_one_pass_believed_on_a_day_is_what_the_records_up_to_that_day_give(records, day):
    beliefs = [
        belief
        for case in reconcile(records, FailureTypeDefinition(), "all_records")
        for belief in case.beliefs
    ]
    believed = {one.day for one in beliefs if one.kind == FAILURE and one.known_from <= day < one.known_until}
    known = [one for one in records if one.day <= day]
    assert believed == {
        found for kind, found in (cases(*known, as_of=day) if known else []) if kind == FAILURE
    }
