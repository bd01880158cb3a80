import asyncio
import base64
from datetime import date

import pytest

from app.domain.errors import ProviderError
from app.domain.request import ResearchRequest
from app.domain.sources import Query
from app.pace import pace_name
from app.providers.hits import PROVIDER_ERRORS
from app.wiring import migrate, open_service

KEY = "tvly-not-a-real-key"
TEXT = "The barrage at La Rance has produced tidal power since 1966."
CHALLENGE = "Just a moment...\nVerifying you are human. This may take a few seconds."


def result(url="https://energy.example/rance", **fields):
    return {"url": url, "title": "La Rance", "content": "A snippet on tides.", "raw_content": TEXT} | fields


def results(*found):
    return {"query": "tidal power", "results": list(found), "response_time": 1.1}


def error(reason):
    return {"detail": {"error": reason}}


@pytest.fixture
def tavily(searcher, site):
    return lambda request=None, **more: searcher(request, tavily_api_key=KEY, tavily_base_url=site.url, **more)


async def test_one_call_brings_the_pages_with_their_text(tavily, site):
    site.on("/search", results(result(site.url + "/rance", published_date="Tue, 05 Mar 2024 10:00:00 GMT")))
    search = await tavily(allow_hosts="")
    [page] = (await search()).pages
    assert (page.title, page.text, page.provider, page.published_at) == ("La Rance", TEXT, "tavily", date(2024, 3, 5))
    [visit] = site.visits
    assert visit.headers["Authorization"] == f"Bearer {KEY}"
    assert (visit.json["include_raw_content"], visit.json["include_published_date"]) == ("markdown", True)


async def test_topic_domains_and_date_are_sent_within_the_service_s_limits(tavily, site):
    site.on("/search", results())
    filters = {"allowed_domains": ["a.example"], "excluded_domains": ["b.example"], "published_after": "2024-01-31"}
    search = await tavily(filters)
    assert (await search("tidal power " * 100, topic="news", limit=50)).pages == []
    sent = site.visits[0].json
    assert 390 <= len(sent["query"]) <= 400
    assert (sent["topic"], sent["max_results"], sent["start_date"]) == ("news", 20, "2024-01-31")
    assert (sent["include_domains"], sent["exclude_domains"]) == (["a.example"], ["b.example"])


async def test_filters_hold_when_the_service_ignores_them(tavily, site):
    kept = ["https://energy.example/a", "https://news.energy.example/b"]
    dropped = ["https://notenergy.example/", "https://ads.energy.example/", "https://x.ads.energy.example/"]
    old = result("https://energy.example/old", published_date="2019-01-01")
    site.on("/search", results(old, *map(result, dropped + kept)))
    search = await tavily(
        {
            "allowed_domains": ["energy.example"],
            "excluded_domains": ["ads.energy.example"],
            "published_after": "2024-01-01",
        }
    )
    assert [page.url for page in (await search()).pages] == kept


async def test_one_page_under_several_urls_is_one_result(tavily, site):
    urls = ["https://energy.example/a", "http://www.energy.example/a/?utm_source=x#top"]
    site.on("/search", results(*map(result, urls)))
    assert [page.url for page in (await (await tavily())()).pages] == urls[:1]


async def test_results_that_could_not_be_cited_are_dropped(tavily, site):
    urls = ["javascript:alert(1)", "file:///notes.txt", "http://[broken", "https://a.example/\nb", "", None]
    site.on("/search", results(*map(result, urls), result()))
    assert len((await (await tavily())()).pages) == 1


async def test_a_result_with_no_text_is_fetched_and_else_its_snippet_is_used(tavily, site):
    urls = [site.article("/rance", TEXT), site.url + "/gone"]
    site.on("/search", results(*(result(url, raw_content=None) for url in urls)))
    search = await tavily()
    assert [page.text for page in (await search()).pages] == [TEXT, "A snippet on tides."]
    await search("tides")
    assert len(site.visits_to("/rance")) == len(site.visits_to("/gone")) == 1


async def test_a_fetched_page_that_turns_out_to_be_old_is_left_out(tavily, site):
    url = site.article("/old", TEXT, head='<meta property="article:published_time" content="2015-06-01">')
    site.on("/search", results(result(url, raw_content=None)))
    assert (await (await tavily({"published_after": "2024-01-01"}))()).pages == []


