"""Word documents, with tracked changes accepted."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from xml.etree.ElementTree import Element

from app.documents.content import Content
from app.documents.links import are_links_kept, field_target
from app.documents.readers.drawings import Drawings, is_large
from app.documents.readers.equations import office_math
from app.documents.readers.numbering import LEVELS, Counts, Level
from app.documents.readers.office import Package, is_on, related, value_of
from app.documents.readers.runs import Look, TextRun, link_runs
from app.documents.readers.word.manuscript import (
    COLUMN,
    UNREAD_OBJECT,
    UNREAD_PICTURE,
    Manuscript,
    ManuscriptBlock,
    Note,
    Table,
    TableCell,
    comment,
)

_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_NUMERALS |= dict.fromkeys(["chineseCounting", "chineseCountingThousand", "japaneseCounting"], "一") | {"none": ""}
_LONGEST_DESCENT = 20

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, reading aids, and the second copy of a drawing that is kept for old versions of Word.
_UNSEEN = {"pPr", "rPr", "sdtPr", "del", "moveFrom", "rt", "Fallback"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes", "commentReference": "comments"}

_Found = TextRun | Note | ManuscriptBlock


class _Styles:
    def __init__(self, styles: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in styles.iter("style")}
        self.descent = cache(self._descent)

    def name(self, style: str) -> str:
        return value_of(self._styles[style], "name") if style in self._styles else ""

    def setting(self, paragraph: Element, path: str) -> str:
        """The paragraph's own, or else that of its style or of the styles that this is based on."""
        sources = (paragraph, *self.descent(value_of(paragraph, "pPr/pStyle")))
        return next(filter(None, (value_of(each, path) for each in sources)), "")

    def look(self, base: Look, style: str, own: Element | None = None) -> Look:
        for properties in (*(each.find("rPr") for each in reversed(self.descent(style))), own):
            for setting in () if properties is None else properties:
                base = _changed(base, setting)
        return base

    def _descent(self, style: str) -> list[Element]:
        descent: list[Element] = []
        while style in self._styles and len(descent) < _LONGEST_DESCENT:
            descent.append(self._styles[style])
            style = value_of(descent[-1], "basedOn")
        return descent


def _changed(look: Look, setting: Element) -> Look:
    match setting.tag:
        case "vertAlign":
            return look._replace(rise={"superscript": 1, "subscript": -1}.get(setting.get("val", ""), 0))
        case "position" if setting.get("val", "").isdecimal() and int(setting.get("val", "")) > 5:  # in half-points
            return look._replace(rise=1)
        case "strike":
            return look._replace(is_struck=is_on(setting))
        case "dstrike" if is_on(setting):
            return look._replace(is_struck=True)
        case "vanish":
            return look._replace(is_hidden=is_on(setting))
        case "rFonts":
            return look._replace(font=setting.get("ascii") or setting.get("hAnsi") or look.font)
    return look


class _Lists:
    """Several series may share a scheme. They then count on from each other, unless one sets its own start."""

    def __init__(self, numbering: Element, styles: _Styles) -> None:
        self._styles = styles
        self._schemes = {scheme.get("abstractNumId", ""): scheme for scheme in numbering.iter("abstractNum")}
        self._by_style = {value_of(scheme, "styleLink"): name for name, scheme in self._schemes.items()}
        self._series = {series.get("numId", ""): series for series in numbering.iter("num")}
        self._counts: defaultdict[str, Counts] = defaultdict(Counts)
        self._begun: dict[str, tuple[str, list[Level], list[str]]] = {}

    def next_marker(self, paragraph: Element) -> tuple[str, int]:
        """And its depth."""
        series = self._styles.setting(paragraph, "pPr/numPr/numId")
        if series not in self._series:
            return "", 0
        if series not in self._begun:
            self._begun[series] = self._begin(self._series[series])
        scheme, levels, tied_styles = self._begun[series]
        style = value_of(paragraph, "pPr/pStyle")
        tied = tied_styles.index(style) if style and style in tied_styles else 0
        depth = min(abs(int(self._styles.setting(paragraph, "pPr/numPr/ilvl") or tied)), LEVELS - 1)
        return self._counts[scheme].next_marker(levels, depth), depth

    def _begin(self, series: Element) -> tuple[str, list[Level], list[str]]:
        scheme = value_of(series, "abstractNumId")
        if link := value_of(self._schemes.get(scheme, series), "numStyleLink"):
            scheme = self._by_style.get(link, scheme)
        written = {each.get("ilvl"): each for each in (*self._schemes.get(scheme, ()), *series.iter("lvl"))}
        elements = [written.get(str(depth), Element("lvl")) for depth in range(LEVELS)]
        levels = list(map(_level, elements))
        for override in series.iterfind("lvlOverride[startOverride]"):
            depth, start = int(override.get("ilvl", 0)), int(value_of(override, "startOverride"))
            levels[depth] = levels[depth]._replace(start=start)
            self._counts[scheme].restart(depth)
        return scheme, levels, [value_of(each, "pStyle") for each in elements]


