"""SearXNG, SerpAPI and DuckDuckGo, against replies in each one's documented form."""

import logging
import traceback
from datetime import date, timedelta

import pytest

from app.domain.errors import ProviderError
from app.domain.waiting import ProviderDown
from app.providers.filters import today

KEY = "0f3a-not-a-real-serpapi-key"
TEXT = "The barrage at La Rance has produced tidal power since 1966."
SUCCESS = {"search_metadata": {"status": "Success"}}


def duckduckgo_page(*urls):
    blocks = [
        f'<div class="links_main result__body"><h2 class="result__title"><a href="{url}">La Rance</a></h2>'
        f'<a class="result__snippet" href="{url}">A snippet on <b>tides</b>.</a></div>'
        for url in urls
    ]
    return f'<html><body><div id="links" class="results">{"".join(blocks)}</div></body></html>'


async def test_searxng_results_are_fetched_up_to_the_limit(searcher, site):
    urls = [site.article(f"/{number}", TEXT) for number in range(4)]
    found = [
        {"url": url, "title": "Rance\ud83d", "content": "", "publishedDate": "2024-03-05T00:00:00"} for url in urls
    ]
    site.on("/search", {"results": found, "unresponsive_engines": [["brave", "timeout"]]})
    pages = (await (await searcher(searxng_url=site.url + "/"))(limit=2)).pages
    assert [(page.url, page.text, page.published_at) for page in pages] == [
        (url, TEXT, date(2024, 3, 5)) for url in urls[:2]
    ]
    assert not site.visits_to("/2")


async def test_searxng_gets_the_filters_and_no_bang_that_would_pick_another_engine(searcher, site):
    site.on("/search", {"results": [], "unresponsive_engines": []})
    filters = {"allowed_domains": ["a.example", "b.example"], "published_after": today() - timedelta(days=9)}
    search = await searcher(filters, searxng_url=site.url)
    assert (await search("!!g tides", topic="news")).pages == []
    assert site.visits[0].params == {
        "q": "g tides (site:a.example OR site:b.example)",
        "format": "json",
        "categories": "news",
        "time_range": "month",
    }


async def test_searxng_without_the_json_format_says_how_to_allow_it(searcher, site):
    site.on("/search", "<h1>Forbidden</h1>", 403)
    with pytest.raises(ProviderError, match=r"search\.formats"):
        await (await searcher(searxng_url=site.url))()


async def test_searxng_with_blocked_engines_has_failed_rather_than_found_nothing(searcher, site):
    site.on("/search", {"results": [], "unresponsive_engines": [["google", "Suspended: CAPTCHA"]]})
    with pytest.raises(ProviderError, match="google: Suspended: CAPTCHA"):
        await (await searcher(searxng_url=site.url))()


async def test_serpapi_reads_web_and_news_results(searcher, site):
    found = [{"link": site.url + "/gone", "title": "La Rance", "snippet": TEXT}]
    site.on("/search.json", SUCCESS | {"organic_results": [found[0] | {"date": "Mar 5, 2024"}]})
    site.on("/search.json", SUCCESS | {"news_results": [found[0] | {"date": "2 days ago"}]})
    search = await searcher({"published_after": "2024-01-31"}, serpapi_api_key=KEY)
    pages = (await search()).pages + (await search(topic="news")).pages
    assert [page.published_at for page in pages] == [date(2024, 3, 5), today() - timedelta(days=2)]
    web, news = (visit.params for visit in site.visits_to("/search.json"))
    assert (web["api_key"], web["engine"], news["tbm"]) == (KEY, "google", "nws")
    assert web["tbs"].startswith("cdr:1,cd_min:01/31/2024,")


async def test_serpapi_finding_nothing_is_not_a_failure(searcher, site):
    site.on("/search.json", SUCCESS | {"error": "Google hasn't returned any results for this query."})
    assert (await (await searcher(serpapi_api_key=KEY))()).pages == []


