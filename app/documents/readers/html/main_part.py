"""Which part of a page is its content, and which is what the site puts around it.

In doubt a part stays: ranking passes over a stray menu, but nothing brings back a lost paragraph.
"""

import re

from selectolax.lexbor import LexborNode

_FURNITURE = (
    "nav, footer, button, dialog, noscript, [role=navigation], [role=banner], [role=contentinfo], [role=search], "
    "[role=complementary], [role=dialog], a.headerlink, a.id_link, a.anchor, a.viewcode-link, .mw-editsection, "
    ".screen-reader-text, .sr-only, .visually-hidden, .linenos, .lineno, .katex-html"
)
_FURNITURE_NAME = re.compile(
    r"\b(?:nav(?:bar|header|footer|igation|box)?|footer|breadcrumbs?|cookie ?(?:banner|notice|consent|bar|law)"
    r"|sharedaddy|comments? ?(?:area|list|form|respond)|widget area|related ?(?:posts?|articles?)"
    r"|newsletter (?:form|box|signup|teaser)|author ?(?:box|bio)|share ?(?:bar|buttons?)"
    r"|social (?:share|links|icons))\b"
)
# A restaurant has a menu and a book has sidebars, so these go only when they are mostly links.
_LINK_BOX_NAME = re.compile(
    r"\b(?:aside|menu|side ?bar|toc|toctree|related|share|sharing|social|widget|tags|pagination|header|teasers?)\b"
)
# Beside a site's article, these are the site's.
_MARGIN_NAME = re.compile(r"\b(?:comments?|widget|related|cookies?|consent|newsletter|modal|popup)\b")
_SIDE_NAME = re.compile(r"\b(?:aside|side ?bar)\b")  # among paragraphs and headings, such a box is the author's
_FORM_FIELDS = "textarea, input[type=email], input[type=password], input[type=search]"
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-_]")
_TEXT_TAGS = {"p", "a", "table", "dl", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_MOST = 0.6  # an element with this share of the text is the content, whatever it is called
_LINKS_OF_A_SITE = 20
_DEEPEST_ARTICLE = 30


def main_part(body: LexborNode, hidden: list[LexborNode]) -> LexborNode:
    body.strip_tags(["script", "style", "template", "svg"], recursive=False)
    is_site = len(body.css("a[href]")) >= _LINKS_OF_A_SITE
    marked = body.css("main, [role=main]")
    root = max(marked, key=_length) if any(map(_length, marked)) else body
    whole = _length(root)
    boxes = [box for box in root.css("div, ul, ol, aside, header, section") if _is_furniture(box)]
    for node in [node for node in (*hidden, *root.css(_FURNITURE), *boxes) if _length(node) < whole * _MOST]:
        node.decompose(recursive=False)
    if is_site:
        _clear_margins(root)
    return root


def _clear_margins(node: LexborNode) -> None:
    """Goes down to the element that holds most of the prose, and drops the site's boxes on the way."""
    for _ in range(_DEEPEST_ARTICLE):
        children = list(node.iter())
        inner = max(children, key=_prose, default=None)
        if inner is None or inner.tag in (*_TEXT_TAGS, "ul", "ol") or _prose(inner) < _prose(node) / 2:
            return
        is_in_text = any(child.tag in _TEXT_TAGS - {"a"} for child in children)
        for box in children:
            # One that is named as the inner one is, is another part of the same article.
            if _names(box) != _names(inner) and _is_margin(box, is_in_text):
                box.decompose(recursive=False)
        node = inner


def _is_margin(box: LexborNode, is_in_text: bool) -> bool:
    if box.tag in _TEXT_TAGS or box.css_first("h1") or "footnote" in _names(box):
        return False
    if _MARGIN_NAME.search(_names(box)) or box.css_first(_FORM_FIELDS):
        return True
    return not is_in_text and (bool(_SIDE_NAME.search(_names(box))) or _linked(box) > _length(box) / 5)


def _is_furniture(box: LexborNode) -> bool:
    names = _names(box)
    if _FURNITURE_NAME.search(names):
        return box.css_first("h1") is None
    return bool(_LINK_BOX_NAME.search(names)) and "footnote" not in names and _linked(box) > _length(box) / 2


def _names(box: LexborNode) -> str:
    kind, name = box.attributes.get("class") or "", box.attributes.get("id") or ""
    # A manual names a section after its heading, which may well be "Navigation".
    is_section = box.tag == "section" or kind.startswith(("sect", "refsect", "table"))
    return _WORD_BREAK.sub(" ", f"{box.tag} {kind} {'' if is_section else name}").lower()


def _prose(node: LexborNode) -> int:
    return _length(node) - _linked(node)


def _linked(node: LexborNode) -> int:
    return sum(map(_length, node.css("a[href]")))


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))