def _level(level: Element) -> Level:
    kind = value_of(level, ".//numFmt")
    if kind == "bullet" or not len(level):
        return Level()
    return Level(
        value_of(level, "lvlText"),
        _NUMERALS.get(kind, "1"),
        int(value_of(level, "start") or 1),
        is_legal=is_on(level.find("isLgl")),
        restarts=value_of(level, "lvlRestart") != "0",
    )


def read(data: bytes) -> Content:
    package = Package(data)
    return _DocxReader(package, package.main_part("word/document.xml")).content()


class _DocxReader:
    def __init__(self, package: Package, main: str) -> None:
        self._package, self._main = package, main
        self._relations = package.relations(main)
        self._manuscript = Manuscript()
        self._styles = _Styles(self._part("styles"))
        self._lists = _Lists(self._part("numbering"), self._styles)
        self._notes = {(tag, note.get("id")): note for tag, kind in _NOTES.items() for note in self._part(kind)}
        self._fields: list[str] = []  # the instruction of each that is open
        self._drawings = Drawings(package, self._relations, self._manuscript.omissions)

    def content(self) -> Content:
        document = self._with_links(self._main)
        if document.find("body") is None:
            raise ValueError("it has no body")
        body = self._blocks(document)
        for kind in ("header", "footer"):
            names = dict.fromkeys(each.get("r:id", "") for each in document.iter(f"{kind}Reference"))
            for path in (self._relations[name].path for name in names if name in self._relations):
                self._manuscript.add_margin(kind.capitalize(), self._blocks(self._package.xml(path)))
        return self._manuscript.content(body, self._package.xml("docProps/core.xml").findtext("title") or "")

    def _part(self, kind: str) -> Element:
        return self._with_links(related(self._relations, kind) or f"word/{kind}.xml")

    def _with_links(self, path: str) -> Element:
        """Each part numbers its links for itself, so they get their addresses while it is known which it is."""
        part = self._package.xml(path)
        relations = self._package.relations(path) if are_links_kept() else {}
        for link in part.iter("hyperlink") if relations else ():
            if relation := relations.get(link.get("r:id", "")):
                link.set("target", "#".join(filter(None, (relation.path, link.get("anchor")))))
        return part

    def _blocks(self, parent: Element) -> list[ManuscriptBlock]:
        blocks: list[ManuscriptBlock] = []
        for element in _seen(parent):
            if element.tag == "p":
                blocks += self._paragraph(element)
            elif element.tag == "tbl":
                blocks.append(self._table(element))
            elif element.tag == "altChunk":
                self._manuscript.omissions.add("a part that Word has yet to import was not read; save it again in Word")
            else:
                blocks += self._blocks(element)
        return blocks

    def _paragraph(self, element: Element) -> list[ManuscriptBlock]:
        """And the text boxes and charts that are anchored in it."""
        style = value_of(element, "pPr/pStyle")
        pieces = list(self._pieces(element, self._styles.look(Look(), style)))
        inline = (piece for piece in pieces if isinstance(piece, TextRun | Note))
        paragraph = self._manuscript.paragraph(inline, self._styles.name(style))
        is_gone = any(
            each.tag in ("del", "moveFrom", "vanish") and is_on(each) for each in element.iterfind("pPr/rPr/*")
        )
        if paragraph.text.strip() or not is_gone:
            paragraph.marker, paragraph.depth = self._lists.next_marker(element)
        outline = self._styles.setting(element, "pPr/outlineLvl")
        paragraph.level = int(outline) + 1 if outline.isdecimal() and int(outline) < 9 else 0
        return [paragraph, *(piece for piece in pieces if not isinstance(piece, TextRun | Note))]

    def _pieces(self, parent: Element, look: Look) -> Iterator[_Found]:
        for element in _seen(parent):
            if element.tag == "r":
                own = self._styles.look(look, value_of(element, "rPr/rStyle"), element.find("rPr"))
                yield from self._pieces(element, own)
            elif (run := _run(element, look)) is not None:
                yield run
            elif element.tag in _NOTES:
                yield from [] if look.is_hidden or look.is_struck else self._note(element)
            elif element.tag in ("hyperlink", "fldSimple"):
                opening, closing = link_runs(element.get("target") or field_target(element.get("instr", "")))
                yield from (opening, *self._pieces(element, look), closing)
            elif element.tag in ("fldChar", "instrText"):
                yield from (*self._field(element), *self._pieces(element, look))
            elif element.tag == "txbxContent":
                yield from self._blocks(element)
            else:
                self._warn_of(element)
                yield from self._drawings.graphic(element) if element.tag == "graphicData" else []
                yield from self._pieces(element, look)

    def _field(self, element: Element) -> Iterator[TextRun]:
        """A link that is saved as a field: its start, its instruction, the start of its words, and their end."""
        kind = element.get("fldCharType")
        if kind == "begin":
            self._fields.append("")
        elif self._fields and element.tag == "instrText":
            self._fields[-1] += element.text or ""
        elif self._fields:
            opening, closing = link_runs(field_target(self._fields.pop() if kind == "end" else self._fields[-1]))
            yield closing if kind == "end" else opening

    def _warn_of(self, element: Element) -> None:
        if element.tag == "OLEObject":
            self._manuscript.omissions.add(UNREAD_OBJECT)
        elif element.tag == "pic" and is_large(element.find("spPr/xfrm/ext")):
            self._manuscript.omissions.add(UNREAD_PICTURE)

    def _note(self, reference: Element) -> Iterator[Note]:
        note = self._notes.pop((reference.tag, reference.get("id")), None)
        if note is None:
            return
        if reference.tag == "commentReference":
            yield comment(note.get("author", ""), self._blocks(note))
        elif reference.get("customMarkFollows") in ("1", "true"):
            yield Note(self._blocks(note))
        else:
            yield Note(self._blocks(note), self._manuscript.next_mark(is_endnote=reference.tag == "endnoteReference"))

    def _table(self, element: Element) -> Table:
        rows = [row for row in _children(element, "tr") if row.find("trPr/del") is None]
        headers = takewhile(lambda row: is_on(row.find("trPr/tblHeader")), rows)
        return Table([self._cells(row) for row in rows], len(list(headers)))

    def _cells(self, row: Element) -> list[TableCell]:
        cells: list[TableCell] = []
        right = int(value_of(row, "trPr/gridBefore") or 0) * COLUMN
        for cell in _children(row, "tc"):
            left, right = right, right + int(value_of(cell, "tcPr/gridSpan") or 1) * COLUMN
            if cells and _continues(cell, "tcPr/hMerge"):
                cells[-1].right = right
            else:
                cells.append(TableCell(self._blocks(cell), left, right, continues=_continues(cell, "tcPr/vMerge")))
        return cells


