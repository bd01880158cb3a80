import asyncio
import gzip
import itertools
import time
import tracemalloc
from datetime import date

import pytest
import typst

from app.domain.errors import FetchError
from tests.documents.making import zipped

TEXT = "The barrage at La Rance has produced tidal power since 1966."
PROSE = "Turbines turn as the estuary fills and again as it empties, so the output follows the moon. "
ARTICLE = f"""<html><head><title>Tidal power</title><meta property="article:published_time" content="2024-03-05"></head>
<body><nav><a href="/login">Log in</a></nav><article><h1>Tidal power</h1>
<p>{PROSE * 3}See <a href="plants/rance#history">the <b>Rance</b> plant</a> for more.</p>
<h2>Largest plants</h2><p>Two are far
    larger than <code>the rest</code>.</p>
<table><tr><th>Plant</th><th>MW</th></tr><tr><td><a href="/sihwa">Sihwa</a></td><td>254</td></tr></table>
<ul><li>Barrages</li><li>Lagoons</li></ul></article><footer>All rights reserved</footer></body></html>"""


@pytest.fixture
async def fetch(catalog_with):
    return (await catalog_with()).fetcher().fetch


async def test_a_page_gives_its_main_text_title_date_tables_and_links(fetch, site):
    page = await fetch(site.on("/energy/tides", ARTICLE))
    assert (page.title, page.published_at) == ("Tidal power", date(2024, 3, 5))
    assert [line for line in page.text.splitlines() if line] == [
        "# Tidal power",
        f"{PROSE * 3}See the Rance plant for more.",
        "## Largest plants",
        "Two are far larger than the rest.",
        "| Plant | MW |",
        "| Sihwa | 254 |",
        "- Barrages",
        "- Lagoons",
    ]
    assert [(link.url, link.label) for link in page.links] == [
        (site.url + "/energy/plants/rance", "the Rance plant"),
        (site.url + "/sihwa", "Sihwa"),
    ]


async def test_a_copyright_year_is_not_taken_for_the_page_s_date(fetch, site):
    assert (await fetch(site.article("/a", f"{TEXT} © 2009 The Tide Trust"))).published_at is None


@pytest.mark.parametrize("media_type", ["application/pdf", "application/octet-stream", "text/html"])
async def test_a_pdf_is_read_with_its_pages_however_it_is_labelled(fetch, site, media_type):
    pdf = typst.compile(f"{PROSE}\n#pagebreak()\n{TEXT}".encode(), ignore_system_fonts=True)
    page = await fetch(site.on("/papers/2403.00001", pdf, headers={"Content-Type": media_type}))
    assert page.text[page.page_starts[1] :].strip() == TEXT


@pytest.mark.parametrize(
    ("path", "media_type", "body", "expected"),
    [
        ("/export", "text/csv", "Plant;MW\nSihwa;254\n", "| Sihwa | 254 |"),
        ("/notes.php", "text/plain", TEXT, TEXT),
        ("/pl", "text/plain; charset=iso-8859-2", "Pływy są słabe.".encode("iso-8859-2"), "Pływy są słabe."),
        ("/data", "application/json", '{"plant": "Sihwa"}', "Sihwa"),
    ],
)
async def test_other_files_are_read_by_their_type(fetch, site, path, media_type, body, expected):
    assert expected in (await fetch(site.on(path, body, headers={"Content-Type": media_type}))).text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("A produção não para, nem à noite.", "iso-8859-1"),
        ("江厦潮汐电站位于浙江省。", "gb2312"),
        ("潮の満ち引きで発電します。", "shift_jis"),
    ],
)
@pytest.mark.parametrize("declared_in", ["header", "page", "neither"])
async def test_legacy_encodings_are_read(fetch, site, text, encoding, declared_in):
    meta = f'<meta charset="{encoding}">' if declared_in == "page" else ""
    headers = {"Content-Type": f"text/html; charset={encoding}"} if declared_in == "header" else {}
    body = f"<html><head>{meta}</head><body><p>{text}</p></body></html>".encode(encoding)
    assert (await fetch(site.on("/a", body, headers=headers))).text == text


async def test_what_was_not_read_of_a_fetched_file_is_named_by_its_address(fetch, site):
    url = site.on("/all.zip", zipped({"a.txt": TEXT, "b.dwg": "?"}), headers={"Content-Type": "application/zip"})
    [warning] = (await fetch(url)).warnings
    assert warning.message.startswith(f"{url}: b.dwg cannot be read")


async def test_nul_in_a_page_is_not_kept(fetch, site):
    page = await fetch(site.article("/a", f"{TEXT}\x00 It still &#xD800; does."))
    assert TEXT in page.text
    assert "\x00" not in page.text.encode().decode()


