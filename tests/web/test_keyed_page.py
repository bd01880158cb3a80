"""The page on a server that has an API key, a folder and no model."""

import pytest
from playwright.sync_api import expect

from tests.serving import Server
from tests.web.browsing import drop, research, unfold

KEY = "a-key-that-is-only-for-these-tests"
MARKUP = "<img src=x onerror=alert(1)>"
ANSWER = "灯塔的灯光每十二秒闪烁一次"
NOTES = "\n\n".join(
    [f"# 港口 {MARKUP}", *["🌊🚢𠮷 渔船在清晨出海，傍晚带着鱼回来。" * 30] * 4, f"# 灯塔\n\n{ANSWER} {MARKUP}。"]
)


@pytest.fixture(scope="module")
def server(deploy, shared_standin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("folder")
    for name, text in {"tides.txt": "Tides turn at noon.", "torn.pdf": "not a PDF", "old.pages": "x"}.items():
        (folder / name).write_text(text)
    with (
        deploy("embedded", shared_standin) as deployment,
        Server(deployment.without_model().settings(api_key=KEY, docs_dir=folder)) as served,
    ):
        yield served


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_key_is_asked_for_and_never_reaches_a_url(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto("/")
    enter_key(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("unknown or was revoked")
    enter_key(page, KEY)
    expect(page.locator("#setup")).to_contain_text("OPENAI_API_KEY")
    assert not [url for url in urls if KEY in url]


def test_a_dropped_document_is_cited_and_its_quote_is_highlighted_after_emoji(page, server):
    page.goto("/")
    enter_key(page, KEY)
    drop(page, broken_pdf="not a PDF", notes_md=NOTES)
    page.get_by_label("web", exact=True).uncheck()
    expect(page.locator("#collections small.problem")).to_contain_text("broken.pdf")
    expect(page.get_by_role("checkbox", name="uploads")).to_be_checked()
    page.get_by_label("Question").fill(f"灯塔的灯光多久闪烁一次？{MARKUP}")
    page.get_by_role("button", name="Research").click()

    citation = page.locator("a.citation").first
    citation.hover()
    expect(page.get_by_role("tooltip")).to_contain_text(ANSWER)
    page.mouse.move(0, 0)
    expect(page.get_by_role("tooltip")).to_be_hidden()
    citation.focus()
    quote = page.get_by_role("tooltip").locator("blockquote > *").first.text_content()
    page.keyboard.press("Enter")
    expect(page.locator("mark").first).to_be_in_viewport()
    assert page.locator("mark").first.text_content() == quote
    assert "🌊" in page.locator(".stored").text_content().partition(quote)[0]
    expect(page.locator("img[src=x]")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(citation).to_be_focused()


def test_the_servers_folder_is_listed_with_its_warnings_and_its_files_can_be_ticked(page, server):
    with server.client(KEY) as api:
        api.settled(api.start("When do tides turn?", providers=["docs"]))
        page.goto("/")
        enter_key(page, KEY)
        unfold(page, "Documents")
        folder = page.locator("#collections > li", has_text="the server's folder")
        expect(folder.locator("p.warning")).to_contain_text(["torn.pdf", "old.pages"])
        expect(folder.get_by_role("button")).to_have_count(0)
        page.get_by_role("checkbox", name="torn.pdf").uncheck()
        request = api.get(research(page, "When do tides turn?")).json()["request"]
    assert (request["providers"], request["documents"]) == (["web", "docs"], ["tides.txt"])