def _run(element: Element, look: Look) -> TextRun | None:
    match element.tag:
        case "t":
            return TextRun(element.text or "", look)
        case "sym":
            code = int(element.get("char", "20"), 16)
            return TextRun(chr(code), look._replace(font=element.get("font", "")))
        case "oMath" | "oMathPara":
            return TextRun(office_math(element), look._replace(font=""))
        case "textpath":  # a watermark, such as DRAFT
            return TextRun(element.get("string", ""), look)
        case "checkBox":
            checked = element.find("checked")
            return TextRun("☒" if is_on(element.find("default") if checked is None else checked) else "☐", look)
        case "ddList":
            choices = [each.get("val", "") for each in element.iterfind("listEntry")]
            return TextRun(
                "".join(choices[int(value_of(element, "result") or value_of(element, "default") or 0) :][:1]), look
            )
    return TextRun(_SIGNS[element.tag], look) if element.tag in _SIGNS else None


def _seen(parent: Element) -> Iterator[Element]:
    """Not the prompt of a form's field that nobody filled in."""
    for child in parent:
        if child.tag not in _UNSEEN and not (child.tag == "sdt" and is_on(child.find("sdtPr/showingPlcHdr"))):
            yield child


def _children(parent: Element, tag: str) -> Iterator[Element]:
    """Also those inside a form's content controls."""
    for child in parent:
        if child.tag == tag:
            yield child
        elif child.tag in ("sdt", "sdtContent", "customXml"):
            yield from _children(child, tag)


def _continues(cell: Element, merge: str) -> bool:
    return cell.find(merge) is not None and value_of(cell, merge) != "restart"
