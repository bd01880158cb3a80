"""A report as a message's text, with its citations as annotations."""

import json
import re

from app.api.responses.objects import OutputText, UrlCitation
from app.api.responses.request import TextFormat
from app.domain.report import Report

# A report's Markdown has other bracketed numbers only where they are escaped, in code, or a link's text.
_MARK = re.compile(r"\\.|(?P<fence>`++).*?(?<!`)(?P=fence)(?!`)|\[(?P<number>\d+)\](?!\()", re.DOTALL)


def output_text(report: Report, wanted: TextFormat) -> OutputText:
    match wanted.type:
        case "json_schema":
            return OutputText(text=json.dumps(report.data, ensure_ascii=False))
        case "json_object":
            return OutputText(text=report.model_dump_json())
    return OutputText(text=report.markdown, annotations=_citations(report))


def _citations(report: Report) -> list[UrlCitation]:
    sources = {str(source.number): source for source in report.sources if source.number}
    return [
        UrlCitation(start_index=mark.start(), end_index=mark.end(), url=source.url, title=source.title)
        for mark in _MARK.finditer(report.markdown)
        if (source := sources.get(mark["number"]))
    ]
