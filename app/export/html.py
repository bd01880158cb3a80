"""A report as one HTML file that needs no other. The page shows the same article."""

from itertools import count

from app.domain.report import Report
from app.export.layout import Layout
from app.export.markup import render


def to_html(report: Report) -> str:
    return render("report.html.jinja", layout=Layout(report), language=report.language, next_id=count(1).__next__)
