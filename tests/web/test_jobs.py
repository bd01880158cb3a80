"""The other jobs: an answer, a table, a verification and a refresh."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, QUESTION, button, expect_to_fit, link, press, research, serve, unfold


@pytest.fixture
def memo(api):
    """The name of a collection that holds a memo."""
    write_memo(api, 42)
    yield "memos"
    api.delete("/collections/memos")


def write_memo(api, millions):
    text = f"# Ferry memo\n\nThe budget for the ferry is {millions} million crowns. The ferry carries 300 passengers."
    assert api.post("/collections/memos/documents", files={"file": ("memo.md", text)}).status_code == 201


def choose(page, job):
    page.goto("/")
    page.get_by_label("Result").select_option(job)


def test_an_answer_is_asked_for_from_the_box_and_has_its_sources(page, api):
    choose(page, "answer")
    path = research(page, QUESTION)
    expect(page.get_by_role("heading", name="Sources", exact=True)).to_be_visible()
    expect(page.get_by_label("Reply with")).to_have_value("answer")
    assert api.get(path).json()["kind"] == "answer"


def test_a_table_fills_as_it_runs_goes_on_after_a_stop_and_a_cell_opens_its_quote(page, api, outside):
    held = outside.script("chat", match="item: Zeppelins", hang=True)
    page.set_viewport_size(PHONE)
    choose(page, "table")
    page.get_by_label("Rows").fill("lock_timeout\n\nZeppelins <b>")
    press(page, "Fill it")
    expect(page.get_by_role("alert")).to_have_text("Name at least one column to find.")
    page.keyboard.type("Aborts")
    page.get_by_label("Depth").select_option("quick")
    page.reload()
    press(page, "Fill it")

    rows = page.locator(".grid tbody tr")
    expect(rows).to_have_text([re.compile("lock_timeout.*lock"), "2Zeppelins <b>Running"])
    expect_to_fit(page)
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_contain_text("1 row stopped.")
    held.release()
    press(page, "Retry")
    expect(page.locator(".tally")).to_have_text("2 of 2 rows done")

    path = f"/tables/{page.url.partition('table=')[2]}"
    table = api.get(path).json()
    quote = table["rows"][0]["cells"]["Aborts"]["evidence"][0]["quote"]
    rows.first.get_by_role("button").dblclick()  # whose second click does not close it again
    expect(page.get_by_role("dialog").locator("blockquote").first).to_have_text(quote)
    button(page, "Open the source").first.click()
    expect(page.locator("mark").first).to_have_text(quote)
    page.go_back()
    page.keyboard.press("Escape")
    press(page, "History")
    expect(page.locator("#history [aria-current]")).to_have_text(re.compile("Table: Aborts.*Completed"))
    page.get_by_role("link", name="How row 1").click()
    expect(page.locator(".data tr", has_text="Aborts").locator("a.citation")).to_be_visible()

    empty = table["rows"][0] | {"cells": {"Aborts": {"value": None, "evidence": [], "reason": "No page says."}}}
    large = table | {"counts": table["counts"] | {"total": 5000, "completed": 5000}}
    pages = {"offset=0&": table["rows"] * 50, "offset=4900&": [empty] * 100}
    serve(page, {query: json.dumps(large | {"rows": rows}) for query, rows in pages.items()})
    page.go_back()
    press(page, "Previous")
    expect(rows.last.locator("th")).to_have_text("5000")
    rows.last.locator("button").click()
    expect(page.get_by_role("dialog")).to_contain_text("No page says.")


def test_a_verified_text_has_each_claim_marked_and_the_tally_leads_to_those_that_failed(page, api, memo):
    text = "The ferry carries 300 passengers. The budget for the ferry is 57 million crowns."
    choose(page, "verify")
    page.get_by_label("Text", exact=True).press("Enter")  # which only starts a line
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Or a file").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": text.encode()})
    unfold(page, "Documents")
    page.get_by_role("checkbox", name=memo).check()
    page.get_by_label("web", exact=True).uncheck()
    press(page, "Verify")
    expect(page.locator(".mark")).to_have_text(["supported", "contradicted"])
    press(page, "1 of 2 claims supported")
    expect(page.locator(".doubts small")).to_contain_text("is 42 million crowns")
    press(page, "57 million")
    expect(page.locator(".mark").last).to_be_focused()
    expect(button(page, "Refresh")).to_have_count(0)


def test_a_refresh_leads_with_what_changed_or_says_that_nothing_did_and_can_be_scheduled(page, api, memo):
    question = "What is the budget for the ferry?"
    path = api.start(question, providers=[memo], words=100)
    page.goto(link(path))
    press(page, "Refresh")
    press(page, "Refresh now")
    expect(page.locator(".unchanged")).to_have_text("Nothing has changed.")
    write_memo(api, 99)
    press(page, "Refresh")
    press(page, "Refresh now")
    expect(page.locator("article > :first-child")).to_have_text(re.compile("What changed.*42 mill.*99 mill", re.S))
    expect(page.locator(".query")).to_have_text(question)
    expect(page.locator(".runs a")).to_contain_text([question, "no change", "1 change"])

    press(page, "Refresh")
    page.get_by_label("Repeat it").select_option(label="every week")
    press(page, "Save")
    expect(page.locator(".schedule")).to_contain_text("Refreshes every week")
    assert api.get(path).json()["schedule"]["every_hours"] == 7 * 24
    press(page, "Refresh")
    page.get_by_label("Repeat it").select_option(label="never")
    press(page, "Save")
    expect(page.locator(".schedule")).to_have_count(0)
    assert api.get(path).json()["schedule"] is None
