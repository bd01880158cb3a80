"""The page on a server that has an API key, a folder and no model."""

import pytest
from playwright.sync_api import expect

from tests.serving import Server
from tests.web.browsing import drop, research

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


def test_behind_a_key_the_folder_is_listed_and_a_dropped_document_is_cited_with_its_quote_highlighted(page, server):
    with server.client(KEY) as api:
        assert api.post("/search", json={"query": "tides", "providers": ["docs"]}).json()["passages"]  # it is indexed
    page.goto(server.url)
    enter_key(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("unknown or was revoked")
    enter_key(page, KEY)
    expect(page.locator("#setup")).to_contain_text("OPENAI_API_KEY")

    drop(page, notes_md=NOTES)
    expect(page.get_by_role("checkbox", name="uploads")).to_be_checked()
    folder = page.locator("#collections > li", has_text="the server's folder")
    expect(folder.locator("p.warning")).to_contain_text(["torn.pdf", "old.pages"])
    expect(folder.get_by_role("button")).to_have_count(0)
    page.get_by_role("checkbox", name="torn.pdf").uncheck()
    page.get_by_label("web", exact=True).uncheck()
    path = research(page, f"灯塔的灯光多久闪烁一次？{MARKUP}")
    with server.client(KEY) as api:
        request = api.get(path).json()["request"]
    assert (request["providers"], request["documents"]) == (["docs", "uploads"], ["tides.txt", "notes.md"])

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
    urls = page.evaluate("performance.getEntries().map(entry => entry.name)")
    assert any("/sources/" in url for url in urls)
    assert not any(KEY in url for url in urls)
