"""A finished report, and the sources behind it."""

import json

from playwright.sync_api import expect

from tests.export.reports import claim, english, quoted, runbook, saying
from tests.web.browsing import PHONE, button, expect_status, expect_to_fit, link, press, serve, serve_report


def test_a_report_outlasts_a_dropped_stream_downloads_in_every_format_and_is_shared_until_revoked(page, api, finished):
    events = api.get(f"{finished}/events").text.split("\n\n")
    resumed_after = []

    def drop_once(route):
        resumed_after.append(route.request.headers["last-event-id"])
        if len(resumed_after) == 1:
            route.fulfill(body="\n\n".join(events[:9])[:-5], content_type="text/event-stream")
        else:
            route.abort() if len(resumed_after) == 2 else route.continue_()

    page.route("**/events", drop_once)
    page.goto(link(finished))
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    expect_status(page, "Completed")
    assert resumed_after[:3] == ["0", "8", "8"]
    expect(page.locator(".trail .search")).to_have_count(sum("event: search" in event for event in events))

    for name, start in {"Markdown": b"# ", "HTML": b"<!doctype", "PDF": b"%PDF", "Word": b"PK", "JSON": b"{"}.items():
        with page.expect_download() as download:
            page.locator(".downloads").get_by_role("button", name=name).press("Enter")
        assert download.value.path().read_bytes().lstrip().startswith(start)

    press(page, "Share")
    press(page, "Make a link")
    url = page.get_by_label("The new link").input_value()
    assert "lock_timeout" in api.get(url).text
    page.keyboard.press("Escape")
    expect(button(page, "Share")).to_be_focused()
    page.keyboard.press("Enter")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Revoke")
    expect(button(page, "Revoke")).to_have_count(0)
    assert api.get(url).status_code == 404


def test_on_a_phone_charts_and_marks_show_the_tally_leads_to_each_doubt_and_a_figure_to_its_working(page, finished):
    serve_report(page, english())
    page.set_viewport_size({"width": 360, "height": 400})
    page.goto(link(finished))
    expect(page.locator("article math mfrac")).to_be_visible()
    expect(page.locator(".mark")).to_have_text(["partly supported", "unsupported", "unchecked"])
    expect(page.locator("figure rect").first).to_be_visible()
    expect_to_fit(page)
    press(page, "History")
    expect(page.locator("#history li").first).to_be_visible()

    serve_report(page, runbook())
    page.reload()
    press(page, "see the other 2")
    expect(page.locator(".doubts small")).to_have_text(
        ["partly supported: The manual says *rarely*.", "unsupported: No source gives 4.5."]
    )
    press(page, "Harbour")
    expect(page.locator("article .reason", has_text="No source gives 4.5.")).to_be_in_viewport()
    working = page.get_by_text("1.50 = 120 ÷ 80")
    expect(working).to_be_hidden()
    press(page, "1.50")
    expect(working).to_be_in_viewport(ratio=1)


def test_a_source_shows_its_pages_headings_and_tables_and_back_closes_it(page, finished):
    pages = [
        "🌊 Filler.\n\n" * 60,
        "## Output 🌊\n\n| Plant | GWh |\n| North | 120 |\n\n" + "More.\n\n" * 60,
        "The end.",
    ]
    text = "".join(pages)
    quotes = {"e1": "| North | 120 |", "e2": "The end."}
    evidence = [quoted(id_, "s2", quote, text.index(quote)) for id_, quote in quotes.items()]
    report = saying(claim("It is so.", "e1", "e2"), evidence=evidence)
    starts = {"page_starts": [0, len(pages[0]), len(pages[0] + pages[1])], "first_page": 7}
    stored = report.sources[0].model_dump(mode="json") | {"text": text} | starts
    serve_report(page, report)
    serve(page, {"sources/s2": json.dumps(stored)})
    page.set_viewport_size(PHONE)
    page.goto(link(finished))
    citation, viewer = page.locator("a.citation"), page.get_by_role("dialog")
    citation.click()
    expect(viewer.get_by_role("status")).to_have_text("Quote 1 of 2 · Page 8")
    expect(viewer.locator("td mark")).to_have_text(["North", "120"])
    expect(viewer.get_by_role("heading", name="Output 🌊", exact=True)).to_be_in_viewport()
    assert not {"#", "|"} & set(viewer.locator(".stored").text_content())
    assert viewer.locator(".stored").bounding_box()["height"] > 0.8 * 700
    press(page, "Next quote")
    expect(viewer.get_by_role("status")).to_have_text("Quote 2 of 2 · Page 9")
    expect(viewer.locator("mark").last).to_have_text("The end.")

    page.go_back()
    expect(viewer).to_have_count(0)
    expect(citation).to_be_focused()
    citation.click()
    press(page, "Close")
    page.wait_for_function("() => !history.state")
    page.go_back()
    expect(page).to_have_url("about:blank")
