from pathlib import Path
from typing import Annotated

import pytest

from app.documents.library import open_library
from app.domain.errors import BudgetSpent, InvalidInput, ProviderError
from app.domain.request import ResearchRequest
from app.domain.sources import Query
from app.providers import services
from app.providers.catalog import open_catalog
from app.providers.services import searxng
from app.settings import load_settings
from app.settings.search import Offers, SearchSettings

TEXT = "The barrage at La Rance has produced tidal power since 1966."


@pytest.fixture
async def folder(stack, tmp_path_factory):
    """A library with a folder."""
    docs = tmp_path_factory.mktemp("docs")
    (docs / "rance.md").write_text(f"# La Rance\n\n{TEXT}")
    library = open_library(load_settings(docs_dir=docs), None, tmp_path_factory.mktemp("data"))
    return await stack.enter_async_context(library)


@pytest.fixture
def two_services(site, other_site):
    return {"tavily_api_key": "tvly-key", "tavily_base_url": site.url, "searxng_url": other_site.url}


def listing(site, *names, **fields):
    """A reply that both Tavily and SearXNG could have sent."""
    return {"results": [{"url": f"{site.url}/{name}", "title": name, "content": TEXT} | fields for name in names]}


def found(results):
    return [(page.provider, page.title) for page in results.pages]


async def test_the_default_is_what_is_configured_and_duckduckgo_only_when_nothing_is(catalog_with, folder, site):
    assert (await catalog_with()).defaults() == ["web (duckduckgo)"]
    assert (await catalog_with(folder)).defaults() == ["docs"]
    assert (await catalog_with(folder, searxng_url=site.url)).defaults() == ["web (searxng)", "docs"]
    assert (await catalog_with(folder, web_search="duckduckgo")).defaults() == ["web (duckduckgo)", "docs"]


async def test_the_next_service_is_asked_only_when_one_fails_or_finds_nothing(searcher, two_services, site, other_site):
    site.on("/search", listing(site, "first"))
    site.on("/search", listing(site))
    site.on("/search", {"detail": {"error": "This request exceeds your plan's set usage limit."}}, 432)
    other_site.on("/search", listing(site, "second"))
    search = await searcher(**two_services)
    assert found(await search()) == [("tavily", "first")]
    assert other_site.visits == []
    after_nothing, after_failure = await search(), await search()
    assert found(after_nothing) == found(after_failure) == [("searxng", "second")]
    assert after_nothing.warnings == []
    assert "Tavily has no credit" in after_failure.warnings[0].message


async def test_the_operator_chooses_the_order(searcher, two_services, site, other_site):
    other_site.on("/search", listing(site, "a"))
    assert found(await (await searcher(web_search="SearXNG, tavily", **two_services))()) == [("searxng", "a")]
    assert not site.visits_to("/search")


async def test_when_every_service_fails_the_query_goes_to_no_other(searcher, two_services, site, other_site):
    site.on("/search", status=401)
    other_site.on("/search", status=500)
    with pytest.raises(ProviderError, match=r"TAVILY_API_KEY.*SearXNG is failing"):
        await (await searcher(**two_services))()
    assert [visit.path for visit in site.visits] == ["/search"]


async def test_merged_results_are_interleaved_unique_and_each_paid_for(searcher, two_services, site, other_site, meter):
    site.on("/search", listing(site, "a", "b", "c"))
    other_site.on("/search", listing(site, "x", "a?utm_source=feed", "y"))
    results = await (await searcher(web_mode="merge", **two_services))()
    assert [page.title for page in results.pages] == ["a", "x", "b", "c", "y"]
    assert meter.searches == 2


async def test_what_was_paid_for_is_returned_when_the_budget_runs_out(searcher, two_services, site, other_site, meter):
    meter.limit = 1
    site.on("/search", listing(site, "a"))
    search = await searcher(web_mode="merge", **two_services)
    assert found(await search()) == [("tavily", "a")]
    with pytest.raises(BudgetSpent):
        await search()
    assert (len(site.visits_to("/search")), other_site.visits) == (1, [])


async def test_web_folder_and_collection_mix_and_domains_bind_only_the_web(searcher, folder, site):
    await folder.upload("acme", "reports", "sihwa.txt", b"Sihwa Lake is the largest tidal power station.")
    site.on("/search", listing(site, "a"))
    request = {"providers": ["web", "docs", "reports"]}
    everything = await (await searcher(request, library=folder, searxng_url=site.url))()
    assert [page.url.rpartition("/")[2] for page in everything.pages] == ["a", "rance.md", "sihwa.txt"]
    request["allowed_domains"] = ["energy.example"]
    assert (await (await searcher(request, library=folder, searxng_url=site.url))()).pages == everything.pages[1:]
    assert len(site.visits_to("/a")) == 1


async def test_documents_still_answer_when_the_web_fails(searcher, folder, site):
    site.on("/search", status=503)
    results = await (await searcher(library=folder, searxng_url=site.url))()
    assert found(results) == [("docs", "La Rance")]
    assert [warning.code for warning in results.warnings] == ["provider_failed"]


async def test_a_request_for_documents_alone_sends_nothing_out(searcher, folder, site):
    search = await searcher({"providers": ["docs"]}, library=folder, searxng_url=site.url)
    assert (await search("zeppelins")).pages == []
    assert site.visits == []


async def test_no_providers_means_no_search(catalog_with, meter, site):
    request = ResearchRequest(query="?", providers=[], urls=[site.url])
    assert await (await catalog_with()).provider("acme", request, meter) is None


async def test_an_unknown_provider_is_named_with_those_that_the_tenant_has(catalog_with, folder):
    await folder.upload("acme", "reports", "rance.txt", TEXT.encode())
    catalog = await catalog_with(folder)
    await catalog.validate("acme", ResearchRequest(query="?", providers=["reports"]))
    with pytest.raises(InvalidInput, match=r"'reports' is unknown\. Known providers: docs, arxiv, wikipedia\.$"):
        await catalog.validate("rival", ResearchRequest(query="?", providers=["reports"]))
    with pytest.raises(InvalidInput, match="'web' is not configured: set TAVILY_API_KEY"):
        await catalog.validate("acme", ResearchRequest(query="?", providers=["web"]))


async def test_a_probe_tries_one_service_with_no_fallback(catalog_with, two_services, site, other_site):
    site.on("/search", status=401)
    probes = (await catalog_with(**two_services)).probes()
    assert list(probes) == ["tavily", "searxng"]
    with pytest.raises(ProviderError, match="TAVILY_API_KEY"):
        await probes["tavily"].search(Query("tides"))
    assert other_site.visits == []


async def test_a_new_service_takes_one_file_and_one_setting(library, meter, site, tmp_path, monkeypatch):
    source = Path(searxng.__file__).read_text().replace("Searxng", "Gazette").replace("searxng_url", "gazette_url")
    (tmp_path / "gazette.py").write_text(source)
    monkeypatch.setattr(services, "__path__", [*services.__path__, str(tmp_path)])

    class Extended(SearchSettings):
        gazette_url: Annotated[str | None, Offers("Gazette", web=True)] = None

    site.on("/search", listing(site, "a"))
    async with open_catalog(Extended(gazette_url=site.url), library) as catalog:
        provider = await catalog.provider("acme", ResearchRequest(query="?"), meter)
        assert found(await provider.search(Query("tides"))) == [("gazette", "a")]
