"""The question box, its options and documents, and the history."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import QUESTION, button, drop, link, press, research, second_click, unfold


@pytest.fixture
def collection(page, api, request):
    """The page, with files going to a collection of the test's own."""
    name = request.node.name[5:25]
    page.goto("/#documents")
    page.get_by_label("Into the collection").fill(name)
    yield name
    api.delete(f"/collections/{name}")


def beside(page, label):
    """The message that the field names as its own."""
    field = page.get_by_label(label)
    expect(field).to_be_focused()
    return page.locator(f"#{field.get_attribute('aria-describedby')}")


def test_the_page_is_served_under_a_strict_policy_and_only_this_versions_files_may_be_kept(api):
    page = api.get("/")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert api.get("/static/page.py").status_code == 404
    script = api.get(re.search(r'src="(.*?main.js)"', page.text)[1])
    answers = (page, script, api.get("/static/older/main.js"))
    assert ["immutable" in each.headers["cache-control"] for each in answers] == [False, True, False]


def test_a_refusal_is_told_beside_its_field_and_neither_a_reload_nor_a_lost_reply_costs_anything(page, api):
    def lose(route):
        route.fetch()
        route.abort()

    question = "Was it lost? XQZ"
    page.goto("/")
    page.get_by_label("Question").fill("  ")
    press(page, "Research")
    expect(beside(page, "Question")).to_have_text("Type a question first.")
    page.get_by_label("Question").fill("x" * 20_001)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("This should have at most 20000 characters.")
    page.get_by_label("Question").fill(question)
    page.get_by_label("Depth").select_option("quick")
    unfold(page, "Options")
    page.get_by_label("Language").fill("Spanish")
    page.get_by_label("To approve the plan").check()
    page.get_by_label("Tokens").fill("5")
    page.get_by_label("Question").press("Enter")
    expect(beside(page, "Tokens")).to_have_text(re.compile("^This is too small for any report"))
    page.get_by_label("Tokens").fill("50000")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.route("**/research", lose, times=1)
    press(page, "Research")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.reload()
    expect(page.locator("#options summary")).to_contain_text("Spanish · approve the plan · 50000 tokens")
    first = research(page, question)
    request = api.get(first).json()["request"]
    assert (request["language"], request["approve"], request["budget"]["max_tokens"]) == ("es", ["plan"], 50_000)
    assert len(api.get("/threads?q=lost").json()["threads"]) == 1
    page.goto("/")
    expect(page.get_by_label("Question")).to_have_value("")
    assert research(page, question) != first


def test_uploads_tell_what_became_of_them_and_those_ticked_are_searched_after_a_reload(page, api, collection):
    held = []
    page.route("**/documents", lambda route: held.append(route) if route.request.method == "POST" else route.fallback())
    drop(page, broken_pdf="not a PDF", a_html="<p>Ferries leave at <del>one</del> noon.</p>", b_txt="Two.", c_txt="3.")
    page.get_by_label("Question").fill("When? XQZ")
    press(page, "Research")
    expect(button(page, "Research")).to_have_attribute("aria-busy", "true")
    page.unroute("**/documents")
    expect(page.get_by_role("alert")).to_contain_text("broken.pdf could not be added, so nothing was started")
    expect(page.locator("#collections small.problem")).to_contain_text("broken.pdf")
    expect(page.locator("#collections p.warning")).to_contain_text("struck-out text was left out")
    drop(page, c_txt="Three.")
    expect(page.locator("[data-name='c.txt']")).to_contain_text("Replaced the file of that name.")

    page.get_by_role("checkbox", name="b.txt").uncheck()
    page.reload()
    expect(page.locator("#documents > summary")).to_contain_text(f"2 files of {collection}")
    request = api.get(research(page, "When? XQZ")).json()["request"]
    assert (request["providers"], request["documents"]) == (["web", collection], ["a.html", "c.txt"])


def test_removing_asks_first_and_takes_one_file_and_an_emptied_collection_is_named(page, api, collection):
    path = f"/collections/{collection}/documents"
    drop(page, a_txt="One.", b_txt="Two.", c_txt="Three.")
    expect(page.get_by_role("checkbox", name="c.txt")).to_be_checked()
    press(page, "Remove c.txt")  # and the question is dismissed
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Remove a.txt")
    expect(page.get_by_role("checkbox", name="a.txt")).to_have_count(0)
    second_click(page)
    page.get_by_label("Question").fill(QUESTION)
    documents = api.get(path).json()["documents"]
    assert [each["name"] for each in documents] == ["b.txt", "c.txt"]

    for each in documents:
        api.delete(f"{path}/{each['id']}")
    press(page, "Research")
    expect(page.get_by_role("alert")).to_contain_text(f"no file to search in “{collection}”")
    expect(page.get_by_role("checkbox", name=collection)).to_be_disabled()
    error = api.settled(api.start(providers=[collection]))["error"]
    assert error["message"] == f"The collection '{collection}' holds no file. Add documents, or choose other providers."
    press(page, f"Delete {collection}")
    expect(page.get_by_role("checkbox", name=collection)).to_have_count(0)
    assert collection not in api.get("/collections").json()["collections"]


def test_the_history_is_searched_and_its_statuses_stay_current(page, api):
    ferries, _ = (api.start(f"Which {things} XQZ?") for things in ("ferries", "bridges"))
    api.settled(ferries)
    page.goto("/")
    page.get_by_label("Search the history").fill("FERRIES")
    entries = page.locator("#history a")
    expect(entries).to_have_text([re.compile("Which ferries.*Waiting for you")])
    entries.focus()
    api.post(f"{ferries}/cancel")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(entries).to_contain_text("Cancelled")
    expect(entries).to_be_focused()
    expect(entries).to_have_attribute("href", link(ferries)[1:])
    page.get_by_label("Search the history").fill("zeppelins")
    expect(page.locator("#history")).to_have_text("No thread has those words.")
