"""The parts of Word's XML that python-docx has no call for, such as a chart that Word draws with the reader's fonts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

from docx.document import Document
from docx.enum.table import WD_TABLE_DIRECTION
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.part import Part
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import OxmlElement
from docx.shared import Cm
from docx.text.paragraph import Paragraph

from app.export.charts import Plot
from app.export.markup import render

_WIDTH, _TALLEST = Cm(16), 22


def element(tag: str, *children: Any, **attributes: object) -> Any:
    """Attributes are in the tag's own namespace."""
    prefix = tag.split(":")[0]
    made = OxmlElement(tag, {qn(f"{prefix}:{name}"): str(value) for name, value in attributes.items()})
    made.extend(children)
    return made


def unqualified(tag: str, *children: Any, **attributes: object) -> Any:
    """A drawing's attributes have no namespace."""
    made = element(tag, *children)
    made.attrib.update({name: str(value) for name, value in attributes.items()})
    return made


def bookmark(paragraph: Paragraph, name: str) -> None:
    number = crc32(name.encode()) >> 1
    paragraph._p.extend([element("w:bookmarkStart", id=number, name=name), element("w:bookmarkEnd", id=number)])


@contextmanager
def hyperlink(paragraph: Paragraph, *, anchor: str = "", url: str = "") -> Iterator[None]:
    """What is added to the paragraph meanwhile links to a bookmark, or to a web address."""
    link = element("w:hyperlink", anchor=anchor) if anchor else element("w:hyperlink")
    if url:
        link.set(qn("r:id"), paragraph.part.relate_to(url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
    paragraph._p.append(link)
    yield
    link.extend(list(link.itersiblings()))


def restart_numbering(document: Document, items: list[Paragraph], style: str, start: int) -> None:
    """Word would count on from the list before."""
    numbering = document.part.numbering_part.element
    inherited = numbering.num_having_numId(document.styles[style].element.pPr.numPr.numId.val)
    fresh = numbering.add_num(inherited.abstractNumId.val)
    fresh.add_lvlOverride(ilvl=0).add_startOverride(start)
    for item in items:
        properties: Any = item._p.get_or_add_pPr()
        properties.get_or_add_numPr().get_or_add_numId().val = fresh.numId


def set_language(document: Document, tag: str) -> None:
    """It picks the spelling dictionary, and the font for Chinese and Japanese."""
    for language in document.styles.element.xpath("w:docDefaults//w:lang"):
        script = "eastAsia" if tag.startswith(("zh", "ja", "ko")) else "val"
        language.set(qn(f"w:{script}"), {"zh": "zh-CN", "ja": "ja-JP", "ko": "ko-KR"}.get(tag, tag))


def set_right_to_left(document: Document) -> None:
    """For every paragraph but code, and every table."""
    body: Any = document.element.body
    for paragraph in body.xpath(".//w:p[not(w:pPr/w:pStyle/@w:val='CodeBlock')]"):
        paragraph.get_or_add_pPr().insert_element_before(element("w:bidi"), "w:spacing", "w:ind", "w:jc", "w:rPr")
    for table in document.tables:
        table.table_direction = WD_TABLE_DIRECTION.RTL


def add_chart(paragraph: Paragraph, plot: Plot) -> None:
    story, package = paragraph.part, paragraph.part.package
    assert package is not None
    is_whole = all(each.value.is_integer() for each in plot.data)
    xml = render("chart.xml.jinja", plot=plot, number_format="#,##0" if is_whole else "General")
    part = Part(package.next_partname("/word/charts/chart%d.xml"), CONTENT_TYPE.DML_CHART, xml.encode(), package)
    chart = element("c:chart")
    chart.set(qn("r:id"), story.relate_to(part, RELATIONSHIP_TYPE.CHART))
    height = min(0.8 + 0.75 * len(plot.data), _TALLEST) if plot.kind == "bar" else 6.5
    inline = element(
        "wp:inline",
        unqualified("wp:extent", cx=int(_WIDTH), cy=int(Cm(height))),
        unqualified("wp:docPr", id=story.next_id, name=plot.title, descr=plot.description),
        element("a:graphic", unqualified("a:graphicData", chart, uri=nsmap["c"])),
    )
    paragraph.add_run()._r.add_drawing(inline)
