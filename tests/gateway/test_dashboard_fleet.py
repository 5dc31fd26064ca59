"""The fleet's page and a train's page."""

import csv
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

IMAGE, LINK, FORMULA = "<img src=x onerror=alert(1)>", '<a href="x">y</a>', "=1+1"
CHINESE, SILENT, UNLOGGED = "和谐号-01", "@silent", "workshop-only"
TRAINS = ["007", "7", IMAGE, LINK, FORMULA, CHINESE, SILENT]
FIRST, DAYS = date(2024, 1, 1), 240


def day(number):
    return FIRST + timedelta(days=number)


def fill(fleet):
    """The code LINK precedes every failure, and shows on the last days of the train IMAGE."""
    rng, logs, failures = np.random.default_rng(1), [], []
    for train in TRAINS:
        days = DAYS - 30 if train == SILENT else DAYS
        failed = [start + int(rng.integers(12)) for start in range(10, days - 25, 24)]
        warned = [one - before for one in failed for before in (1, 2, 3)]
        warned += [DAYS - 2, DAYS - 1] if train == IMAGE else []
        logs += [{"train": train, "code": "=2+2", "start": f"{day(at)} 06:00"} for at in range(days)]
        logs += [{"train": train, "code": LINK, "start": f"{day(at)} 23:30"} for at in warned]
        failures += [{"train": train, "time": day(at), "text": f"=3+3 制动故障 {IMAGE}"} for at in failed]
    repairs = [
        {"train": one["train"], "start": one["time"], "text": "=4+4 更换制动阀", "type": "corrective"}
        for one in failures
    ]
    visits = [
        {"train": train, "start": day(at), "text": "定期检修", "type": "scheduled"}
        for train, at in [(IMAGE, 3), (IMAGE, DAYS + 9), (IMAGE, DAYS + 40), (UNLOGGED, 3)]
    ]
    start = datetime.fromisoformat("2024-08-01T00:00+08:00")
    readings = [
        {"train": train, "time": start + timedelta(minutes=10 * at), "风压": 20 if at == 1990 else at % 7}
        for train in (IMAGE, FORMULA)
        for at in range(2000)
    ]
    covered = {"covers_from": FIRST, "covers_to": day(DAYS - 1)}
    fleet.upload("logs", logs)
    fleet.upload("telemetry", readings)
    fleet.upload("codes", [{"code": LINK, "description": "制动缸压力低"}])
    fleet.upload("reports", failures, **covered)
    fleet.upload("workshop-orders", repairs + visits, **covered)
    fleet.put_failure_type("brakes", keywords=["制动"])
    fleet.train("brakes", method="logistic", horizon_days=3)
    fleet.chronicles("brakes").write([[LINK]], time_to_failure={"min_hours": 1, "max_hours": 96})
    fleet.monitor("air").put(["风压"], method="threshold", above=10)
    fleet.settle()
    return fleet


@pytest.fixture(scope="module")
def depot(new_fleet):
    return fill(new_fleet(timezone="Asia/Shanghai"))


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, level=2))


def plotted(chart, name):
    return chart.evaluate("(chart, name) => chart.data.find((trace) => trace.name === name)", name)


def test_the_fleet_page_shows_what_the_api_says(visit, depot):
    page = visit.open("fleet", fleet=depot.name)
    current, unknown = card(page, "Whom to call in").locator("tbody").all()
    latest = depot.predictions()
    assert current.locator("a").all_inner_texts() == [one.train for one in latest if not one.stale]
    top = current.locator("tr").first
    for text in (IMAGE, "▲ Alert", "◆ Forecast", latest[0].reasons[0].text, str(day(DAYS + 9))):
        expect(top).to_contain_text(text)
    expect(top.locator("strong")).to_have_text(f"{latest[0].risk:.0%}")
    expect(unknown).to_contain_text(SILENT)
    expect(unknown).to_contain_text("Out of date")
    due = card(page, "Whose logs")
    expect(due.locator("tbody a")).to_have_text([UNLOGGED, SILENT])
    expect(due).to_contain_text("30 days")
    expect(card(page, "Open alerts")).to_contain_text(depot.alerts(state="open")[0].summary)

    heat = card(page, "Risk by train and day")
    labels = heat.locator(".ytick text").all_text_contents()
    assert len(labels) == len(TRAINS)
    assert {"007", "7", LINK, CHINESE} < set(labels)
    assert page.locator("main img, .chart a").count() == 0
    heat.get_by_label("Period").select_option("14")
    visit.settled()
    assert plotted(heat.locator(".chart"), "No data, or not running")["y"].count(SILENT) == 14
    assert str(day(DAYS - 1)) in plotted(heat.locator(".chart"), "Alert")["x"]
    heat.locator(".nsewdrag").click(position={"x": 50, "y": 8}, force=True)
    expect(page.locator("h1")).to_have_text(f"Train {IMAGE}")


