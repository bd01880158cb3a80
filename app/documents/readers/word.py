"""Word documents: headings, paragraphs, lists and tables in order, then the notes."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from app.documents.content import Content, heading, joined, one_line, table
from app.documents.readers.office import DAMAGED_ARCHIVE, is_legacy, open_archive, xml_part
from app.domain.errors import UnreadableFile

MAX_XML_MB = 60

_MARKS = {"tab": " ", "br": " ", "cr": " ", "p": " ", "noBreakHyphen": "-"}
# Formatting, tracked deletions, and the second copy of a text box that is kept for old versions of Word.
_UNSEEN = {"pPr", "rPr", "del", "moveFrom", "Fallback"}


def read(data: bytes) -> Content:
    if is_legacy(data):
        raise UnreadableFile("it is in the Word 97-2003 format; save it as .docx")
    try:
        archive = open_archive(data, MAX_XML_MB)
        body = next(name for name in archive.namelist() if name.startswith("word/document") and name.endswith(".xml"))
        reader = _Reader(xml_part(archive, "word/styles.xml"), xml_part(archive, "word/numbering.xml"))
        parts = (body, "word/footnotes.xml", "word/endnotes.xml")
        text = joined(line for name in parts for line in reader.lines(xml_part(archive, name)))
        title = xml_part(archive, "docProps/core.xml").findtext("title") or ""
    except (StopIteration, *DAMAGED_ARCHIVE) as error:
        raise UnreadableFile("it is damaged, or is not a Word document") from error
    return Content(title, text)


class _Reader:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in styles.iter("style")}
        schemes = {scheme.get("abstractNumId"): scheme for scheme in numbering.iter("abstractNum")}
        self._numbered = {
            (series.get("numId"), level.get("ilvl"))
            for series in numbering.iter("num")
            for level in schemes.get(_value(series, "abstractNumId"), ())
            if _value(level, "numFmt") not in ("", "bullet", "none")
        }
        self._counts: dict[str, Counter[str]] = {}

    def lines(self, parent: Element) -> Iterator[str]:
        for element in parent:
            if element.tag == "p":
                yield from self._paragraph(element)
            elif element.tag == "tbl":
                yield from table(_rows(element))
            elif element.tag not in _UNSEEN:
                yield from self.lines(element)

    def _paragraph(self, paragraph: Element) -> Iterator[str]:
        text = one_line(_text(paragraph))
        style = self._styles.get(_value(paragraph, "pPr/pStyle"), Element("style"))
        name = _value(style, "name").lower()
        if not text or name.startswith("toc "):
            return
        outline = _value(paragraph, "pPr/outlineLvl") or _value(style, "pPr/outlineLvl")
        if name == "title":
            yield heading(1, text)
        elif outline.isdecimal() and int(outline) < 9:
            yield heading(int(outline) + 1, text)
        else:
            yield self._marker(paragraph, style) + text

    def _marker(self, paragraph: Element, style: Element) -> str:
        series = _value(paragraph, "pPr/numPr/numId") or _value(style, "pPr/numPr/numId")
        level = _value(paragraph, "pPr/numPr/ilvl") or "0"
        if series in ("", "0"):
            return ""
        counts = self._counts.setdefault(series, Counter())
        counts[level] += 1
        for deeper in [other for other in counts if other > level]:
            del counts[deeper]
        return f"{counts[level]}. " if (series, level) in self._numbered else "- "


def _rows(grid: Element) -> Iterator[list[str]]:
    """Cells under their own headers: one that spans rows is repeated in each, one that spans columns is padded."""
    above: list[str] = []
    for row in _children(grid, "tr"):
        cells: list[str] = []
        for cell in _children(row, "tc"):
            continues = cell.find("tcPr/vMerge") is not None and _value(cell, "tcPr/vMerge") != "restart"
            cells.append(above[len(cells)][:200] if continues and len(cells) < len(above) else _text(cell))
            cells += [""] * (min(int(_value(cell, "tcPr/gridSpan") or 1), 63) - 1)
        yield cells
        above = cells


def _children(parent: Element, tag: str) -> Iterator[Element]:
    """Also those inside a form's content controls."""
    for child in parent:
        yield from [child] if child.tag == tag else child.findall(f"sdtContent/{tag}")


def _text(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    return _MARKS.get(element.tag, "") + "".join(_text(child) for child in element if child.tag not in _UNSEEN)


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("val", "")
