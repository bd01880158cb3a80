"""PDFs, laid out afresh from where each character is drawn."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from threading import Lock

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from app.documents.content import MAX_TEXT_CHARS, Content, left_out, one_line
from app.documents.readers.layout import lay_out
from app.documents.readers.layout.figures import has_words
from app.documents.readers.layout.page import Page
from app.documents.readers.page_log import PageLog
from app.documents.readers.pdf.pages import read_page
from app.domain.errors import TooLarge, UnreadableFile
from app.domain.notice import Notice

MAX_PAGES = 10_000

# PDFium is not thread-safe, even across documents. Everything is closed under the lock, never left to a finalizer.
_PDFIUM = Lock()
_MOST_BOOKMARKS = 20_000
_PLACEHOLDER_TITLE = re.compile(
    r"untitled|unknown|^microsoft \w+ - |\.\w{3,4}$|^\(.*\)$|^about:|://|_"
    r"|^(?:document|slide|presentation|book|layout|title|print|scan|powerpoint presentation)\W*\d*$",
    re.IGNORECASE,
)


def read(data: bytes) -> Content:
    log = PageLog()
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise TooLarge(f"it has {len(document):,} pages, over the limit of {MAX_PAGES:,}")
            if document.get_formtype() != pdfium.raw.FORMTYPE_XFA_FULL:
                document.init_forms()
            content = lay_out(_pages(document, log))
            title, warnings = _title(document), [*log.warnings(), *_unread_parts(document)]
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableFile("it is encrypted; save a copy without the password") from error
        raise UnreadableFile("it is damaged, or is not a PDF") from error
    if warnings and not any(map(str.isalnum, content.text)):
        raise UnreadableFile("; ".join(warning.message for warning in warnings))
    return replace(content, title=title or content.title, warnings=warnings)


def _pages(document: pdfium.PdfDocument, log: PageLog) -> Iterator[Page]:
    bookmarks, characters = _bookmarks(document), 0
    for index in range(len(document)):
        try:
            with closing(document[index]) as source:
                page = read_page(source, index + 1, log)
        except pdfium.PdfiumError:
            log.note(index + 1, "not read: it is damaged")
            page = Page()
        characters += sum([len(piece.text) for piece in page.pieces])
        if characters > MAX_TEXT_CHARS:
            raise TooLarge(f"it holds more than the limit of {MAX_TEXT_CHARS:,} characters")
        page.bookmarks = bookmarks[index]
        yield page


def _bookmarks(document: pdfium.PdfDocument) -> defaultdict[int, dict[str, int]]:
    """For each page's index, the titles that point to it, with their depth."""
    found: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for bookmark in islice(document.get_toc(), _MOST_BOOKMARKS):
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            try:
                found[index].setdefault(bookmark.get_title(), bookmark.level)
            except UnicodeDecodeError:
                continue
    return found


def _title(document: pdfium.PdfDocument) -> str:
    """Programs fill the field with a file's name, a reference number or a word of their own."""
    try:
        title = one_line(document.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""
    return title if has_words(title) and not _PLACEHOLDER_TITLE.search(title) else ""


def _unread_parts(document: pdfium.PdfDocument) -> Iterator[Notice]:
    if document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
        yield left_out("its XFA form is not read; print it to a new PDF")
    if count := document.count_attachments():
        yield left_out(
            f"the {count:,} files attached to it are not read" if count > 1 else "its attached file is not read",
        )
