"""The formats that a report can be exported in."""

from typing import NamedTuple

from app.domain.errors import InvalidInput
from app.domain.report import Report
from app.export.values import with_values
from app.settings.export import ExportSettings
from app.text.markdown import to_markdown


class Format(NamedTuple):
    media_type: str
    suffix: str


FORMATS = {
    "markdown": Format("text/markdown; charset=utf-8", ".md"),
    "html": Format("text/html; charset=utf-8", ".html"),
    "pdf": Format("application/pdf", ".pdf"),
    "docx": Format("application/vnd.openxmlformats-officedocument.wordprocessingml.document", ".docx"),
}


def export(report: Report, format: str, settings: ExportSettings) -> bytes:
    """Blocks, so call it in a thread. Raises ExportError when a library or a font is missing."""
    report = with_values(report)
    # Each format's libraries take up to a second to import, and most processes never export.
    match format:
        case "markdown":
            return to_markdown(report).encode()
        case "html":
            from app.export.html import to_html

            return to_html(report).encode()
        case "pdf":
            from app.export.pdf import to_pdf

            return to_pdf(report, settings)
        case "docx":
            from app.export.word import to_word

            return to_word(report)
    raise InvalidInput(f"Unknown format {format[:40]!r}; choose from {', '.join(FORMATS)}")
