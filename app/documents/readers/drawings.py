"""What Word, Excel and PowerPoint draw alike: text in shapes, tables, charts and diagrams."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from app.documents.readers.equations import office_math
from app.documents.readers.numbering import numeral
from app.documents.readers.office import Package, Relation
from app.documents.readers.runs import Look, Omissions, TextRun, shown
from app.documents.readers.sheets.number_formats import number_format
from app.documents.readers.word.manuscript import COLUMN, LARGE_PICTURE, ManuscriptBlock, Paragraph, Table, TableCell

_UNITS_IN_A_CM = 360_000
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


class Drawings:
    """Those of one part of a package."""

    def __init__(self, package: Package, relations: dict[str, Relation], omissions: Omissions) -> None:
        self._package = package
        self._relations = relations
        self._omissions = omissions

    def paragraphs(self, body: Element, *, has_bullets: bool = False) -> list[ManuscriptBlock]:
        blocks: list[ManuscriptBlock] = []
        counts: dict[int, int] = {}
        for each in body.iterfind("p"):
            text = shown(_runs(each), self._omissions)
            depth = min(int(_attribute(each, "pPr", "lvl") or 0), 8)
            numbered = each.find("pPr/buAutoNum")
            if text.strip():
                counts = {at: count for at, count in counts.items() if at < depth + (numbered is not None)}
                is_item = each.find("pPr/buChar") is not None or (has_bullets and each.find("pPr/buNone") is None)
                marker = "-" if is_item else ""
                if numbered is not None:
                    counts[depth] = counts.get(depth, int(numbered.get("startAt", 1)) - 1) + 1
                    marker = f"{numeral(counts[depth], _NUMERALS.get(numbered.get('type', '')[:7], '1'))}."
                blocks.append(Paragraph(text, marker=marker, depth=depth))
        return blocks

    def graphic(self, data: Element) -> list[ManuscriptBlock]:
        """A table, a chart or a diagram."""
        for child in data:
            if child.tag == "tbl":
                return [self._table(child)]
            if child.tag == "chart":
                return self._chart(self._part(child.get("r:id")))
            if child.tag == "relIds":
                points = self._part(child.get("r:dm")).iterfind("ptLst/pt/t")
                return [block for point in points for block in self.paragraphs(point, has_bullets=True)]
        return []

    def _part(self, name: str | None) -> Element:
        relation = self._relations.get(name or "")
        return self._package.xml(relation.path if relation else "")

    def _table(self, table: Element) -> Table:
        return Table([list(self._cells(row)) for row in table.iterfind("tr")])

    def _cells(self, row: Element) -> Iterator[TableCell]:
        for column, cell in enumerate(row.iterfind("tc")):
            if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}:
                blocks = [block for body in cell.iterfind("txBody") for block in self.paragraphs(body)]
                right = column + int(cell.get("gridSpan", 1))
                yield TableCell(blocks, column * COLUMN, right * COLUMN, int(cell.get("rowSpan", 1)))

    def _chart(self, chart: Element) -> list[ManuscriptBlock]:
        """Its titles, and a column for each series."""
        series = [each for each in chart.iter("ser") if _points(each, "val", "yVal")]
        if not series:
            self._omissions.add("a chart's figures were not read")
            return []
        titles = (
            "".join(part.text or "" for part in each.iter() if part.tag in ("t", "v")) for each in chart.iter("title")
        )
        rows: dict[tuple[int, str], list[str]] = {}
        for column, each in enumerate(series):
            labels = _points(each, "cat", "xVal")
            for place, value in _points(each, "val", "yVal").items():
                rows.setdefault((place, labels.get(place, str(place + 1))), [""] * len(series))[column] = value
        header = ["", *(each.findtext("tx//v") or "" for each in series)]
        texts = [header, *([label, *values] for (_, label), values in sorted(rows.items()))]
        cells = [
            [TableCell([Paragraph(text)], x * COLUMN, (x + 1) * COLUMN) for x, text in enumerate(row)] for row in texts
        ]
        return [Paragraph(f"Chart: {', '.join(filter(None, titles))}".removesuffix(": ")), Table(cells)]


def is_large(extent: Element | None) -> bool:
    return (
        extent is not None and int(extent.get("cx", 0)) * int(extent.get("cy", 0)) > LARGE_PICTURE * _UNITS_IN_A_CM**2
    )


def _runs(parent: Element) -> Iterator[TextRun]:
    for child in parent:
        if child.tag in ("r", "fld"):
            rise = float(_attribute(child, "rPr", "baseline").rstrip("%") or 0)
            is_struck = _attribute(child, "rPr", "strike") in ("sngStrike", "dblStrike")
            text = child.findtext("t") or ""
            is_sign = any("\uf000" < each <= "\uf0ff" for each in text) and text.strip()[1:] == ""
            font = _attribute(child, "rPr/sym" if is_sign else "rPr/latin", "typeface")
            yield TextRun(text, Look((rise > 0) - (rise < 0), is_struck, font=font))
        elif child.tag == "br":
            yield TextRun("\n")
        elif child.tag == "m":
            yield TextRun("".join(map(office_math, child)))
        elif child.tag in ("AlternateContent", "Choice"):
            yield from _runs(child)


def _points(series: Element, *tags: str) -> dict[int, str]:
    """The values that the chart last showed. Labels of several levels are joined."""
    points: dict[int, str] = {}
    for source in (child for child in series if child.tag in tags):
        style = number_format(source.findtext(".//formatCode") or "")
        is_number = any(child.tag.startswith("num") for child in source)
        for point in source.iter("pt"):
            value, place = point.findtext("v") or "", int(point.get("idx", 0))
            is_figure = is_number and value[-1:].isdigit()
            points[place] = f"{style.show(float(value)) if is_figure else value} {points.get(place, '')}".strip()
    return points


def _attribute(element: Element, path: str, name: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get(name, "")
