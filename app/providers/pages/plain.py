"""The plain form that a page's text and links take, wherever they came from."""

import re
from collections.abc import Iterable
from string import ascii_letters, digits
from typing import NamedTuple
from urllib.parse import urldefrag, urljoin

from app.domain.sources import MAX_SOURCE_CHARS, Link
from app.providers.filters import is_web
from app.text.length import shorten

_MAX_LINKS = 200
_MAX_LABEL_CHARS = 120
_MAX_URL_CHARS = 2_000

_DATA_URI = re.compile(r"data:[\w/+.;=-]{0,100};base64,[\w+/=%-]*+", re.ASCII)
_ENCODED_RUN = re.compile(
    r"(?<![\w+/-])(?:[\w+/-]{200,}+|(?:[\w+/]{60,}+\r?\n){3,}+(?:[\w+/]*+(?=[=\r\n]|\Z))?)=*+", re.ASCII
)
# A test for what `_ENCODED_RUN` needs at the least, which costs a twentieth of looking for one.
_SHORTEST_ENCODED_LINE = 60
_BASE64_AS_X = bytes.maketrans(f"{ascii_letters}{digits}_+/-".encode(), b"x" * 66)


class Anchor(NamedTuple):
    """A link as the page wrote it."""

    target: str
    label: str


def tidy(text: str) -> str:
    """Without encoded data, and no longer than a source may be."""
    text = _DATA_URI.sub("", text)
    if b"x" * _SHORTEST_ENCODED_LINE in text.encode("ascii", "replace").translate(_BASE64_AS_X):
        text = _ENCODED_RUN.sub("", text)
    return text.strip("\n")[:MAX_SOURCE_CHARS]


def links_from(anchors: Iterable[Anchor], page_url: str) -> list[Link]:
    """The first links that have a label and lead to another web page, each once."""
    links: dict[str, Link] = {}
    here = urldefrag(page_url).url
    for target, label in anchors:
        try:
            url = urldefrag(urljoin(page_url, target)).url
        except ValueError:
            continue
        if label.strip() and is_web(url) and url != here and url not in links and len(url) <= _MAX_URL_CHARS:
            links[url] = Link(url=url, label=shorten(" ".join(label.split()), _MAX_LABEL_CHARS))
        if len(links) == _MAX_LINKS:
            break
    return list(links.values())
