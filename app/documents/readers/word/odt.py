"""OpenDocument text, which its spreadsheets' cells are written in too."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from app.documents.content import Content
from app.documents.files import ENCRYPTED
from app.documents.readers.equations import mathml
from app.documents.readers.numbering import LEVELS, Counts, Level
from app.documents.readers.office import Package, beside
from app.documents.readers.runs import Look, TextRun, link_runs
from app.documents.readers.word.manuscript import (
    COLUMN,
    LARGE_PICTURE,
    UNREAD_OBJECT,
    UNREAD_PICTURE,
    Manuscript,
    ManuscriptBlock,
    Note,
    Paragraph,
    Table,
    TableCell,
    comment,
)
from app.domain.errors import UnreadableFile

_UNSEEN = {"tracked-changes", "table-of-content", "forms", "notes", "title", "desc", "number", "ruby-text"}
_UNSEEN |= {"binary-data", "hidden-text", "hidden-paragraph", "creator", "date-string"}
_SIGNS = {"tab": "\t", "line-break": "\n"}
_SPACES = re.compile(r"[ \t\r\n]+")
_LONGEST_DESCENT = 20
_MOST_REPEATS = 1_000

Piece = TextRun | Note | ManuscriptBlock


def read(data: bytes) -> Content:
    document = OpenDocument(data)
    body = document.blocks(document.body)
    return document.manuscript.content(body, document.title)


class OpenDocument:
    def __init__(self, data: bytes) -> None:
        self._package = Package(data)
        if self._package.xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
            raise UnreadableFile(ENCRYPTED)
        content, shared = self._package.xml("content.xml"), self._package.xml("styles.xml")
        self.body = content.findall("body")[0]
        self.title = self._package.xml("meta.xml").findtext("meta/title") or ""
        self.manuscript = Manuscript()
        self._counts: defaultdict[object, Counts] = defaultdict(Counts)
        self._latest: dict[str, Counts] = {}  # by the style of the list
        self._controls = {each.get("id"): each for each in content.iter("checkbox")}
        self._outline = _levels(shared.find("styles/outline-style"))
        self._use_styles(shared)
        for margin in shared.iterfind("master-styles/master-page/*"):
            if margin.tag.startswith(("header", "footer")) and margin.get("display") != "false":
                self.manuscript.add_margin(margin.tag[:6].capitalize(), self.blocks(margin))
        self._use_styles(shared, content)

    def setting(self, element: Element, name: str) -> str:
        """One property of the element's style."""
        return self._settings(element.get("style-name", "")).get(name, "")

    def blocks(self, parent: Element) -> list[ManuscriptBlock]:
        blocks: list[ManuscriptBlock] = []
        for element in parent:
            if element.tag in ("p", "h"):
                blocks += self._paragraph(element)
            elif element.tag == "list":
                blocks += self._list(element)
            elif element.tag == "table":
                blocks.append(self._table(element))
            elif element.tag in ("object", "object-ole"):
                blocks.append(Paragraph(self._object(element)))
            elif element.tag == "section" and element.get("display") == "none":
                self.manuscript.omissions.add("hidden text was left out")
            elif element.tag not in _UNSEEN and element.tag != "annotation":
                blocks += self.blocks(element)
        return blocks

    def _use_styles(self, *parts: Element) -> None:
        """Each part names its own automatic styles, with the same names."""
        self._styles = {style.get("name", ""): style for part in parts for style in part.iter("style")}
        self._lists = {style.get("name"): _levels(style) for part in parts for style in part.iter("list-style")}
        self._settings = cache(self._inherited)

    def _inherited(self, name: str) -> dict[str, str]:
        settings: dict[str, str] = {}
        for _ in range(_LONGEST_DESCENT):
            if (style := self._styles.get(name)) is not None:
                own = {key: value for each in style for key, value in each.items()} | style.attrib
                is_named = "display-name" in own or not re.fullmatch(r"P\d+", name)
                settings = own | ({"label": own.get("display-name", name)} if is_named else {}) | settings
                name = style.get("parent-style-name", "")
        return settings

    def _paragraph(self, element: Element) -> list[ManuscriptBlock]:
        pieces = list(self._pieces(element, self._look(element, Look())))
        inline = (piece for piece in pieces if isinstance(piece, TextRun | Note))
        paragraph = self.manuscript.paragraph(inline, self.setting(element, "label"))
        if element.tag == "h":
            paragraph.level = min(max(int(element.get("outline-level", 1)), 1), LEVELS)
            if element.get("is-list-header") != "true" and not self.setting(element, "list-style-name"):
                paragraph.marker = self._counts[None].next_marker(self._outline, paragraph.level - 1)
        return [paragraph, *(piece for piece in pieces if not isinstance(piece, TextRun | Note))]

    def _pieces(self, parent: Element, look: Look) -> Iterator[Piece]:
        yield TextRun(_SPACES.sub(" ", parent.text or ""), look)
        for element in parent:
            if (sign := self._sign(element)) is not None:
                yield TextRun(sign, look)
            elif element.tag == "note":
                mark = element.findtext("note-citation") or "*"
                yield from [] if look.is_hidden or look.is_struck else [Note(self.blocks(element), mark)]
            elif element.tag == "annotation":
                yield comment(element.findtext("creator") or "", self.blocks(element))
            elif element.tag == "image" and _cm(parent, "width") * _cm(parent, "height") > LARGE_PICTURE:
                self.manuscript.omissions.add(UNREAD_PICTURE)
            elif element.tag == "a":
                opening, closing = link_runs(element.get("href", ""))
                yield from (opening, *self._pieces(element, self._look(element, look)), closing)
            elif element.tag in ("text-box", "custom-shape"):
                yield from self.blocks(element)
            elif element.tag not in _UNSEEN:
                yield from self._pieces(element, self._look(element, look))
            yield TextRun(_SPACES.sub(" ", element.tail or ""), look)

    def _sign(self, element: Element) -> str | None:
        if element.tag == "s":
            return " " * min(int(element.get("c", 1)), _MOST_REPEATS)
        if element.tag in ("object", "object-ole"):
            return self._object(element)
        if element.tag == "control" and (box := self._controls.get(element.get("control"))) is not None:
            return f"{'☒' if box.get('current-state') == 'checked' else '☐'} {box.get('label', '')}"
        if element.tag == "fieldmark" and element.get("type", "").endswith("FORMCHECKBOX"):
            return "☒" if element.find("param[@name='Checkbox_Checked'][@value='true']") is not None else "☐"
        return _SIGNS.get(element.tag)

    def _object(self, element: Element) -> str:
        embedded = self._package.xml(beside("", f"{element.get('href')}/content.xml"))
        if embedded.tag != "math":
            self.manuscript.omissions.add(UNREAD_OBJECT)
            return ""
        return _formula(embedded)

    def _look(self, element: Element, outer: Look) -> Look:
        settings = self._settings(element.get("style-name", ""))
        position = settings.get("text-position", "").partition(" ")[0]
        rise = 0 if position == "0%" else -1 if position.startswith(("sub", "-")) else 1
        return Look(
            rise if position else outer.rise,
            settings.get("text-line-through-style", "solid" if outer.is_struck else "none") != "none",
            outer.is_hidden or settings.get("display") == "none",
            settings.get("font-name", outer.font).rstrip("1"),
        )

    def _list(self, element: Element) -> list[ManuscriptBlock]:
        style = element.get("style-name", "")
        counts = self._latest.get(style) if element.get("continue-numbering") == "true" else None
        counts = self._counts.get(element.get("continue-list", "")) or counts or Counts()
        self._latest[style] = self._counts[element.get("id", element)] = counts
        return self._items(element, self._lists.get(style) or _levels(None), counts, 0)

    def _items(self, element: Element, levels: list[Level], counts: Counts, depth: int) -> list[ManuscriptBlock]:
        blocks: list[ManuscriptBlock] = []
        for entry in element:
            if start := entry.get("start-value"):
                levels = [*levels[:depth], levels[depth]._replace(start=int(start)), *levels[depth + 1 :]]
                counts.restart(depth)
            for place, child in enumerate(entry):
                if child.tag == "list":
                    blocks += self._items(child, levels, counts, min(depth + 1, LEVELS - 1))
                    continue
                read = self._paragraph(child) if child.tag in ("p", "h") else []
                if not place and entry.tag == "list-item" and read and isinstance(read[0], Paragraph):
                    read[0].marker, read[0].depth = counts.next_marker(levels, depth), depth
                blocks += read
        return blocks

    def _table(self, table: Element) -> Table:
        rows = [self._cells(row) for row in rows_of(table) for _ in range(min(repeats(row), _MOST_REPEATS))]
        return Table(rows, len(table.findall("table-header-rows/table-row")))

    def _cells(self, row: Element) -> list[TableCell]:
        cells = []
        for column, cell in enumerate(each for each in row for _ in range(min(repeats(each), _MOST_REPEATS))):
            if cell.tag == "table-cell":
                down, across = spans(cell)
                cells.append(TableCell(self.blocks(cell), column * COLUMN, (column + across) * COLUMN, down))
        return cells


