"""The dashboard's data and ground-truth pages."""

import csv
import uuid

from playwright.sync_api import expect

from tests.gateway.browsing import Visit

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=1+1"
REPORTS = (
    "train,time,text\nA,2024-03-01,LZB gestört\nB,2024-03-05,LZB ausgefallen\n和谐1,2024-03-09,车门故障\n"
)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tally(within, label):
    return within.locator(f".tallies div:has(dt:text-is('{label}')) dd")


def card(page, title):
    return page.locator(f".card:has(> h2:text-is('{title}'))")


def choose(page, kind, *files):
    page.get_by_label("Kind of file").select_option(kind)
    page.get_by_label("Choose files").set_input_files(files)


def store(page):
    button(page, "Store").click()
    expect(page.get_by_role("heading", name="✓ Stored")).to_be_visible()


def downloaded_cells(page):
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return [cell for row in csv.reader(file) for cell in row]


def test_a_new_fleet_takes_a_file_that_is_mapped_by_hand(visit, client, fleet, file_of):
    page, name = visit.open("data", fleet=fleet.name), f"车队 {uuid.uuid4().hex[:8]}"
    page.get_by_text("Make another fleet").click()
    page.get_by_label("Fleet name").fill(fleet.name)
    button(page, "Make fleet").click()
    expect(page.get_by_role("alert")).to_contain_text("already a fleet")
    page.get_by_label("Fleet name").fill(name)
    page.get_by_label("Time zone").fill("Asia/Shanghai")
    button(page, "Make fleet").click()
    expect(page.get_by_text("Time zone: Asia/Shanghai")).to_be_visible()

    choose(page, "logs", file_of("什么;it's when;Druck;junk\n007;01/02/2024 08:00;8,5;x\n"))
    expect(page.get_by_role("alert")).to_contain_text("no column for train")
    page.get_by_label("Role of 什么").select_option("code")
    page.get_by_label("Role of it's when").select_option("start")
    page.get_by_label("Role of junk").select_option("ignored")
    page.get_by_text("A value that the file lacks", exact=True).click()
    page.get_by_label("train of every row").fill("和谐1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Choose the date format")
    page.get_by_label("Date format").select_option("dmy")
    expect(page.locator(".sample")).to_contain_text("2024-02-01 08:00")
    assert list(client.fleet(name).uploads()) == []
    store(page)
    [event] = client.fleet(name).records("logs")
    assert (event.train, event.code, event.start) == ("和谐1", "007", "2024-02-01T08:00:00+08:00")
    assert event.variables == {"Druck": 8.5}


def test_a_column_that_was_recognised_wrongly_can_be_replaced(visit, fleet, file_of):
    page = visit.open("data", fleet=fleet.name)
    choose(page, "failures", file_of("train,time,Tag\nA,morning,2024-03-01\n"))
    expect(page.get_by_role("alert")).to_contain_text("rows are bad")
    page.get_by_label("Role of Tag").select_option("time")
    expect(tally(page, "To store")).to_have_text("1")


def test_rejected_rows_of_several_files_show_as_text_and_the_upload_is_withdrawn(visit, fleet, file_of):
    header = f"train,code,start,{MARKUP}\n"
    good = file_of(f"{header}{MARKUP},{MARKUP},2024-03-01,1\nA,7,2024-03-02,2\n", "good.csv")
    bad = file_of(f"{header}{FORMULA},{MARKUP},never,3\n", "bad.csv")
    page = visit.open("data", fleet=fleet.name)
    choose(page, "logs", good, bad)
    expect(page.locator(".sample").get_by_text(MARKUP)).to_have_count(3)
    store(page)
    expect(tally(page, "Stored")).to_have_text("2")
    expect(page.get_by_role("row").filter(has_text="not a readable date")).to_contain_text(MARKUP)
    cells = downloaded_cells(page)
    assert f"'{FORMULA}" in cells
    assert FORMULA not in cells
    button(page, "1 row").click()
    expect(page.get_by_role("dialog")).to_contain_text("never")
    expect(page.locator("main img")).to_have_count(0)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("No file has been stored yet.")).to_be_visible()
    assert list(fleet.records("logs")) == []


