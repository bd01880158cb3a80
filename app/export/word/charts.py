"""A chart as one of Word's own, which it draws with the reader's fonts."""

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.part import Part
from docx.oxml.ns import nsmap, qn
from docx.shared import Cm
from docx.text.paragraph import Paragraph

from app.export.charts import Plot
from app.export.markup import render
from app.export.word.ooxml import element, unqualified

_WIDTH, _TALLEST = Cm(16), 22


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
