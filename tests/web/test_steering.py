"""A thread at work: answering, approving, stopping, going on and following up."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.web.browsing import QUESTION, button, expect_status, link, press, second_click, serve_events

HOLD_SIX = """path => {
    const streams = Array.from({ length: 6 }, () => fetch(path, { cache: "no-store" }));
    Promise.all(streams).then(() => { window.haveOpened = true });
    window.streams = streams;
}"""


def waiting(api, query=QUESTION, **fields):
    path = api.start(query, **fields)
    assert api.settled(path)["status"] == "needs_input"
    return path


def test_a_clarification_an_edited_plan_and_a_note_on_the_findings_lead_to_the_report(page, api):
    path = waiting(api, f"{QUESTION} XQZ", approve=["plan", "findings"], words=100)
    page.goto(link(path))
    press(page, "Send")
    expect(page.get_by_role("alert")).to_have_text("Type a few words first.")
    page.get_by_label("Your answer").fill("In PostgreSQL")
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value("In PostgreSQL")
    press(page, "Send")

    page.get_by_label("Sub-question").first.fill("What does lock_timeout do?")
    for text in ("Removed?", "What are advisory locks?"):
        press(page, "Add a sub-question")
        page.keyboard.type(text)
    button(page, "Remove").nth(-2).dblclick()
    button(page, "Remove").last.click()
    button(page, "Undo").last.click()
    expect(button(page, "Undo")).to_have_count(1)
    press(page, "Approve")
    page.get_by_label("Or say what is missing").fill("Deadlocks too")
    expect(page.locator(".trail h3").first).to_have_text("What does lock_timeout do?")
    expect(page.locator(".trail h3").last).to_have_text("What are advisory locks?")
    expect(page.locator(".trail")).not_to_contain_text("Removed?")
    for part in (".search", ".source", ".reflection", ".coverage"):
        expect(page.locator(f".trail {part}").first).to_be_visible()

    press(page, "Approve, with your note")
    expect(page.get_by_role("heading", name="Sources", exact=True)).to_be_visible()
    expect(page.locator(".query")).to_be_focused()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator(".usage")).to_contain_text("tokens")
    assert "Deadlocks too\n\nApproved." in [message["content"] for message in api.get(f"{path}/messages").json()]


def test_a_double_click_on_cancel_only_cancels_and_a_retry_goes_on_to_a_draft_and_a_report(page, api, outside):
    held = outside.script("search", hang=True)
    path = api.start(words=100)
    page.goto(link(path))
    expect(page.locator(".phases [aria-current]")).to_have_text("Search")
    press(page, "Cancel")
    expect_status(page, "Cancelled")
    expect(page.locator(".query")).to_be_focused()
    button(page, "Retry").hover()  # as if it had moved under the pointer
    second_click(page)
    assert api.get(path).json()["status"] == "cancelled"
    held.release()
    nothing = outside.script("search", body={"results": []})
    press(page, "Retry")
    expect(page.get_by_role("alert")).to_contain_text("This run failed")
    nothing.release()
    check = outside.script("chat", match="You check a report", hang=True)
    press(page, "Retry")
    expect(page.locator(".draft")).to_contain_text("lock_timeout")
    check.release()
    expect_status(page, "Completed")


def test_a_spent_budget_is_told_and_the_run_can_go_on_with_more(page, api, outside):
    path = waiting(api, approve=["findings"], budget={"max_searches": 1}, words=100)
    page.goto(link(path))
    page.get_by_label("Or say what is missing").fill("What are advisory locks?")
    press(page, "Look further")
    expect(page.locator(".pending")).to_contain_text("The budget is spent, so it cannot look further.")
    expect(button(page, "Look further")).to_have_count(0)
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("cut short")
    expect(page.get_by_label("Searches")).to_have_value("2")
    page.get_by_label("Searches").fill("50")
    held = outside.script("search", hang=True)
    press(page, "Go on")
    expect_status(page, "Running")
    expect(page.locator("article")).to_be_visible()
    held.release()
    expect_status(page, "Completed")
    expect(page.locator("article")).to_be_visible()
    expect(page.locator(".thread")).not_to_contain_text("budget did not")
    assert api.get(path).json()["usage"]["searches"] > 1


def test_a_waiting_tab_holds_no_connection_and_words_typed_in_a_stale_one_answer_nothing_and_are_not_lost(page, api):
    path = waiting(api, approve=["plan"])
    page.goto(link(path))
    page.get_by_label("Or say what to change").fill("A long note")
    # A browser has six connections to a server for all its tabs, so these can open only if this tab lets go of its own.
    page.evaluate(HOLD_SIX, f"{path}/events")
    page.wait_for_function("() => window.haveOpened")
    api.post(f"{path}/cancel")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator(".unsent")).to_have_text("A long note")

    page.route("**/events", lambda _: None)  # it hears no more news
    page.get_by_label("Follow up").fill("And idle sessions?")
    api.post(f"{path}/messages", json={"content": "Something else"})
    moved_on = api.settled(path)
    assert moved_on["status"] == "needs_input"
    press(page, "Send")
    expect(page.locator(".unsent")).to_have_text("And idle sessions?")
    assert api.get(path).json()["last_event_id"] == moved_on["last_event_id"]


def test_the_draft_shows_as_it_is_written_and_the_clock_counts_only_work(page, api):
    path = waiting(api, "What is XQZ?")
    run = {"run_id": api.get(path).json()["run_id"], "kind": "report"}

    def status(name, minutes_ago, **fields):
        created_at = (datetime.now(UTC) - timedelta(minutes=minutes_ago)).isoformat()
        return "status", run | {"status": name, "phase": "reporting", "created_at": created_at} | fields

    def draft(text, offset):
        return "draft", run | {"text": text, "offset": offset}

    lead = "# Tides 🌊\n\nSet **`lock_timeout`** <b>now</b>.\n"
    rest = "| A | B |\n|---|--:|\n| x \\| y | 2 |\n\n1. Run:\n   ```sh\n   # **ls**\n   ```\n"
    outage = {"service": "the model", "reason": "outage", "message": "It answered 503."}
    events = [
        ("message", run | {"role": "user", "content": "Tides?"}),
        *(status(name, ago) for name, ago in [("queued", 99), ("running", 90), ("cancelled", 88), ("running", 30)]),
        draft(lead + "A false start.\n", 0),
        status("running", 29, waiting=outage),
    ]
    serve_events(page, events)
    page.goto(link(path))
    expect(page.locator(".draft p")).to_have_text("Set lock_timeout <b>now</b>. A false start.")
    expect(page.locator(".usage")).to_have_text("3 min 0 s")
    expect(page.locator(".notice")).to_contain_text("Waiting for the model, which is down.")
    events.append(draft(rest, len(lead)))
    expect(page.locator(".draft :is(h1, p, strong > code, th, td, li, pre)")).to_have_text(
        ["Tides 🌊", "Set lock_timeout <b>now</b>.", "lock_timeout", "A", "B", "x | y", "2", "Run:", "# **ls**"]
    )


def test_an_answer_stands_below_its_report_a_follow_up_opens_at_its_top_and_a_link_keeps_its_report(page, api):
    path = api.start(words=100)
    page.set_viewport_size({"width": 390, "height": 400})
    page.goto(f"{link(path)}#sources")
    expect(page.locator("article")).to_be_visible()
    press(page, "Copy link")
    copied = page.evaluate("navigator.clipboard.readText()")
    page.get_by_label("Reply with").select_option("answer")
    page.get_by_label("Follow up").fill("What does lock_timeout abort?")
    press(page, "Send")
    expect(page.locator(".aside a.citation").first).to_be_visible()
    expect(page.locator(".query")).to_have_text([QUESTION, "What does lock_timeout abort?"])
    expect(page.locator(".aside .query")).to_be_in_viewport()
    expect(page.get_by_role("heading", name="Sources", exact=True)).to_have_count(1)

    page.get_by_label("Reply with").select_option("report")
    page.get_by_label("Follow up").fill("What about idle sessions?")
    press(page, "Send")
    expect(page.locator(".query")).to_have_text(["What about idle sessions?"])
    expect(page.locator("article")).to_be_visible()
    assert page.evaluate("scrollY") == 0

    page.goto(copied)
    expect(page.locator("h1.query")).to_have_text(QUESTION)
    expect(page.locator("article").first).to_contain_text("lock_timeout")
    expect(page.get_by_text("The thread has gone on")).to_be_visible()
    page.goto(re.sub(r"run=\w+", "run=wrong", copied))
    expect(page.get_by_role("heading", name="No such report")).to_be_visible()
    page.get_by_role("link", name="Open the latest").click()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.get_by_label("Question")).to_be_visible()
    page.goto(copied)
    expect(page.get_by_role("heading", name="No such thread")).to_be_visible()
