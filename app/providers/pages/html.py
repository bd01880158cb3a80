"""A web page, read as a saved one is, with its links."""

import re

from w3lib.encoding import html_to_unicode

from app.documents.content import iso_date
from app.documents.readers.decoding import normalized
from app.documents.readers.html.markup import parse
from app.documents.readers.html.page import read_tree
from app.domain.sources import Page
from app.providers.pages.plain import Anchor, links_from, tidy

_DATE_IN_PATH = re.compile(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)\b")


def read_html(url: str, content_type: str, body: bytes) -> Page:
    tree = parse(normalized(html_to_unicode(content_type, body, url=url)[1]))
    content, main = read_tree(tree)
    anchors = (Anchor(link.attributes["href"] or "", link.text()) for link in main.css("a[href]"))
    in_path = _DATE_IN_PATH.search(url)
    return Page(
        url=url,
        title=content.title or url,
        text=tidy(content.text),
        provider="web",
        published_at=content.published_at or iso_date(in_path[1] if in_path else ""),
        links=links_from(anchors, url),
    )
