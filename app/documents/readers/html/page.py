"""Web pages and manuals, saved or fetched, as a browser shows them."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import date

from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.documents.content import Content, iso_date, left_out, one_line
from app.documents.readers.decoding import decode_markup
from app.documents.readers.html.markup import Flattener, parse
from app.documents.readers.runs import in_font

_DATE_NAME = re.compile(r"publi(?:sh|cation)|pub[-_]?date|issued|^(?:(?:dc|dcterms|sailthru|citation)[._])?date$", re.I)
# The likeliest first. A manual's or a report's own <time> may be any day that it speaks of.
_DATED = ("[itemprop=datePublished]", "time[pubdate], .published, .entry-date", "article time, header time")
_DATE_IN_JSON = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')
_EFFECTS = re.compile(
    r"(?P<hidden>display\s*:\s*none|visibility\s*:\s*hidden)|(?P<struck>line-through)"
    r"|(?P<raised>vertical-align\s*:\s*super|position\s*:\s*relative\s*;\s*top\s*:\s*-0?\.[3-6]\d*em)"
    r"|(?P<lowered>vertical-align\s*:\s*sub|position\s*:\s*relative\s*;\s*top\s*:\s*0?\.[3-6]\d*em)"
    r"""|(?P<symbol>font-family\s*:\s*["']?symbol["']?\s*(?:[,;}]|$))""",
    re.IGNORECASE,
)
_MARKED = {
    "hidden": "[hidden]:not([hidden=until-found])",
    "struck": "del, s, strike",
    "symbol": 'font[face="symbol" i], font[face^="symbol," i]',
}
_CSS_TOKEN = re.compile(r"/\*.*?(?:\*/|\Z)|[{}]", re.DOTALL)
_PLAIN_SELECTOR = re.compile(r"(?:[a-z][a-z0-9]*)?\.[a-zA-Z_][\w-]*", re.ASCII)
_MOST_SELECTORS = 200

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
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-_]")
_MOST = 0.6  # an element with this share of the text is the content, whatever it is called


def read(data: bytes) -> Content:
    webpage = Webpage(parse(decode_markup(data)))
    return webpage.read(webpage.main_part())


class Webpage:
    """Less what is hidden, and the controls and menus that are marked as such."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._title, self._published_at, self._styled = _title(tree), _published_at(tree), _styled(tree)
        self.body = tree.body or tree.create_node("body")
        self.body.strip_tags(["script", "style", "template", "svg"], recursive=False)
        _remove([*self._styled["hidden"], *self.body.css(_FURNITURE)], self.body)

    def main_part(self) -> LexborNode:
        """In doubt a part stays: ranking passes over a stray menu, but nothing brings back a lost paragraph."""
        marked = self.body.css("main, [role=main]")
        root = max(marked, key=_length) if any(map(_length, marked)) else self.body
        _remove([box for box in root.css("div, ul, ol, aside, header, section") if _is_furniture(box)], root)
        return root

    def read(self, part: LexborNode) -> Content:
        return replace(_shown(part, self._styled), title=self._title, published_at=self._published_at)


def read_fragment(html: str, css: str = "") -> Content:
    """HTML that no site has put menus round: a chapter, a message, or rendered Markdown."""
    tree = parse(html)
    styled = _styled(tree, css)
    for node in styled["hidden"]:
        node.decompose(recursive=False)
    return _shown(tree.body, styled) if tree.body else Content("", "")


def _shown(root: LexborNode, styled: dict[str, list[LexborNode]]) -> Content:
    ids = {effect: frozenset(node.mem_id for node in nodes) for effect, nodes in styled.items()}
    for node in [node for node in root.traverse() if node.mem_id in ids["symbol"]] if ids["symbol"] else ():
        for letters in [child for child in node.iter(include_text=True) if child.is_text_node]:
            letters.replace_with(in_font(letters.text().replace("\xa0", " "), "Symbol"))
    struck = [node for node in root.traverse() if node.mem_id in ids["struck"]] if ids["struck"] else []
    warnings = [left_out("struck-out text was left out")] if any(node.text().strip() for node in struck) else []
    for node in struck:
        _empty(node)
    return Content("", Flattener(ids["raised"], ids["lowered"]).text(root), warnings=warnings)


def _empty(node: LexborNode) -> None:
    """The element stays, since a cell or an item holds a place for those after it."""
    for child in list(node.iter(include_text=True)):
        child.decompose(recursive=False)


def _styled(tree: LexborHTMLParser, css: str = "") -> dict[str, list[LexborNode]]:
    """The elements that are hidden, struck out, raised, lowered or in Symbol: by their tag, style or class."""
    found = {effect: tree.css(selector) for effect, selector in _MARKED.items()}
    found.update(raised=[], lowered=[])
    for node in tree.css("[style]"):
        for effect in _EFFECTS.finditer(node.attributes["style"] or ""):
            found[effect.lastgroup or ""].append(node)
    for name, selectors in _classes(css + "".join(sheet.text() for sheet in tree.css("style"))).items():
        found[name] += tree.css(", ".join(list(dict.fromkeys(selectors))[:_MOST_SELECTORS]))
    # A formula is hidden where a picture of it is shown.
    found["hidden"] = [node for node in found["hidden"] if not node.css_first("math")]
    return found


def _classes(css: str) -> dict[str, list[str]]:
    """Only rules that always hold: none inside `@media`, and none that depends on a state or a place."""
    selectors: dict[str, list[str]] = defaultdict(list)
    depth, start, rule = 0, 0, ""
    for token in _CSS_TOKEN.finditer(css) if _EFFECTS.search(css) else ():
        before, start = css[start : token.start()], token.end()
        if token[0] == "{":
            depth, rule = depth + 1, "" if depth else before
        elif token[0] == "}":
            for effect in _EFFECTS.finditer(before) if depth == 1 else ():
                selectors[effect.lastgroup or ""] += filter(_PLAIN_SELECTOR.fullmatch, map(str.strip, rule.split(",")))
            depth = max(depth - 1, 0)
    return {effect: each for effect, each in selectors.items() if each}


def _title(tree: LexborHTMLParser) -> str:
    """Without the site's name, where the page also gives it so."""
    whole, short = tree.css_first("head > title, body > title"), tree.css_first('meta[property="og:title"]')
    title = one_line(whole.text()) if whole else ""
    bare = one_line(short.attributes.get("content") or "") if short else ""
    return bare if not title or (bare and title.startswith(bare)) else title


def _published_at(tree: LexborHTMLParser) -> date | None:
    metas = (meta.attributes for meta in tree.css("meta"))
    declared = [
        each.get("content") for each in metas if _DATE_NAME.search(each.get("property") or each.get("name") or "")
    ]
    for script in tree.css('script[type="application/ld+json"]'):
        declared += _DATE_IN_JSON.findall(script.text())
    for marked in (node.attributes for selector in _DATED for node in tree.css(selector)[:1]):
        declared += [marked.get("content"), marked.get("datetime"), marked.get("title")]
    return next(filter(None, (iso_date(each or "") for each in declared)), None)


def _remove(nodes: list[LexborNode], root: LexborNode) -> None:
    most = _length(root) * _MOST
    for node in [node for node in nodes if _length(node) < most]:
        node.decompose(recursive=False)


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


def _linked(node: LexborNode) -> int:
    return sum(map(_length, node.css("a[href]")))


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))
