"""The question box, its options and documents, and the history."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.web.browsing import QUESTION, button, drop, link, press, research, unfold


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


def test_the_page_is_served_under_a_strict_policy_and_only_its_own_files(server):
    policy = httpx.get(server.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert httpx.get(f"{server.url}/static/page.py").status_code == 404


def test_a_browser_may_keep_only_the_files_of_this_version(api):
    page = api.get("/")
    script = api.get(re.search(r'src="(.*?main.js)"', page.text)[1])
    answers = (page, script, api.get("/static/older/main.js"))
    assert ["immutable" in each.headers["cache-control"] for each in answers] == [False, True, False]


def test_options_outlive_a_reload_and_a_refusal_is_told_plainly_beside_its_field(page, api):
    page.goto("/")
    page.get_by_label("Question").fill("  ")
    press(page, "Research")
    expect(beside(page, "Question")).to_have_text("Type a question first.")
    page.get_by_label("Question").fill("x" * 20_001)
    press(page, "Research")
    expect(page.get_by_role("alert")).to_have_text("This should have at most 20000 characters.")
    page.get_by_label("Question").fill(QUESTION)
    unfold(page, "Options")
    page.get_by_label("Language").fill("Spanish")
    page.get_by_label("Tokens").fill("5")
    page.get_by_label("To approve the plan").check()

    page.reload()
    expect(page.locator("#options summary")).to_contain_text("Spanish · approve the plan · 5 tokens")
    page.get_by_label("Question").press("Enter")
    expect(beside(page, "Tokens")).to_have_text(re.compile("^This is too small for any report"))
    page.get_by_label("Tokens").fill("50000")
    expect(page.get_by_role("alert")).to_have_count(0)
    request = api.get(research(page)).json()["request"]
    assert (request["language"], request["approve"], request["budget"]["max_tokens"]) == ("es", ["plan"], 50_000)


def test_asking_again_after_a_lost_reply_starts_no_second_run(page, api):
    def lose(route):
        route.fetch()
        route.abort()

    page.route("**/research", lose, times=1)
    page.goto("/")
    page.get_by_label("Depth").select_option("quick")
    page.get_by_label("Question").fill("Was it lost? XQZ")
    press(page, "Research")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.reload()
    first = research(page, "Was it lost? XQZ")
    assert len(api.get("/threads?q=lost").json()["threads"]) == 1
    page.goto("/")
    expect(page.get_by_label("Question")).to_have_value("")
    assert research(page, "Was it lost? XQZ") != first


def test_a_file_refused_after_research_was_pressed_stops_it_and_the_rest_are_searched_after_a_reload(
    page, api, collection
):
    held = []
    page.route("**/documents", lambda route: held.append(route) if route.request.method == "POST" else route.fallback())
    drop(page, broken_pdf="not a PDF", good_txt="Ferries leave at noon.")
    page.get_by_label("Question").fill("When? XQZ")
    press(page, "Research")
    expect(button(page, "Research")).to_have_attribute("aria-busy", "true")
    page.unroute("**/documents")
    expect(page.get_by_role("alert")).to_contain_text("broken.pdf could not be added, so nothing was started")
    expect(page.locator("#collections small.problem")).to_contain_text("broken.pdf")

    page.reload()
    expect(page.locator("#documents > summary")).to_contain_text(collection)
    assert api.get(research(page, "When? XQZ")).json()["request"]["providers"] == ["web", collection]


def test_removing_asks_first_and_a_double_click_removes_one_file(page, api, collection):
    drop(page, a_txt="One.", b_txt="Two.", c_txt="Three.")
    expect(page.get_by_role("checkbox", name="c.txt")).to_be_checked()
    press(page, "Remove c.txt")  # and the question is dismissed
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Remove a.txt").click()
    expect(page.get_by_role("checkbox", name="a.txt")).to_have_count(0)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    names = [each["name"] for each in api.get(f"/collections/{collection}/documents").json()["documents"]]
    assert names == ["b.txt", "c.txt"]


def test_files_show_their_warnings_only_the_ticked_are_asked_about_and_a_collection_can_be_deleted(
    page, api, collection
):
    drop(page, a_html="<p>Ferries leave at <del>one</del> noon.</p>", b_txt="Two.", c_txt="Three.")
    expect(page.get_by_role("checkbox", name="c.txt")).to_be_checked()
    expect(page.locator("#collections p.warning")).to_contain_text("struck-out text was left out")
    page.get_by_role("checkbox", name="b.txt").uncheck()
    page.reload()
    expect(page.locator("#documents > summary")).to_contain_text(f"2 files of {collection}")
    assert api.get(research(page, "When? XQZ")).json()["request"]["documents"] == ["a.html", "c.txt"]

    page.get_by_role("link", name="Documents").click()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, f"Delete {collection}")
    expect(page.locator("#documents > summary small")).to_have_text("web")
    assert collection not in api.get("/collections").json()["collections"]


def test_a_collection_that_was_emptied_is_named_and_cannot_be_ticked(page, api, collection):
    drop(page, a_txt="One.")
    expect(page.get_by_role("checkbox", name="a.txt")).to_be_checked()
    (document,) = api.get(f"/collections/{collection}/documents").json()["documents"]
    api.delete(f"/collections/{collection}/documents/{document['id']}")
    page.get_by_label("Question").fill(QUESTION)
    press(page, "Research")
    expect(page.get_by_role("alert")).to_contain_text(f"no file to search in “{collection}”")
    expect(page.get_by_role("checkbox", name=collection)).to_be_disabled()
    page.goto(link(api.start(providers=[collection])))
    expect(page.get_by_role("alert")).to_contain_text(f"The collection '{collection}' holds no file. Add documents")


def test_the_history_is_searched_and_its_statuses_stay_current(page, api):
    ferries, _ = (api.start(f"Which {things} XQZ?") for things in ("ferries", "bridges"))
    api.settled(ferries)
    page.clock.install()
    page.goto("/")
    page.get_by_label("Search the history").fill("FERRIES")
    entries = page.locator("#history a")
    expect(entries).to_have_text([re.compile("Which ferries.*Waiting for you")])
    entries.focus()
    api.post(f"{ferries}/cancel")
    page.clock.fast_forward(5000)
    expect(entries).to_contain_text("Cancelled")
    expect(entries).to_be_focused()
    expect(entries).to_have_attribute("href", link(ferries)[1:])
    page.get_by_label("Search the history").fill("zeppelins")
    expect(page.locator("#history")).to_have_text("No thread has those words.")
