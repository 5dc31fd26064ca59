"""The dashboard's pages Models and Text."""

import csv
import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.gateway.browsing import Visit

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=HYPERLINK(1)"
TRAIN, CODE, REPORT = f"{MARKUP}0", f"{MARKUP}X", f"LZB 故障 {MARKUP}"


@pytest.fixture(scope="module")
def depot(new_fleet):
    """A fleet in which CODE comes two days before each real fault, and on the morning of its call."""
    fleet, start, rng = new_fleet(), datetime(2024, 1, 1, tzinfo=UTC), np.random.default_rng(0)
    logs, reports, orders = [], [], []
    for train in (f"{MARKUP}{number}" for number in range(30)):
        logs += [{"train": train, "code": "on", "start": start + timedelta(days=day)} for day in range(300)]
        for offset in np.arange(30, 250, 60) + rng.integers(0, 20, 4):
            day, real = start + timedelta(days=int(offset)), rng.random() < 0.6
            if real:
                logs += [{"train": train, "code": CODE, "start": day + timedelta(hours=h)} for h in (-39, 9)]
            reports.append({"train": train, "time": day + timedelta(hours=10), "text": REPORT})
            kind = "corrective" if real else "no_fault_found"
            orders.append({"train": train, "start": day + timedelta(days=1), "type": kind, "text": "LZB"})
    fleet.upload("logs", logs)
    fleet.upload("reports", reports)
    fleet.upload("workshop-orders", orders, covers_to="2024-10-26")
    fleet.put_failure_type("lzb", keywords=["LZB"])
    return fleet


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title, level=2))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def test_a_model_is_trained_rolled_back_and_deleted(visit, depot):
    def failure_models():
        return {model.id: model.active for model in depot.models() if model.task == "failure"}

    page = visit.open("models", fleet=depot.name)
    page.get_by_label("Days ahead").fill("5")
    page.get_by_label("Method").select_option("logistic")
    page.get_by_label("False alarms per train and year").fill("0.5")
    press(page, "Train model")
    link = page.get_by_role("link", name="See the predictions")
    expect(link).to_have_attribute("href", f"#/fleet?fleet={depot.name}")
    (first,) = failure_models()
    settings = depot.model(first).settings
    assert (settings.horizon_days, settings.method) == (5, "logistic")
    assert settings.alerting.false_alarms_per_train_year == 0.5
    expect(card(page, "Verdict")).to_contain_text("Useful")
    expect(card(page, "Caught failures")).to_contain_text("Present threshold")
    expect(card(page, "What it leans on")).to_contain_text(CODE)

    press(page, "Train model")
    expect(page.get_by_text("The earlier one stays in use")).to_be_visible()
    second = max(failure_models())
    for chosen in second, first:
        press(page, f"Activate model {chosen}")
        expect(card(page, f"Verdict on model {chosen}").get_by_text("In use", exact=True)).to_be_visible()
        assert failure_models() == {first: chosen == first, second: chosen == second}
    assert page.evaluate("document.activeElement !== document.body")
    press(page, f"Delete model {second}")
    expect(page.get_by_role("button", name=f"Delete model {second}")).to_have_count(0)
    assert failure_models() == {first: True}
    expect(page.locator("main img")).to_have_count(0)


def test_chronicles_are_mined_and_switched(visit, depot):
    page = visit.open("models", fleet=depot.name)
    press(page, "Mine chronicles")
    expect(card(page, "Chronicles").get_by_role("table")).to_contain_text(CODE)
    with page.expect_response(lambda response: response.request.method == "PATCH") as switched:
        page.get_by_role("checkbox", checked=True).first.press("Space")
    assert switched.value.json()["enabled"] is False


def test_advice_is_given_once_there_is_a_layover_model(visit, depot):
    def ask(train):
        page.get_by_label("Train", exact=True).fill(train)
        page.get_by_label("What the driver says").fill("LZB 故障")
        press(page, "Give advice")
        return card(page, "Layover advice")

    page = visit.open("text", fleet=depot.name)
    expect(page.get_by_label("Day", exact=True)).to_have_value("2024-10-26")
    ask(TRAIN).get_by_role("link", name="Train one for layover advice").click()
    page.get_by_label("Purpose").select_option("layover")
    expect(page.get_by_label("Days ahead")).to_be_hidden()
    press(page, "Train model")
    expect(card(page, "Layovers avoided")).to_be_visible()
    page.get_by_role("link", name="Ask for advice").click()

    answer = ask(TRAIN)
    for text in "that the workshop finds nothing", CODE, REPORT, TRAIN:
        expect(answer).to_contain_text(text)
    expect(ask("unknown")).to_contain_text("There are no logs of a train with this id")
    expect(page.locator("main img")).to_have_count(0)


def test_a_text_is_classified_and_corrected(visit, file_of):
    faults = {MARKUP: ["道岔无表示", "道岔卡阻"], "doors": ["Tür klemmt", "Tür schließt nicht"]}
    rows = [
        f"{text} {place},{label},{MARKUP} ersetzt"
        for label, texts in faults.items()
        for text in texts
        for place in ("Nord", "Süd", "Ost", "West")
    ]
    page = visit.open("text")
    page.get_by_label("Name", exact=True).fill(f"faults-{uuid.uuid4().hex[:8]}")
    page.get_by_label("File of records").set_input_files(file_of("\n".join(["Was,Gruppe,remedy", *rows])))
    page.get_by_label("Text column").fill("Was")
    page.get_by_label("Class column").fill("Gruppe")
    press(page, "Train classifier")
    expect(page.get_by_text("learned from 16 records")).to_be_visible()

    def classify(text):
        page.get_by_label("Record", exact=True).fill(text)
        press(page, "Classify")
        return page.locator(".answer")

    expect(classify(f"道岔卡阻 {MARKUP}").locator("strong")).to_have_text(MARKUP)
    expect(page.locator("blockquote")).to_have_text(f"道岔卡阻 {MARKUP}")
    expect(page.locator("mark", has_text="道岔")).to_be_visible()
    expect(card(page, "Classify")).to_contain_text(f"remedy: {MARKUP} ersetzt")

    expect(classify("=空调漏水")).to_contain_text("Uncertain")
    page.get_by_label("Right class").fill(FORMULA)
    press(page, "Save correction")
    expect(page.get_by_text("Not yet")).to_be_visible()
    press(page, "Retrain with the corrections")
    expect(page.get_by_text("Version 2 is in use")).to_be_visible()
    expect(page.get_by_text("Not yet")).to_have_count(0)
    expect(classify("=空调漏水").locator("strong")).to_have_text(FORMULA)
    expect(page.locator("main img")).to_have_count(0)

    with page.expect_download() as saved:
        press(page, "Download CSV")
    (row,) = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    assert (row["text"], row["label"]) == ("'=空调漏水", f"'{FORMULA}")


def test_a_read_key_is_shown_nothing_that_writes(browser, product, http, depot):
    key = http.post("/keys", json={"name": f"reader-{uuid.uuid4().hex[:8]}", "role": "read"}).json()["key"]
    reader = Visit(browser, product.url, key)
    for name in "models", "text":
        page = reader.open(name, fleet=depot.name)
        expect(page.get_by_role("heading", level=1)).to_have_text(name.title())
        buttons = reader.settled().locator("main button:visible").all_inner_texts()
        assert all(text.startswith(("Show", "Classify", "Give advice", "Download")) for text in buttons)
        expect(page.get_by_role("checkbox")).to_have_count(0)
    page.context.close()
    assert reader.errors == []