@pytest.mark.parametrize(
    ("body", "status", "message", "attempts"),
    [
        ({"error": f"Invalid API key {KEY}"}, 401, "SERPAPI_API_KEY", 1),
        ({"error": "Your account has run out of searches."}, 429, "no credit", 1),
        ({"search_metadata": {"status": "Error"}, "error": "Please try again later."}, 200, "try again later", 4),
        ("", 503, "HTTP 503", 4),
        (None, 200, "could not be reached", 4),
    ],
)
async def test_serpapi_failures_are_explained_and_never_show_the_key(
    searcher, site, caplog, body, status, message, attempts
):
    for logger in ("", "httpx", "httpx2"):  # a server started by an earlier test has quietened the last two
        caplog.set_level(logging.DEBUG, logger)
    site.on("/search.json", body, status)
    with pytest.raises(ProviderError, match=message) as raised:
        await (await searcher(serpapi_api_key=KEY))()
    assert len(site.visits) == attempts
    assert KEY not in caplog.text + "".join(traceback.format_exception(raised.value))


async def test_with_nothing_configured_duckduckgo_alone_is_asked(searcher, site):
    advert = "https://duckduckgo.com/y.js?ad_domain=shop.example"
    site.on("/html/", duckduckgo_page(advert, site.article("/rance", TEXT), site.url + "/gone"))
    search = await searcher({"excluded_domains": ["ads.example"]})
    assert [page.text for page in (await search()).pages] == [TEXT, "A snippet on tides."]
    assert [visit.form["q"] for visit in site.visits_to("/html/")] == ["tidal power -site:ads.example"]


@pytest.mark.parametrize(
    ("page", "status"),
    [("<html>Too many</html>", 202), ("", 403), ('<form action="/anomaly.js" id="challenge-form">Ducks</form>', 200)],
)
async def test_a_block_by_duckduckgo_is_a_failure_after_which_it_is_left_alone(searcher, site, page, status):
    site.on("/html/", page, status)
    search = await searcher()
    for _ in range(2):
        with pytest.raises(ProviderError, match=r"DuckDuckGo has blocked.*TAVILY_API_KEY") as refusal:
            await search()
        assert not refusal.value.retryable
    assert len(site.visits) == 1


async def test_a_block_by_duckduckgo_after_it_has_answered_is_waited_for(searcher, site):
    site.on("/html/", duckduckgo_page())
    site.on("/html/", "", 202)
    search = await searcher()
    await search()
    for _ in range(2):
        with pytest.raises(ProviderDown) as refusal:
            await search()
        assert (refusal.value.reason, 500 < refusal.value.retry_after <= 600) == ("rate_limit", True)
    assert len(site.visits) == 2


async def test_duckduckgo_finding_nothing_is_no_block_whatever_the_query(searcher, site):
    site.on("/html/", duckduckgo_page().replace("<body>", '<body><input value="id=challenge-form">'))
    assert (await (await searcher())("id=challenge-form")).pages == []


@pytest.mark.parametrize(
    ("setting", "path", "reply"),
    [
        ("tavily_base_url", "/search", {"results": []}),
        ("searxng_url", "/search", {"results": []}),
        ("duckduckgo_url", "/html/", duckduckgo_page()),
    ],
)
async def test_searches_honour_the_proxy_variables(searcher, site, other_site, monkeypatch, setting, path, reply):
    monkeypatch.setenv("HTTP_PROXY", other_site.url)
    monkeypatch.delenv("NO_PROXY")
    other_site.on(path, reply)
    await (await searcher(**{setting: site.url}))()
    assert (len(other_site.visits), len(site.visits)) == (1, 0)


async def test_a_proxy_variable_that_cannot_work_is_named(searcher, site, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"gopher://{site.host}")
    search = await searcher(searxng_url=site.url)
    with pytest.raises(ProviderError, match="ALL_PROXY"):
        await search()
