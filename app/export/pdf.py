"""A report as a PDF. Typst gets a fixed template and the report as JSON, so no text is ever read as markup."""

import json
from dataclasses import asdict

from app.domain.report import Report
from app.export.fonts import Typesetter
from app.export.layout import Layout
from app.settings.export import ExportSettings


def to_pdf(report: Report, settings: ExportSettings) -> bytes:
    typesetter, layout = Typesetter(settings), Layout(report)
    prose = [report.title, *(sentence.text for section in report.sections for sentence in section.sentences)]
    typesetter.require_fonts(" ".join(prose), layout.locale)
    content = {
        "title": layout.title,
        "language": layout.locale.language,
        "direction": layout.locale.text_direction,
        "labels": layout.labels.model_dump(),
        "has_contents": bool(layout.contents),
        "chapters": layout.chapters,
        "entries": layout.entries,
        "working": layout.working,
    }
    return typesetter.report(json.dumps(content, ensure_ascii=False, default=asdict))