@pytest.mark.parametrize("junk", [CHALLENGE, base64.b64encode(bytes(range(256)) * 9).decode(), "\x01\x02\ufffdk" * 200])
async def test_junk_is_not_evidence_and_neither_is_a_snippet_cut_from_it(tavily, site, junk):
    site.on("/search", results(result(site.url + "/gone", raw_content=junk, content=junk[5:45])))
    assert (await (await tavily())()).pages == []


async def test_a_page_that_blocked_the_service_is_fetched_directly(tavily, site):
    site.on("/search", results(result(site.article("/rance", TEXT), raw_content=CHALLENGE, title="Just a moment...")))
    [page] = (await (await tavily())()).pages
    assert (page.title, page.text) == ("An article", TEXT)


async def test_nul_and_lone_surrogates_become_storable(tavily, site):
    site.on("/search", results(result(title="La\x00Rance \ud83d", raw_content=f"{TEXT}\x00 [a\udc00](/b\udc00)")))
    [page] = (await (await tavily())()).pages
    assert (page.title, page.text) == ("La Rance \ufffd", f"{TEXT}  a\ufffd")
    assert page.model_dump_json()


async def test_a_rate_limit_is_waited_out_for_as_long_as_the_service_says(tavily, site, meter):
    site.on("/search", error("Too many requests"), 429, {"Retry-After": "1"})
    site.on("/search", results(result()))
    assert (await (await tavily())()).pages
    first, second = site.visits
    assert second.at - first.at >= 1
    assert meter.searches == 1


async def test_a_very_long_wait_fails_instead_of_stalling_the_run(tavily, site):
    site.on("/search", error("Too many requests"), 429, {"Retry-After": "3600"})
    with pytest.raises(ProviderError, match="limiting requests") as raised:
        await (await tavily())()
    assert raised.value.retryable
    assert len(site.visits) == 1


@pytest.mark.parametrize(
    ("status", "cure"), [(401, "TAVILY_API_KEY"), (432, "no credit"), (433, "no credit"), (404, "TAVILY_BASE_URL")]
)
async def test_a_lasting_refusal_fails_at_once_with_its_cure_and_is_counted(tavily, site, status, cure):
    site.on("/search", error(f"Refused {KEY}"), status)
    counted = PROVIDER_ERRORS.labels("tavily").collect()[0].samples[0].value
    with pytest.raises(ProviderError, match=cure) as raised:
        await (await tavily())()
    assert KEY not in raised.value.message
    assert not raised.value.retryable
    assert len(site.visits) == 1
    assert PROVIDER_ERRORS.labels("tavily").collect()[0].samples[0].value == counted + 1


@pytest.mark.parametrize(
    ("body", "status"), [("", 502), (None, 200), ("<html>Gateway</html>", 200), ("[]", 200), ({"results": None}, 200)]
)
async def test_a_passing_fault_is_retried(tavily, site, body, status):
    site.on("/search", body, status)
    site.on("/search", results(result()))
    assert (await (await tavily())()).pages


async def test_an_error_with_status_200_is_a_failure_and_not_an_empty_result(tavily, site):
    site.on("/search", error("Something went wrong"))
    with pytest.raises(ProviderError, match="something other than search results"):
        await (await tavily())()


async def test_a_service_that_hangs_is_given_up_on(tavily, site):
    site.on("/search", site.hang)
    with pytest.raises(ProviderError, match="RESEARCH_SEARCH_TIMEOUT"):
        await (await tavily(search_timeout=0.2))()


async def test_workers_share_the_wait_that_one_of_them_was_told_of(production, site, meter):
    site.on("/search", error("Too many requests"), 429, {"Retry-After": "1"})
    site.on("/search", results(result()))
    settings = production.settings(tavily_base_url=site.url)
    await migrate(settings)
    async with open_service(settings, "api") as one, open_service(settings, "api") as other:
        told, untold = [await each.catalog.provider("acme", ResearchRequest(query="?"), meter) for each in (one, other)]
        first = asyncio.create_task(told.search(Query("tides")))
        while not await one.backend.paces.change(pace_name("Tavily", site.url), lambda state: state.refused_at):
            await asyncio.sleep(0.01)
        await asyncio.gather(first, untold.search(Query("waves")))
    refused, *later = site.visits
    assert [visit.at - refused.at >= 1 for visit in later] == [True, True]