def rows_of(table: Element) -> Iterator[Element]:
    for child in table:
        yield from [child] if child.tag == "table-row" else rows_of(child) if "row" in child.tag else []


def repeats(element: Element) -> int:
    return int(element.get("number-rows-repeated") or element.get("number-columns-repeated") or 1)


def spans(cell: Element) -> tuple[int, int]:
    return int(cell.get("number-rows-spanned", 1)), int(cell.get("number-columns-spanned", 1))


def _levels(style: Element | None) -> list[Level]:
    levels = [Level()] * LEVELS
    for each in () if style is None else style:
        depth = int(each.get("level", 1))
        if 0 < depth <= LEVELS and each.tag.endswith(("number", "outline-level-style")):
            first = max(depth - int(each.get("display-levels", 1)) + 1, 1)
            places = ".".join(f"%{shown}" for shown in range(first, depth + 1))
            template = f"{each.get('num-prefix', '')}{places}{each.get('num-suffix', '')}"
            levels[depth - 1] = Level(template, each.get("num-format", ""), int(each.get("start-value", 1)))
    return levels


def _cm(frame: Element, side: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(cm|mm|in)", frame.get(side, ""))
    return float(found[1]) * {"cm": 1, "mm": 0.1, "in": 2.54}[found[2]] if found else 0


def _formula(element: Element) -> str:
    return mathml(element.tag, [element.text or "", *(_formula(each) for each in element if each.tag != "annotation")])