def test_a_model_that_is_not_useful_is_marked(visit, depot):
    def unproven(route):
        answer = route.fetch().json()
        items = [one | {"verdict": "too_few_failures"} for one in answer["items"]]
        route.fulfill(json=answer | {"items": items})

    visit.page.route(f"**/{depot.name}/predictions?*", unproven)
    page = visit.open("fleet", fleet=depot.name)
    expect(card(page, "Whom to call in").locator("tbody tr", has_text="Past rate only")).to_have_count(7)


def test_the_train_page_shows_what_the_api_says(visit, depot):
    page = visit.open("train", fleet=depot.name, train=IMAGE)
    history, reasons = card(page, "Risk and history"), card(page, "Reasons")
    failures = [str(one.day) for one in depot.ground_truth("brakes", train=IMAGE, kind="failure")]
    assert sorted(plotted(history.locator(".chart"), "Failure")["x"]) == failures
    expect(reasons).to_contain_text(depot.predictions(train=IMAGE)[0].reasons[0].text)
    reasons.get_by_label("Day").fill(failures[0])
    expect(reasons).to_contain_text("In the workshop")

    mark = history.locator(".subplot.xy2 .trace", has=page.locator(".point")).nth(-2).locator(".point").first
    mark.hover(force=True)
    expect(history.locator(".hovertext")).to_contain_text(f"制动故障 {IMAGE}")
    mark.click(force=True)
    expect(reasons.get_by_label("Day")).to_have_value(failures[-1])

    timeline = card(page, "Matched patterns").locator(".chart").first
    expect(timeline.locator(".ytick text").first).to_have_text(f"{LINK} 制动缸压力低")
    assert timeline.evaluate("(chart) => chart.data[0].x")[0].endswith("23:30:00")
    expect(card(page, "Monitors")).to_contain_text("air")
    assert page.locator("main img, .chart a").count() == 0


def test_a_sensor_plot_loads_finer_data(visit, depot):
    page = visit.open("train", fleet=depot.name, train=FORMULA)
    sensors = card(page, "Sensors")
    expect(sensors).to_contain_text("Readings: 2,000. Outliers: 1.")
    assert plotted(sensors.locator(".chart"), "Outlier")["y"] == [20]
    sensors.scroll_into_view_if_needed()
    box = sensors.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 50, steps=3)
    page.mouse.up()
    expect(sensors.locator(".legendtext")).to_have_text(["Reading"])
    sensors.get_by_label("From").fill("2024-08-02")
    sensors.get_by_label("To", exact=True).fill("2024-08-02")
    expect(sensors).to_contain_text("Readings: 144.")
    sensors.get_by_label("From").fill("2024-08-03")
    expect(sensors).to_contain_text("“From” is after “To”")


@pytest.mark.parametrize(("name", "query"), [("fleet", {}), ("train", {"train": FORMULA})])
def test_a_formula_stays_text_in_every_download(visit, depot, name, query):
    page, cells = visit.open(name, fleet=depot.name, **query), []
    for summary in page.locator("summary").all():
        summary.click()
    for button in page.get_by_role("button", name="Download CSV").all():
        with page.expect_download() as download:
            button.press("Enter")
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            cells += [cell for row in csv.reader(file) for cell in row]
        # Chromium drops downloads that come more often than ten a second.
        page.wait_for_timeout(110)
    assert f"'{FORMULA}" in cells
    assert [cell for cell in cells if cell.startswith(("=", "@"))] == []


def test_a_train_is_reached_by_keyboard(visit, depot):
    page = visit.open("fleet", fleet=depot.name)
    page.locator("main").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(f"Train {IMAGE}")
    visit.open("train", fleet=depot.name)
    page.keyboard.press("Tab")
    page.keyboard.type("7")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Train 7")


def test_empty_pages_name_the_next_step(visit, depot, fleet):
    def expect_step(text, name, **query):
        expect(visit.open(name, **query).locator(".empty").get_by_role("link", name=text)).to_be_visible()

    expect_step("Upload its files", "fleet", fleet=fleet.name)
    fleet.upload("logs", [{"train": "1", "code": "A", "start": "2024-01-01 08:00"}])
    expect_step("say what counts as a failure", "train", fleet=fleet.name, train="1")
    fleet.put_failure_type("any")
    expect_step("Train a model", "fleet", fleet=fleet.name)
    expect_step("Upload them", "train", fleet=depot.name, train=UNLOGGED)