def test_the_preview_follows_typing_and_the_type_is_saved(visit, fleet, file_of):
    fleet.upload("reports", file_of(REPORTS))
    page = visit.open("truth", fleet=fleet.name)
    preview = page.get_by_role("region", name="Preview")
    expect(tally(preview, "Reports")).to_have_text("3")
    page.get_by_label("Keywords", exact=True).press_sequentially("LZB")
    expect(tally(preview, "Reports")).to_have_text("2")
    page.get_by_label("Leave out keywords").fill("ausgefallen，Probe")
    expect(tally(preview, "Reports")).to_have_text("1")
    page.get_by_label("Name", exact=True).fill("列控")
    button(page, "Save failure type").click()
    expect(tally(card(page, "Summary"), "Failures")).to_have_text("1")
    [saved] = fleet.failure_types()
    assert (saved.name, saved.keywords, saved.exclude_keywords) == ("列控", ["LZB"], ["ausgefallen", "Probe"])


def test_a_change_keeps_what_the_form_does_not_show(visit, fleet):
    before = fleet.put_failure_type("doors", keywords=["Tür, links"], pairing_days=9, where={"depot": "Nord"})
    page = visit.open("truth", fleet=fleet.name, type="doors")
    page.get_by_text("Change or delete").click()
    page.get_by_label("Components").fill("TUER")
    button(page, "Save failure type").click()
    expect(page.get_by_text("Components: TUER")).to_be_visible()
    assert list(fleet.failure_types()) == [before.model_copy(update={"components": ["TUER"]})]
    page.get_by_text("Change or delete").click()
    visit.settled()
    button(page, "Delete failure type").click()
    expect(page.get_by_role("heading", name="New failure type")).to_be_visible()


def test_cases_are_corrected_and_a_decision_is_undone(visit, fleet, file_of):
    fleet.upload("reports", file_of(REPORTS))
    fleet.put_failure_type("all")
    page = visit.open("truth", fleet=fleet.name)
    failures = tally(card(page, "Summary"), "Failures")
    button(page, "Review B on 2024-03-05").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("LZB ausgefallen")
    button(page, "Dismiss").press("Enter")
    expect(failures).to_have_text("2")
    expect(button(page, "Review A on 2024-03-01")).to_be_focused()
    button(page, "Undo").click()
    expect(failures).to_have_text("3")

    button(page, "Review A on 2024-03-01").click()
    page.get_by_label("It happened on").fill("2024-03-02")
    button(page, "Redate").click()
    button(page, "Review A on 2024-03-02").click()
    page.get_by_label("What it was").select_option("unnecessary_layover")
    button(page, "Confirm").click()
    expect(failures).to_have_text("2")
    button(page, "Add a case…").click()
    page.get_by_role("dialog").get_by_label("Train").fill("B")
    page.get_by_role("dialog").get_by_label("Day").fill("2024-03-08")
    button(page, "Add case").click()
    expect(failures).to_have_text("3")

    rows = card(page, "Cases").locator("tbody tr")
    page.get_by_label("Only kind").select_option("failure")
    expect(rows).to_have_count(3)
    page.get_by_label("Only train").fill("B")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(2)


def test_markup_and_formulas_in_cases_stay_text(visit, fleet, file_of):
    reports = f"train,time,text\n{MARKUP},2024-03-01,{MARKUP}\n{FORMULA},2024-03-02,{FORMULA}\n"
    fleet.upload("reports", file_of(reports))
    fleet.put_failure_type("all")
    page = visit.open("truth", fleet=fleet.name)
    cells = downloaded_cells(page)
    assert f"'{FORMULA}" in cells
    assert not any(cell.startswith("=") for cell in cells)
    page.get_by_text("Change or delete").click()
    expect(page.get_by_role("region", name="Preview").get_by_text(MARKUP)).to_have_count(2)
    button(page, f"Review {MARKUP} on 2024-03-01").click()
    expect(page.get_by_role("dialog").get_by_text(MARKUP)).to_have_count(2)
    expect(page.locator("main img")).to_have_count(0)


def test_a_key_that_only_reads_sees_no_control_that_writes(browser, product, http, fleet, file_of):
    fleet.upload("reports", file_of(REPORTS))
    fleet.put_failure_type("all")
    reader = Visit(browser, product.url, http.post("/keys", json={"name": "reader"}).json()["key"])
    page = reader.open("data", fleet=fleet.name)
    expect(page.get_by_text("upload.csv")).to_be_visible()
    expect(page.locator("main").locator("button:visible, input")).to_have_count(0)
    reader.open("truth", fleet=fleet.name)
    button(page, "Review A on 2024-03-01").click()
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_text(["Close"])
    expect(page.get_by_text("Add a case").or_(page.get_by_text("Change or delete"))).to_have_count(0)
    page.context.close()
    assert reader.errors == []
