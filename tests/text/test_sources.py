import random
from datetime import date

import pytest

from app.domain.sources import Page
from app.text.appraisal import quality, source_type
from app.text.copies import Sketch, are_copies
from app.text.urls import canonical_url, site_of, source_id, within


def page(url, text="word " * 200, **fields):
    return Page(url=url, title="", text=text, provider="web", **fields)


def prose(seed, words, letters="abcdefgh", gap=" "):
    chance = random.Random(seed)
    return gap.join("".join(chance.choices(letters, k=5)) for _ in range(words))


@pytest.mark.parametrize(
    "url",
    [
        "http://www.Example.org:80/café/?b=2&a=1#top",
        "https://m.example.org/caf%C3%A9?a=1&utm_source=x&b=2&fbclid=y",
        "https://example.org/café/index.html?a=1&b=2",
    ],
)
def test_one_page_under_many_addresses_is_one_source(url):
    assert source_id(url) == source_id("https://example.org/café?a=1&b=2")


def test_different_pages_stay_apart():
    paths = ["/a", "/A", "/a?id=1", "/a?id=2", "/a?ref=main", "/#/a", ":8080/a"]
    assert len({canonical_url(f"https://example.org{path}") for path in paths}) == len(paths)
    assert canonical_url("http://[broken") == "http://[broken"


def test_a_site_is_what_one_owner_registers():
    assert site_of("https://news.example.co.uk/a") == "example.co.uk"
    assert site_of("https://one.github.io/") != site_of("https://two.github.io/")
    assert site_of("docs:///notes.md") == "docs:///notes.md"


def test_a_domain_covers_its_subdomains_and_not_its_lookalikes():
    assert within("https://a.b.example.org/x", ["Example.org"])
    assert not any(within(f"https://{host}/", ["example.org"]) for host in ("notexample.org", "example.org.test"))


@pytest.mark.parametrize("style", [{}, {"letters": "天地人山水火木金", "gap": "，"}])
def test_a_mirror_with_its_own_menu_is_a_copy_and_a_page_that_quotes_is_not(style):
    article = prose(1, 2_000, **style)
    assert are_copies(Sketch(article), Sketch(f"{prose(2, 100, **style)} {article} {prose(3, 100, **style)}"))
    assert not are_copies(Sketch(article), Sketch(article[:3_000] + prose(4, 1_500, **style)))
    assert not are_copies(Sketch(""), Sketch(""))


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://pt.wikipedia.org/wiki/Café", "wikipedia"),
        ("https://pubmed.ncbi.nlm.nih.gov/1", "academic_paper"),
        ("https://www.ibge.gov.br/a", "official_doc"),
        ("https://example.org/docs/locks", "official_doc"),
        ("https://www.reuters.com/a", "news_article"),
        ("https://blog.example.org/a", "blog_post"),
        ("https://stackoverflow.com/q/1", "forum"),
        ("https://gov.example.org/a", "other"),
    ],
)
def test_a_source_gets_its_type_from_its_address(url, kind):
    assert source_type(page(url)) == kind


def test_quality_prefers_primary_full_and_recent_sources():
    pages = [
        page("https://example.gov/", published_at=date(2024, 6, 1)),
        page("https://example.gov/", published_at=date(2004, 6, 1)),
        page("https://reddit.com/"),
        page("https://reddit.com/", text="A snippet."),
    ]
    assert [quality(each, date(2025, 1, 1)) for each in pages] == [0.9, 0.8, 0.3, 0.2]


def test_two_pages_under_one_long_menu_are_not_copies():
    menu = "\n".join(f"Products and services, part {number}" for number in range(400))
    ferry, mill = (
        "\n".join(f"In year {year} the {thing} " + f"{work} {year * 7} times, " * 6 for year in range(20))
        for thing, work in (("ferry", "crossed the sound"), ("mill", "ground the harvest"))
    )
    assert not are_copies(Sketch(f"{menu}\n{ferry}"), Sketch(f"{menu}\n{mill}"))


def test_two_texts_that_only_begin_alike_are_not_copies():
    terms = prose(1, 1_200)
    assert not are_copies(Sketch(f"{terms} {prose(2, 1_200)}"), Sketch(f"{terms} {prose(3, 1_200)}"))
