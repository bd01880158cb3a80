"""Marks in a stored text that hold for what follows them: a page of a file within a file, and text read by OCR."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

OCR_MARK = "[OCR]"

_OCR = re.compile(rf"^(?:#{{1,6}} |- |\| )?{re.escape(OCR_MARK)}", re.MULTILINE)
_PAGE_MARK = re.compile(r"\n\[(?:(.{1,1000}), page (\d{1,5})|End of .{1,1000})\]$", re.MULTILINE)


class Place(NamedTuple):
    """Where a person would look for a quote in the original."""

    page: int | None = None
    file: str | None = None  # in an archive or a message, the one whose page it is
    ocr: bool = False


def with_page_marks(name: str, text: str, page_starts: Sequence[int]) -> str:
    """For a file that is to be part of a longer text, where each file counts its own pages."""
    if not page_starts:
        return text
    name = " ".join(name.split())
    pages = enumerate((text[start:end].strip("\n") for start, end in pairwise([*page_starts, len(text)])), 1)
    return "".join(f"[{name}, page {number}]\n{page}\n\n" for number, page in pages if page) + f"[End of {name}]"


def page_marks(text: str) -> dict[int, Place]:
    """By where each page starts, and where the text that has no pages goes on."""
    return dict(
        (mark.start() + 1, Place(int(mark[2]), mark[1])) if mark[2] else (mark.end() + 1, Place())
        for mark in _PAGE_MARK.finditer(text)
    )


def has_ocr_mark(text: str, start: int, end: int) -> bool:
    return _OCR.search(text, start, end) is not None
