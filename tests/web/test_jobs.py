"""The other jobs: an answer, a table, a verification and a refresh."""

import json
import re

from playwright.sync_api import expect

from tests.web.browsing import PHONE, QUESTION, button, expect_to_fit, press, research, serve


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
    rows.first.get_by_role("button").click()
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
