"""arXiv and Wikipedia, against replies in each one's documented form."""

import asyncio
import time
from datetime import date

import pytest

from app.domain.errors import ProviderError

WIKIPEDIA, CONTACT = {"providers": ["wikipedia"]}, "ops@example.org"
PAPER = """<entry><id>http://arxiv.org/abs/2403.00001v2</id><published>2024-03-05T10:00:00Z</published>
<title>Tidal Arrays
  at Scale</title><summary>  We model arrays of
tidal turbines.</summary><author><name>First Author</name></author>
<link title="pdf" href="https://arxiv.org/pdf/2403.00001v2" rel="related" type="application/pdf"/></entry>"""


def feed(entries=""):
    return f'<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'


async def test_an_arxiv_result_is_the_abstract_with_a_link_to_the_paper(searcher, site):
    site.on("/api/query", feed(PAPER))
    search = await searcher({"providers": ["arxiv"], "published_after": "2024-01-31"})
    [page] = (await search('the "tidal" (arrays)')).pages
    assert (page.url, page.title) == ("https://arxiv.org/abs/2403.00001v2", "Tidal Arrays at Scale")
    assert (page.type, page.published_at) == ("academic_paper", date(2024, 3, 5))
    assert "We model arrays of tidal turbines." in page.text
    assert [link.url for link in page.links] == ["https://arxiv.org/pdf/2403.00001v2"]
    assert (
        site.visits[0].params["search_query"].startswith("(all:tidal OR all:arrays) AND submittedDate:[202401310000 ")
    )


async def test_arxiv_is_asked_again_after_a_406_and_never_within_three_seconds(searcher, site):
    site.on("/api/query", status=406)
    site.on("/api/query", feed(PAPER))
    search = await searcher({"providers": ["arxiv"]})
    start = time.monotonic()
    assert (await search()).pages
    assert site.visits[1].at - start >= 3


async def test_arxiv_gets_names_and_versions_whole(searcher, site):
    site.on("/api/query", feed())
    await (await searcher({"providers": ["arxiv"]}))("GPT-4.5 C++ in the US, and C#.")
    assert site.visits[0].params["search_query"] == 'all:"gpt-4.5" OR all:"c++" OR all:us OR all:"c#"'


async def test_an_arxiv_error_entry_is_not_a_paper(searcher, site):
    site.on("/api/query", feed("<entry><id>http://arxiv.org/api/errors#bad</id><summary>bad query</summary></entry>"))
    with pytest.raises(ProviderError, match="bad query"):
        await (await searcher({"providers": ["arxiv"]}))()


async def test_wikipedia_is_searched_in_the_query_s_language_and_told_who_asks(searcher, site):
    article = "A usina de La Rance produz energia das marés desde 1966."
    pages = [
        {"index": 2, "title": "Maré", "fullurl": site.url + "/gone", "extract": "As marés sobem e descem."},
        {"index": 1, "title": "La Rance", "fullurl": site.article("/wiki/Rance", article), "extract": "Uma usina."},
    ]
    site.on("/pt/w/api.php", {"batchcomplete": True, "query": {"pages": pages}})
    search = await searcher(WIKIPEDIA, contact=CONTACT)
    found = (await search("Quais são as maiores usinas de energia das marés?")).pages
    assert [(page.text, page.type) for page in found] == [
        (article, "wikipedia"),
        ("As marés sobem e descem.", "wikipedia"),
    ]
    assert all(visit.headers["User-Agent"].endswith("(ops@example.org)") for visit in site.visits)


async def test_wikipedia_is_asked_for_any_word_when_no_article_has_them_all(searcher, site):
    site.on("/en/w/api.php", {"batchcomplete": True})
    assert (await (await searcher(WIKIPEDIA, contact=CONTACT))("the power of the tides")).pages == []
    assert [visit.params["gsrsearch"] for visit in site.visits] == ["the power of the tides", "power OR tides"]


async def test_a_wikipedia_error_is_retried_only_when_it_says_that_it_is_busy(searcher, site):
    site.on("/en/w/api.php", {"error": {"code": "ratelimited", "info": "Slow down"}})
    site.on("/en/w/api.php", {"error": {"code": "badvalue", "info": "Unrecognized value"}})
    with pytest.raises(ProviderError, match="Unrecognized value"):
        await (await searcher(WIKIPEDIA, contact=CONTACT))("the power of the tides")
    assert len(site.visits) == 2


async def test_wikipedia_is_asked_far_less_often_when_there_is_no_contact(searcher, site):
    site.on("/en/w/api.php", {"batchcomplete": True})
    search = await searcher(WIKIPEDIA)
    await search("tides")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(search("waves"), 1)
    assert len(site.visits) == 1
