"""How a Word report looks. Everything is a named style, so that a reader can restyle it."""

from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Cm, Pt, RGBColor

from app.export.word.ooxml import element

_INK, _MUTED, _ACCENT, _RULE, _WASH = "1F2422", "636A66", "1D6A5E", "D9D6CD", "F3F1EB"
_DOUBTS = {
    "supported": (_ACCENT, "auto"),
    "partial": ("855400", "FBF0D5"),
    "unsupported": ("A92C22", "FBE7E3"),
    "unchecked": (_MUTED, _WASH),
}
_MONOSPACE = "Consolas"
_CELL_SIZES = {"Cell": 9.5, "Small Cell": 8}


def styled_document() -> Document:
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = Cm(2.3)
    _paragraph_styles(document.styles)
    _character_styles(document.styles)
    _table_style(document.styles)
    return document


def _paragraph_styles(styles: Any) -> None:
    styles["Normal"].font.name = "Calibri"
    styles["Normal"].paragraph_format.space_after = Pt(8)
    styles["Heading 1"].paragraph_format.space_after = Pt(6)
    styles["Heading 2"].paragraph_format.space_after, styles["Heading 2"].font.size = Pt(4), Pt(12)
    styles["Caption"].font.color.rgb = RGBColor.from_string(_INK)
    styles["Caption"].paragraph_format.space_after, styles["Caption"].paragraph_format.keep_with_next = Pt(2), True
    for name in ("Title", "Heading 1", "Heading 2", "Heading 3"):
        styles[name].font.color.rgb = RGBColor.from_string(_INK)
    for rule in styles["Title"].element.xpath(".//w:pBdr"):  # the template's is blue
        rule[:] = [element("w:bottom", val="single", sz=8, space=4, color=_ACCENT)]
    styles["Quote"].font.italic, styles["Quote"].font.size = False, Pt(9.5)
    styles["Quote"].paragraph_format.left_indent = Cm(0.6)
    for name, space in (("Contents", 2), ("Source", 6), ("Code Block", 8), *((name, 4) for name in _CELL_SIZES)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = styles["Normal"]
        style.paragraph_format.space_after = Pt(space)
    styles["Code Block"].element.get_or_add_pPr().insert(0, element("w:shd", val="clear", fill=_WASH))
    styles["Code Block"].font.name, styles["Code Block"].font.size = _MONOSPACE, Pt(9)
    for name, size in _CELL_SIZES.items():
        styles[name].font.size = Pt(size)
    styles["Source"].paragraph_format.left_indent = Cm(0.9)
    styles["Source"].paragraph_format.first_line_indent = Cm(-0.9)


def _character_styles(styles: Any) -> None:
    def add(name: str, colour: str, size: float | None = None) -> Any:
        style = styles.add_style(name, WD_STYLE_TYPE.CHARACTER)
        style.font.color.rgb, style.font.size = RGBColor.from_string(colour), Pt(size) if size else None
        return style

    add("Hyperlink", _ACCENT)
    add("Citation", _ACCENT, 9)
    add("Detail", _MUTED, 9)
    add("Code", _INK, 9.5).font.name = _MONOSPACE
    for support, (tone, tint) in _DOUBTS.items():
        add(f"Mark {support}", tone, 9)
        add(f"Claim {support}", _INK).element.rPr.append(element("w:shd", val="clear", fill=tint))


def _table_style(styles: Any) -> None:
    style = styles.add_style("Report Table", WD_STYLE_TYPE.TABLE)
    rules = (element(f"w:{edge}", val="single", sz=4, color=_RULE) for edge in ("bottom", "insideH"))
    padding = (element(f"w:{edge}", w=90, type="dxa") for edge in ("top", "left", "right"))
    style.element.append(element("w:tblPr", element("w:tblBorders", *rules), element("w:tblCellMar", *padding)))
    style.element.append(element("w:tblStylePr", element("w:rPr", element("w:b")), type="firstRow"))
