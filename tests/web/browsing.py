"""What a person does on the page."""

import json
import re

from playwright.sync_api import expect

from app.export.formats import export
from app.settings.export import ExportSettings
from tests.serving import Client

QUESTION = Client.question
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
SERVE = """bodies => {
    const real = fetch;
    window.fetch = async (path, options) => {
        const key = Object.keys(bodies).find(key => path.includes(key));
        return key ? new Response(bodies[key]) : real(path, options);
    };
}"""
PHONE = {"width": 390, "height": 700}


def link(path):
    return f"/?thread={path.rpartition('/')[2]}"


def button(page, name):
    return page.get_by_role("button", name=name)


def press(page, name):
    button(page, name).click()


def unfold(page, summary):
    page.locator("summary", has_text=summary).click()


def drop(page, **files):
    expect(page.get_by_label("Question")).to_be_visible()
    page.evaluate(DROP, [[name.replace("_", "."), text] for name, text in files.items()])


def research(page, question=QUESTION):
    """Asks, and gives the path of the thread."""
    page.get_by_label("Question").fill(question)
    page.get_by_label("Depth").select_option("quick")
    press(page, "Research")
    page.wait_for_url(re.compile("thread="))
    return f"/threads/{page.url.partition('thread=')[2]}"


def expect_status(page, status):
    expect(page.locator(".state").last).to_have_text(status)


def expect_to_fit(page):
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def second_click(page):
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def serve(page, bodies):
    """A request whose address holds a key gets its body. Playwright's routes would turn the browser's cache off."""
    page.add_init_script(f"({SERVE})({json.dumps(bodies)})")


def serve_report(page, report):
    """Every thread seems to have this report."""
    html = export(report, "html", ExportSettings()).decode()
    serve(page, {"report?format=json": report.model_dump_json(), "report?format=html": html})


def serve_events(page, events):
    """Every thread seems to have these events, each a name and its data. The list may grow."""

    def replay(route):
        new = list(enumerate(events, 1))[int(route.request.headers["last-event-id"]) :]
        body = "".join(f"id: {id_}\nevent: {name}\ndata: {json.dumps(data)}\n\n" for id_, (name, data) in new)
        route.fulfill(body=body, content_type="text/event-stream")

    page.route("**/events", replay)
