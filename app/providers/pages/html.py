"""A web page. Trafilatura chooses its content and its date, and the chosen part is read as a saved page is.

Trafilatura's own text would run 10⁶ into 106, keep what is struck out, and lose cells and indentation.
"""

import warnings
from collections.abc import Container, Iterator

from selectolax.lexbor import LexborNode
from w3lib.encoding import html_to_unicode

from app.documents.content import iso_date, joined, paragraph
from app.documents.readers.decoding import normalized
from app.documents.readers.html.markup import APART, HEADINGS, parse
from app.documents.readers.html.page import Webpage
from app.domain.sources import Page
from app.providers.pages.plain import Anchor, links_from, tidy

with warnings.catch_warnings(action="ignore"):  # about its own downloader, which is not used
    from trafilatura import bare_extraction, load_html
    from trafilatura.settings import Document, set_date_params

_MOST_ELEMENTS = 30_000  # extraction takes more than linear time in the size of the tree
_TELLING_CHARS = 25  # fewer may be a menu's words that the content also has
_PROSE = {"p", "ul", "ol", "dl", "blockquote"}
_INDIVISIBLE = {
    "ul",
    "ol",
    "dl",
    "pre",
    "table",
    "thead",
    "tbody",
    "tr",
}  # an item or a cell holds a place for the next
_BLOCKS = APART | _INDIVISIBLE
_DATA = "pre, math, dl, table:has(th, td + td + td)"  # which Trafilatura drops where it has few words or many links


def read_html(url: str, content_type: str, body: bytes) -> Page:
    html = normalized(html_to_unicode(content_type, body, url=url)[1])
    webpage = Webpage(parse(html))
    extract, is_whole = _extract(url, html)
    lines = ["".join(block.itertext()) for block in extract.body]
    is_found = is_whole and _narrow(webpage.body, _unspaced("".join(lines)))
    content = webpage.read(webpage.body if is_found else webpage.main_part())
    text = content.text
    if not is_found and len(text) < len("".join(lines)) / 2:  # a script would draw the article, from data in the page
        text = joined(map(paragraph, lines))
    anchors = (Anchor(link.attributes["href"] or "", link.text()) for link in webpage.body.css("a[href]"))
    return Page(
        url=url,
        title=content.title or url,
        text=tidy(text),
        provider="web",
        published_at=iso_date(extract.date or ""),
        links=links_from(anchors, url),
    )


def _extract(url: str, html: str) -> tuple[Document, bool]:
    tree = load_html(html)
    if tree is None:
        return Document(), False
    beyond = tree.xpath(f"(//*)[position() > {_MOST_ELEMENTS}]")
    for element in beyond:
        element.getparent().remove(element)
    # The extensive search takes any year in the text, such as a copyright's, for the page's date.
    dates = set_date_params(extensive=False)
    found = bare_extraction(tree, url=url, include_comments=False, with_metadata=True, date_extraction_params=dates)
    return (found if isinstance(found, Document) else Document()), not beyond


def _narrow(body: LexborNode, chosen: str) -> bool:
    """Removes what has no part in the chosen text, unless none of that text is there."""
    found = [block for block, pieces in _paragraphs(body) if _is_among(pieces, chosen)]
    holders = {body.mem_id: body}
    for node in found:
        while node.mem_id not in holders:
            holders[node.mem_id], node = node, node.parent or body
    with_text = {block.mem_id for block in found} | {block.parent.mem_id for block in found if block.parent}
    for holder in holders.values() if found else ():
        if holder.tag not in _INDIVISIBLE:
            _clear(holder, holders.keys(), chosen, is_in_text=holder.mem_id in with_text)
    return bool(found)


def _is_among(pieces: list[str], chosen: str) -> bool:
    return any(len(piece) >= _TELLING_CHARS and piece in chosen for piece in {"".join(pieces), *pieces})


def _clear(holder: LexborNode, holders: Container[int], chosen: str, *, is_in_text: bool) -> None:
    """From the last child to the first, since a heading stays if what it heads does."""
    is_next_kept = False
    for child in reversed(list(holder.iter(include_text=True))):
        if text := _unspaced(child.text()):
            is_next_kept = (
                child.mem_id in holders
                or text in chosen
                or (is_in_text and (child.tag in _PROSE or child.tag not in _BLOCKS) and not _is_links(child, text))
                or (is_next_kept and text == _text_in(child, ", ".join(HEADINGS)))
                or len(_text_in(child, _DATA)) > len(text) / 2
            )
            if not is_next_kept:
                child.decompose(recursive=False)


def _is_links(node: LexborNode, text: str) -> bool:
    return node.tag in _BLOCKS and len(_text_in(node, "a[href]")) > len(text) / 2


def _text_in(node: LexborNode, selector: str) -> str:
    return _unspaced("".join(each.text() for each in node.css(selector))) if node.is_element_node else ""


def _paragraphs(body: LexborNode) -> Iterator[tuple[LexborNode, list[str]]]:
    """Each block, with the pieces of text that are in it and in no block within it."""
    waiting = [body]
    while waiting:
        block, pieces = waiting.pop(), []
        inline = list(block.iter(include_text=True))[::-1]
        while inline:
            node = inline.pop()
            if node.tag in _BLOCKS:
                waiting.append(node)
            elif node.is_text_node:
                pieces.append(_unspaced(node.text_content or ""))
            else:
                inline += list(node.iter(include_text=True))[::-1]
        yield block, pieces


def _unspaced(text: str) -> str:
    return "".join(text.split())
