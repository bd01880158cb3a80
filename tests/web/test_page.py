"""The page with a model."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from app.export.formats import export
from app.settings.export import ExportSettings
from tests.export.reports import english

QUESTION = "Which setting aborts a statement that waits too long for a lock?"


def ask(page, question=QUESTION, *choices):
    page.goto("/")
    page.get_by_label("Question").fill(question)
    page.get_by_label("Depth").select_option("quick")
    for choice in choices:
        page.get_by_label(choice).check()
    press(page, "Research")
    page.wait_for_url(re.compile("thread="))
    return page.url.partition("thread=")[2]


def press(page, name):
    page.get_by_role("button", name=name).click()


def expect_status(page, status):
    expect(page.locator(".controls .status")).to_have_text(status)


@pytest.fixture(scope="module")
def finished(server):
    """The link of a thread that has its report."""
    thread = httpx.post(f"{server.url}/research", json={"query": QUESTION, "depth": "quick"}).json()
    httpx.get(f"{server.url}/threads/{thread['thread_id']}?wait=60", timeout=70)
    return f"/?thread={thread['thread_id']}"


def test_the_page_is_served_under_a_strict_policy_and_only_its_own_files(server):
    policy = httpx.get(server.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert httpx.get(f"{server.url}/static/page.py").status_code == 404


def test_a_clarification_survives_a_reload_and_its_answer_leads_to_a_report(page):
    ask(page, f"{QUESTION} XQZ")
    page.get_by_label("Your answer").fill("In PostgreSQL")
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value("In PostgreSQL")
    press(page, "Send")
    expect(page.get_by_role("heading", name="Sources", exact=True)).to_be_visible()
    expect(page.locator(".usage")).to_contain_text("tokens")
    page.get_by_text("Research trail").click()
    for part in (".search", ".source", ".reflection", ".coverage"):
        expect(page.locator(f".trail {part}").first).to_be_visible()


def test_the_options_reach_the_request_and_a_refusal_is_shown(page):
    page.goto("/")
    expect(page.locator("#setup")).to_contain_text("tavily")
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_label("Language").fill("Spanish")
    page.get_by_label("Tokens").fill("5")
    with page.expect_request("**/research") as sent:
        page.get_by_label("Question").press("Enter")
    assert sent.value.post_data_json.items() >= {"language": "Spanish", "budget": {"max_tokens": 5}}.items()
    expect(page.get_by_role("alert")).to_contain_text("too small")
    expect(page.get_by_label("Question")).to_have_value(QUESTION)


def test_an_edited_plan_is_the_one_researched_and_findings_wait_for_approval(page):
    ask(page, QUESTION, "To approve the plan", "To approve the findings")
    page.get_by_label("Sub-question").first.fill("What does lock_timeout do?")
    press(page, "Add a sub-question")
    page.keyboard.type("What are advisory locks?")
    press(page, "Approve")
    expect(page.get_by_label("Or say what is missing")).to_be_visible()
    expect(page.locator(".trail h3").first).to_have_text("What does lock_timeout do?")
    expect(page.locator(".trail h3").last).to_have_text("What are advisory locks?")
    press(page, "Approve")
    expect_status(page, "Completed")


def test_a_cancelled_run_and_a_failed_one_can_be_retried(page, shared_standin):
    held = shared_standin.script("search", hang=True)
    ask(page)
    expect(page.locator(".phases [aria-current]")).to_have_text("Search")
    press(page, "Cancel")
    expect_status(page, "Cancelled")
    held.release()
    nothing = shared_standin.script("search", body={"results": []})
    press(page, "Retry")
    expect(page.get_by_role("alert")).to_contain_text("This run failed")
    nothing.release()
    press(page, "Retry")
    expect_status(page, "Completed")


def test_a_dropped_stream_resumes_after_its_last_event_with_none_shown_twice(page, server, finished):
    events = httpx.get(f"{server.url}/threads/{finished.partition('=')[2]}/events").text.split("\n\n")
    resumed_after = []

    def drop_once(route):
        resumed_after.append(route.request.headers["last-event-id"])
        if len(resumed_after) == 1:
            route.fulfill(body="\n\n".join(events[:9])[:-5], content_type="text/event-stream")
        else:
            route.abort() if len(resumed_after) == 2 else route.continue_()

    page.route("**/events", drop_once)
    page.goto(finished)
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    expect_status(page, "Completed")
    assert resumed_after[:3] == ["0", "8", "8"]
    expect(page.locator(".trail .search")).to_have_count(sum("event: search" in event for event in events))


def test_a_follow_up_keeps_the_earlier_report_and_delete_removes_both(page):
    thread = ask(page)
    page.get_by_label("Follow up").fill("What about idle sessions?")
    press(page, "Send")
    expect(page.locator(".query")).to_have_text("What about idle sessions?")
    expect_status(page, "Completed")
    page.get_by_role("link", name=f"1. {QUESTION}").click()
    expect(page).to_have_url(re.compile("&run="))
    expect(page.locator(".query")).to_have_text(QUESTION)
    expect(page.locator("article")).to_contain_text("lock_timeout")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.get_by_label("Question")).to_be_visible()
    page.goto(f"/?thread={thread}")
    expect(page.get_by_role("heading", name="No such thread")).to_be_visible()


def test_a_report_downloads_in_every_format(page, finished):
    page.goto(finished)
    expect(page.locator("article")).to_be_visible()
    expect(page.get_by_role("heading", name=QUESTION, level=1)).to_have_count(1)
    for name, start in {"Markdown": b"# ", "HTML": b"<!doctype", "PDF": b"%PDF", "Word": b"PK", "JSON": b"{"}.items():
        with page.expect_download() as download:
            page.locator(".downloads").get_by_role("button", name=name).click()
        assert download.value.path().read_bytes().lstrip().startswith(start)


def test_charts_formulas_and_marks_show_under_the_policy_at_phone_width(page, finished):
    report = english()
    page.route("**/report?format=json*", lambda route: route.fulfill(body=report.model_dump_json()))
    page.route("**/report?format=html*", lambda route: route.fulfill(body=export(report, "html", ExportSettings())))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(finished)
    expect(page.locator("article math mfrac")).to_be_visible()
    expect(page.locator(".mark")).to_have_text(["partly supported", "unsupported", "unchecked"])
    expect(page.locator("figure rect").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "History")
    expect(page.locator("#history [aria-current]")).to_be_visible()
