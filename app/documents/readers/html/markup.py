"""An HTML tree in the plain form: headings, paragraphs, list items, definitions, code and table rows."""

import re
from collections.abc import Iterator
from itertools import accumulate, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.documents.content import (
    code,
    heading,
    item,
    joined,
    one_line,
    paragraph,
    subscript,
    superscript,
)
from app.documents.links import link_marks
from app.documents.readers.equations import mathml
from app.documents.readers.numbering import numeral
from app.documents.readers.tables import Cell, placed, table_lines
from app.domain.errors import TooLarge

MAX_NESTING = 5_000

_UNSEEN = ["title", "script", "style", "template", "svg", "canvas", "iframe", "object", "annotation", "rp", "rt"]
HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "nav", "blockquote", "figure"),
    *("figcaption", "details", "summary", "address", "center", "form", "fieldset", "legend", "hr", "caption"),
    *("li", "dd", "dt", "tr", "td", "th"),
}
APART = _BLOCKS | HEADINGS.keys() | {"pre"}
# Every tag but those that HTML closes by itself, which therefore cannot pile up.
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:p|li|d[dt]|t[dhr]|[bh]r|img|input|meta|link|option|col|area|wbr|source|path|use)\b)[a-z]", re.I
)
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z]\w*+)([^<>]{0,500})/>")
# DocBook gives a note's title a heading's tag, though the section goes on below the note.
_NOTE_TITLES = ".admonition-title, :is(.note, .tip, .warning, .caution, .important) > .title, .footnote > .label"
_LINE_BREAK = "\u2028"  # stands for <br>, since a newline in the source is only a space
_DEEPEST_WALK = 120
_WIDEST_SPAN = 100

_SCRIPTS = {"sup": superscript, "sub": subscript}


def parse(html: str) -> LexborHTMLParser:
    # The parser takes time quadratic in the depth, so depth is estimated before it runs.
    if html.count("<") > MAX_NESTING:
        depths = accumulate(-1 if tag[1] else 1 for tag in _NESTING_TAG.finditer(html))
        if max(depths, default=0) > MAX_NESTING:
            raise TooLarge(f"its tags are nested deeper than the limit of {MAX_NESTING:,}")
    # To HTML, XHTML's <script/> or <sup/> would open an element that takes in all that follows.
    return LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", html) if html.startswith("<?xml") else html)


