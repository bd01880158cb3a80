"""Logs, in which each line stands alone."""

from dataclasses import replace

from app.documents.content import Content, joined, paragraph
from app.documents.readers.decoding import as_text


def read(data: bytes) -> Content:
    source = as_text(data)
    return replace(source, text=joined(map(paragraph, source.text.splitlines())))