@pytest.mark.parametrize(
    ("body", "status", "headers", "cause"),
    [
        (ARTICLE, 404, {}, "HTTP 404"),
        ("<html><body><h1>404</h1><p>Page not found</p></body></html>", 200, {}, "an error page"),
        ("<html><body><script>start()</script></body></html>", 200, {}, "empty"),
        ("", 200, {}, "empty"),
        (b"\x89PNG\r\n", 200, {"Content-Type": "image/png"}, "not text"),
        (bytes(range(256)) * 20, 200, {}, "binary|empty"),
        (bytes(range(256)) * 20, 200, {"Content-Type": "application/octet-stream"}, "binary"),
        (b"%PDF-1.7 and no more", 200, {}, "cannot be read"),
        (b"not gzip", 200, {"Content-Encoding": "gzip"}, "compression is broken"),
        (None, 200, {}, "disconnected"),
    ],
    ids=lambda value: repr(value)[:20],
)
async def test_what_cannot_be_read_is_refused_with_its_url_and_cause(fetch, site, body, status, headers, cause):
    url = site.on("/a", body, status, headers)
    with pytest.raises(FetchError, match=f"{url} was not read: .*({cause})"):
        await fetch(url)


async def test_a_compressed_page_is_read(fetch, site):
    page = await fetch(site.on("/a", gzip.compress(ARTICLE.encode()), headers={"Content-Encoding": "gzip"}))
    assert PROSE in page.text


async def test_a_page_that_streams_without_end_is_refused_at_the_size_limit(fetch, site):
    with pytest.raises(FetchError, match="larger than 10 MB"):
        await fetch(site.on("/a", itertools.repeat(b"tide " * 50_000)))


async def test_a_page_that_expands_is_refused_before_it_fills_memory(fetch, site):
    url = site.on("/a", gzip.compress(bytes(60 * 2**20), 5), headers={"Content-Encoding": "gzip"})
    tracemalloc.start()
    with pytest.raises(FetchError, match="larger than 10 MB"):
        await fetch(url)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 55 * 2**20


async def test_a_page_that_trickles_without_end_is_given_up_on(catalog_with, site):
    def trickle():
        while not site.closing.wait(0.02):
            yield b"tide "

    with pytest.raises(FetchError, match=r"longer than 0\.3 s"):
        await (await catalog_with(fetch_timeout=0.3)).fetcher().fetch(site.on("/a", trickle()))


async def test_redirects_are_followed_with_cookies_that_no_other_fetch_sees(fetch, site):
    start = site.on("/old", status=302, headers={"Location": "/new", "Set-Cookie": "seen=1"})
    end = site.article("/new", TEXT)
    assert (await fetch(start)).url == end
    await fetch(end)
    assert [visit.headers["Cookie"] for visit in site.visits_to("/new")] == ["seen=1", None]


async def test_a_redirect_loop_ends(fetch, site):
    with pytest.raises(FetchError, match="redirects more than"):
        await fetch(site.on("/a", status=302, headers={"Location": "/a"}))


async def test_a_private_address_is_refused_directly_and_behind_any_redirect(fetch, site, other_site):
    private = other_site.article("/secret", TEXT)
    with pytest.raises(FetchError, match="RESEARCH_ALLOW_HOSTS"):
        await fetch(private)
    with pytest.raises(FetchError, match="RESEARCH_ALLOW_HOSTS"):
        await fetch(site.on("/a", status=302, headers={"Location": private}))
    assert other_site.visits == []


async def test_robots_txt_cannot_redirect_to_a_private_address(fetch, site, other_site):
    site.on("/robots.txt", status=302, headers={"Location": other_site.url + "/robots.txt"})
    with pytest.raises(FetchError, match="RESEARCH_ALLOW_HOSTS"):
        await fetch(site.article("/a", TEXT))
    assert other_site.visits == []


async def test_a_redirect_to_another_scheme_is_refused(fetch, site, tmp_path):
    (tmp_path / "notes.txt").write_text(TEXT)
    with pytest.raises(FetchError, match="only http"):
        await fetch(site.on("/a", status=302, headers={"Location": (tmp_path / "notes.txt").as_uri()}))


async def test_robots_txt_is_read_once_and_obeyed_through_redirects(fetch, site):
    site.on("/robots.txt", "User-agent: *\nDisallow: /\n\nUser-agent: deepresearch\nDisallow: /drafts/*.html$\n")
    forbidden = site.article("/drafts/a.html", TEXT)
    urls = [site.article("/a", TEXT), forbidden, site.on("/b", status=301, headers={"Location": forbidden})]
    allowed, *refused = await asyncio.gather(*map(fetch, urls), return_exceptions=True)
    assert allowed.text == TEXT
    assert all("robots.txt forbids" in error.message for error in refused)
    assert sorted(visit.path for visit in site.visits) == ["/a", "/b", "/robots.txt"]


async def test_a_site_whose_robots_txt_fails_is_left_alone_until_it_recovers(fetch, site):
    site.on("/robots.txt", status=503)
    site.on("/robots.txt", "")
    url = site.article("/a", TEXT)
    with pytest.raises(FetchError, match="HTTP 503"):
        await fetch(url)
    assert (await fetch(url)).text == TEXT


async def test_a_host_is_asked_for_only_so_many_pages_at_once(catalog_with, site):
    open_requests, seen = [], []

    def slowly():
        open_requests.append(1)
        time.sleep(0.05)
        seen.append(len(open_requests))
        open_requests.pop()
        return ARTICLE

    fetcher = (await catalog_with(fetches_per_host=2)).fetcher()
    await asyncio.gather(*(fetcher.fetch(site.on(f"/{number}", slowly)) for number in range(6)))
    assert max(seen) <= 2