class Flattener:
    def __init__(self, raised: frozenset[int] = frozenset(), lowered: frozenset[int] = frozenset()) -> None:
        """Takes the `mem_id` of each element that a style raises or lowers."""
        self._scripts = dict.fromkeys(raised, superscript) | dict.fromkeys(lowered, subscript)
        self._note_titles: set[int] = set()

    def text(self, root: LexborNode) -> str:
        root.strip_tags(_UNSEEN, recursive=True)
        self._note_titles = {title.mem_id for title in root.css(_NOTE_TITLES)}
        return joined(self._blocks(root, 0))

    def _blocks(self, parent: LexborNode, depth: int) -> list[str]:
        return self._blocks_of(parent.iter(include_text=True), depth)

    def _blocks_of(self, nodes: Iterator[LexborNode], depth: int) -> list[str]:
        blocks: list[str] = []
        words: list[str] = []
        lead = ""
        for node in nodes:
            if node.mem_id in self._note_titles:
                lead = re.sub(r"(?<=\w)$", ":", one_line(node.text()))
            elif isinstance(read := self._read(node, depth + 1), str):
                words.append(read)
            else:
                blocks += [*_paragraphs(words), *read]
                words = []
        blocks += _paragraphs(words)
        return _led_by(lead, blocks) if lead else blocks

    def _read(self, node: LexborNode, depth: int) -> str | list[str]:
        """Words that run on in a paragraph, or blocks."""
        tag = node.tag or ""
        if tag == "-text" or depth > _DEEPEST_WALK:
            return self._words(node, depth)
        if tag in HEADINGS:
            level = 1 if _has_class(node.parent, "refnamediv") else HEADINGS[tag]  # DocBook's name of a manual page
            return [heading(level, text)] if (text := self._words(node, depth).strip()) else []
        if tag == "pre":
            return code(_preformatted(node))
        if lay_out := {"ul": self._list, "ol": self._list, "dl": self._definitions, "table": self._table}.get(tag):
            return lay_out(node, depth)
        return self._blocks(node, depth) if tag in _BLOCKS or _holds_blocks(node) else self._words(node, depth)

    def _words(self, node: LexborNode, depth: int) -> str:
        tag = node.tag or ""
        if tag == "-text":
            return node.text_content or ""
        if depth > _DEEPEST_WALK:
            return node.text(separator=" ")
        if tag in ("br", "input", "select"):
            return _LINE_BREAK if tag == "br" else f" {_answer(node)} "
        parts = [self._words(child, depth + 1) for child in node.iter(include_text=True)]
        if tag == "a" and any(map(str.strip, parts)):
            opening, closing = link_marks(node.attributes.get("href") or "")
            parts = [opening, *parts, closing]
        if script := _SCRIPTS.get(tag) or self._scripts.get(node.mem_id):
            is_second_mark = node.prev is not None and node.prev.tag == "sup" and node.css_first("a") is not None
            return " " * is_second_mark + script("".join(parts))  # or note 1 on 10⁶ would make it 10⁶¹
        if tag.startswith("m"):
            return mathml(tag, parts)
        return f" {''.join(parts)} " if tag in APART else "".join(parts)

    def _list(self, node: LexborNode, depth: int) -> list[str]:
        step = -1 if "reversed" in node.attributes else 1
        number = _number(node, "start", 1 if step > 0 else sum(child.tag == "li" for child in node.iter()))
        blocks: list[str] = []
        for child in node.iter(include_text=True):
            if child.tag == "li":
                number = _number(child, "value", number)
                marker = f"{numeral(number, node.attributes.get('type') or '1')}." if node.tag == "ol" else "-"
                blocks += item(marker, self._blocks(child, depth + 1))
                number += step
            else:  # editors put a nested list beside its item
                blocks += item("", ["-", *self._blocks_of(iter([child]), depth)])[1:]
        return [*blocks, ""] if blocks else []

    def _definitions(self, node: LexborNode, depth: int) -> list[str]:
        blocks: list[str] = []
        above = ""
        for child in node.iter(include_text=True):
            if child.tag == "dt":
                blocks += [*([] if above == "dt" else [""]), paragraph(self._words(child, depth))]
            elif child.tag == "div":
                blocks += self._definitions(child, depth + 1) if depth < _DEEPEST_WALK else [paragraph(child.text())]
            else:
                blocks += self._blocks_of(iter([child]), depth)
            above = child.tag or "" if child.is_element_node else above
        return [*blocks, ""]

    def _table(self, node: LexborNode, depth: int) -> list[str]:
        groups = sorted(node.iter(), key=lambda group: {"thead": 0, "tfoot": 2}.get(group.tag or "", 1))
        rows = [row for group in groups for row in group.iter() if row.tag == "tr"]
        cells = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]
        captions = [paragraph(self._words(child, depth)) for child in groups if child.tag == "caption"]
        if _only_lays_out(node, cells):
            return [*captions, *(block for row in rows for block in (*self._blocks(row, depth + 1), ""))]
        grid = placed([[self._cell(cell, depth + 3) for cell in row] for row in cells])
        return [*captions, *table_lines(grid, len(list(takewhile(_is_header, cells))))]

    def _cell(self, cell: LexborNode, depth: int) -> Cell:
        text = one_line(self._words(cell, depth))
        if not text and (picture := cell.css_first("img[alt]")):  # a tick or a cross
            text = picture.attributes["alt"] or ""
        rows, columns = _number(cell, "rowspan", 1), _number(cell, "colspan", 1)
        return Cell(text, rows if rows > 0 else 2**16, min(max(columns, 1), _WIDEST_SPAN))


def _paragraphs(words: list[str]) -> list[str]:
    return [line for piece in "".join(words).split(_LINE_BREAK) if (line := paragraph(piece))] if words else []


def _led_by(lead: str, blocks: list[str]) -> list[str]:
    if blocks and blocks[0][:1] not in ("", "#", "`", "|", "-"):
        return [f"{lead} {blocks[0]}", *blocks[1:]]
    return [paragraph(lead), *blocks]


def _holds_blocks(node: LexborNode) -> bool:
    """A link or a site's own tag may be wrapped round whole paragraphs."""
    return any(inner.tag in APART for inner in node.traverse())


def _preformatted(node: LexborNode) -> str:
    for line_end in node.css("br, div"):
        if line_end.tag == "br" or not line_end.text().endswith("\n"):
            line_end.insert_after("\n")
    for power in node.css("sup"):
        power.replace_with(superscript(power.text()))
    return node.text()


def _answer(field: LexborNode) -> str:
    """What a form's field shows."""
    if field.tag == "select":
        return ", ".join(option.text() for option in field.css("option[selected]"))
    kind = (field.attributes.get("type") or "text").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in field.attributes else "☐"
    return field.attributes.get("value") or "" if kind in ("text", "number", "date", "email", "tel") else ""


def _only_lays_out(node: LexborNode, cells: list[list[LexborNode]]) -> bool:
    if len(cells) < 2 or max(map(len, cells)) < 2 or node.attributes.get("role") == "presentation":
        return True
    has_headers = any(cell.tag == "th" for cell in (*cells[0], *cells[1]))
    return not has_headers and any(cell.css_first("table, h1, h2, h3, pre") for row in cells for cell in row)


def _is_header(row: list[LexborNode]) -> bool:
    group = row[0].parent.parent if row and row[0].parent else None
    return (group is not None and group.tag == "thead") or all(
        cell.tag == "th" or not cell.text().strip() for cell in row
    )


def _has_class(node: LexborNode | None, name: str) -> bool:
    return node is not None and name in (node.attributes.get("class") or "").split()


def _number(node: LexborNode, attribute: str, default: int) -> int:
    found = re.match(r"\s*-?\d{1,9}", node.attributes.get(attribute) or "")
    return int(found[0]) if found else default
