"""From an empty installation to an alert that is dealt with, by the dashboard alone."""

import json

from playwright.sync_api import expect

from railcast.simulation import Scenario, simulate
from tests.gateway.browsing import Visit
from tests.gateway.test_dashboard_data import FORMULA, MARKUP, button, card, choose, downloaded_cells, store
from tests.product import Product


def test_an_empty_installation_comes_to_predictions(browser, tmp_path):
    files = simulate(
        Scenario(seed=11, trains=20, days=400, single_log=True, telemetry=None), tmp_path / "files"
    )
    name, definition = next(iter(json.loads(files.failure_types.read_text()).items()))
    with Product(tmp_path) as product:
        visit = Visit(browser, product.url, None)
        page = visit.page
        page.get_by_label("API key").fill(product.key)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Make one and upload its files").click()
        page.get_by_label("Fleet name").fill("br185")
        page.get_by_label("Time zone").fill(files.timezone)
        button(page, "Make fleet").click()
        expect(page.get_by_text(f"Time zone: {files.timezone}")).to_be_visible()
        for kind, file in (
            ("logs", files.logs[0]),
            ("reports", files.reports),
            ("workshop-orders", files.workshop_orders),
        ):
            choose(page, kind, file)
            store(page)
        page.get_by_role("link", name="Next: say what counts as a failure").click()
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Keywords", exact=True).fill(", ".join(definition["keywords"]))
        button(page, "Save failure type").click()
        page.get_by_role("link", name="Next: train a model").click()
        button(page, "Train model").click()
        page.get_by_role("link", name="See the predictions").click()

        shown = card(page, "Whom to call in").locator("tbody tr")
        riskiest = product.client.fleet("br185").predictions()[0]
        expect(shown.first).to_contain_text(riskiest.train)
        shown.first.get_by_role("link").first.click()
        expect(card(visit.settled(), "Risk and history").locator(".chart")).to_be_visible()
        assert visit.errors == []


def test_an_alert_is_acknowledged_and_closed_and_its_text_stays_text(visit, fleet):
    fleet.upload(
        "telemetry", [{"train": one, "time": "2024-01-01 08:00", "bar": 12} for one in (MARKUP, FORMULA)]
    )
    fleet.monitor("air").put(["bar"], method="threshold", above=10)
    fleet.settle()
    page = visit.open("alerts", fleet=fleet.name)
    assert f"'{FORMULA}" in downloaded_cells(page)
    row = page.locator("tbody tr", has_text=MARKUP)
    button(row, "Acknowledge").press("Enter")
    expect(row).to_contain_text("acknowledged")
    button(row, "Close…").press("Enter")
    row.get_by_label("Outcome").select_option("nothing_found")
    row.get_by_label("Note").fill(f"传感器 {MARKUP}")
    page.keyboard.press("Enter")
    expect(row).to_have_count(0)
    expect(visit.open("alerts", fleet=fleet.name, state="closed").locator("tbody").first).to_contain_text(
        f"传感器 {MARKUP}"
    )
    assert page.locator("main img").count() == 0
    assert [(one.train, one.outcome) for one in fleet.alerts(state="closed")] == [(MARKUP, "nothing_found")]
