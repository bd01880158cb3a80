"""PDFs, laid out afresh from where each character is drawn."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from threading import Lock

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
from PIL.Image import Image

from app.documents.content import MAX_TEXT_CHARS, Content, left_out, one_line
from app.documents.links import are_links_kept
from app.documents.readers.layout import lay_out
from app.documents.readers.layout.page import PrintedPage, PrintedRule
from app.documents.readers.layout.words import has_words
from app.documents.readers.ocr import MAX_PIXELS, READ_BY_OCR, OcrFailed, PageLog
from app.documents.readers.pdf.annotations import annotations_of, mark_links
from app.documents.readers.pdf.drawings import PageDrawings, drawings_of, rules_of, turned
from app.documents.readers.pdf.glyphs import SLANTED, Glyphs, glyphs_of
from app.documents.readers.pdf.pieces import closed_over, drawn_signs, hidden, lie_on, pieces_of, struck_out
from app.documents.readers.pdf.spelling import UNKNOWN, has_formulas, spelt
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

MAX_PAGE_CHARS = 200_000

_STAMP_CHARS = 300  # a scanner's stamp, or a header typed over a scan, has fewer
_FEW_CHARS = 20
_LARGE_PICTURE = 0.3  # of the page
_OUTLINED_SHAPES = 40  # so many shapes and no text: letters that were saved as curves
_DOTS_PER_POINT = 300 / 72
_UNMAPPED = "its font has no map to characters"

Note = Callable[[str], None]  # tells of some trouble with this page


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


def _pages(document: pdfium.PdfDocument, log: PageLog) -> Iterator[PrintedPage]:
    bookmarks, characters = _bookmarks(document), 0
    for index in range(len(document)):
        try:
            with closing(document[index]) as source:
                page = _read_page(source, index + 1, log)
        except pdfium.PdfiumError:
            log.note(index + 1, "not read: it is damaged")
            page = PrintedPage()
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


def _read_page(source: pdfium.PdfPage, number: int, log: PageLog) -> PrintedPage:
    drawings, note = drawings_of(source), partial(log.note, number)
    with closing(source.get_textpage()) as layer:
        if layer.count_chars() > MAX_PAGE_CHARS:
            note(f"not read: it has more than the limit of {MAX_PAGE_CHARS:,} characters")
            return PrintedPage()
        glyphs = glyphs_of(layer)
    glyphs = glyphs and glyphs.without(hidden(glyphs, drawings))
    glyphs = glyphs and spelt(glyphs)
    cause = _why_unreadable(glyphs, drawings)
    typed = int((glyphs.text != UNKNOWN).sum()) if glyphs and cause else 0
    if cause and (page := _recognised(lambda: log.recognise(partial(_picture, source)), note, cause, typed)):
        return page
    if glyphs and cause == _UNMAPPED:
        unread = [font for font in set(glyphs.font) if (glyphs.text[glyphs.font == font] == UNKNOWN).mean() > 0.2]
        glyphs = glyphs.without(np.isin(glyphs.font, unread))
    elif glyphs:
        glyphs = _with_doubts_noted(glyphs, note)
    if glyphs and not cause and _has_unread_picture(glyphs, drawings):
        note("a large picture was not read")
    return _typed(source, glyphs, drawings, note)


def _why_unreadable(glyphs: Glyphs | None, drawings: PageDrawings) -> str:
    """Nothing if the text layer holds what the page says."""
    count = len(glyphs or ())
    if glyphs and (glyphs.text == UNKNOWN).sum() > min(max(0.2 * count, 10), 0.6 * count):
        return _UNMAPPED
    if count >= _STAMP_CHARS or (glyphs and glyphs.invisible.sum() > _FEW_CHARS):
        return ""
    if drawings.pictured > (_LARGE_PICTURE if count > _FEW_CHARS else 0.02):
        return "most of it is a picture" if count > _FEW_CHARS else "it is scanned"
    return "it has drawings but no text" if count <= 5 and len(drawings.shapes) >= _OUTLINED_SHAPES else ""


def _recognised(recognise: Callable[[], PrintedPage], note: Note, cause: str, typed: int) -> PrintedPage | None:
    """None unless OCR finds more than the `typed` characters that are known already."""
    unread = "only partly read" if typed > _FEW_CHARS else "not read"
    try:
        page = recognise()
    except OcrFailed as error:
        note(f"{unread}: {cause}, and {error}")
        return None
    if sum(len(piece.text.strip()) for piece in page.pieces) > 1.15 * typed + 5:
        note(READ_BY_OCR)
        return page
    if typed <= _FEW_CHARS or cause == _UNMAPPED:
        note(f"{unread}: {cause}, and OCR found no legible text")
    return None


def _with_doubts_noted(glyphs: Glyphs, note: Note) -> Glyphs:
    """One unknown sign stands for each run of them."""
    unknown = glyphs.text == UNKNOWN
    if has_formulas(glyphs):
        note("formulas that are set on several levels may be garbled")
    elif unknown.any():
        note(f"some signs have no map to characters, and are shown as {UNKNOWN}")
    return glyphs.without(unknown & np.append(False, unknown[:-1]))


def _has_unread_picture(glyphs: Glyphs, drawings: PageDrawings) -> bool:
    """Much text on a picture makes it a background, and inkless text a scan that has been recognised."""
    is_large = drawings.pictured > _LARGE_PICTURE
    return is_large and not glyphs.invisible.any() and lie_on(glyphs, drawings.pictures).sum() < _STAMP_CHARS


def _picture(source: pdfium.PdfPage) -> Image:
    scale = min(_DOTS_PER_POINT, math.sqrt(MAX_PIXELS / max(math.prod(source.get_size()), 1)))
    with closing(source.render(scale=scale, grayscale=True)) as bitmap:
        picture: Image = bitmap.to_pil().copy()
    return picture


def _typed(source: pdfium.PdfPage, glyphs: Glyphs | None, drawings: PageDrawings, note: Note) -> PrintedPage:
    """Turned so that most of its text is level."""
    directions = np.bincount(glyphs.quarter if glyphs else [0], minlength=SLANTED)
    quarter = int(directions[:SLANTED].argmax())
    _, top, _, bottom = turned(drawings.sheet, quarter)[0].tolist()
    added = annotations_of(source, quarter)
    if glyphs and are_links_kept():
        mark_links(source, glyphs)
    rules = rules_of(drawings, quarter)
    page = PrintedPage(height=bottom - top, comments=added.comments)
    if glyphs and directions[quarter]:
        level = glyphs.without(glyphs.quarter != quarter)
        if (struck := struck_out(level, [*rules, *added.strokes])).any():
            note("struck-out text was left out")
        page.pieces = pieces_of(closed_over(level, struck)) if not struck.all() else []
        page.ocr = bool(level.invisible.mean() > 0.5)
    if glyphs:
        others = [other for other in np.flatnonzero(directions) if other != quarter]
        page.turned = [pieces_of(glyphs[glyphs.quarter == other]) for other in others]
    if page.ocr:
        note(READ_BY_OCR)
    page.pieces += list(added.pieces(page.pieces)) or drawn_signs(drawings, quarter, page.pieces)
    for piece in page.pieces:
        piece.baseline -= top
    page.rules = [PrintedRule(y - top, left, right) for y, left, right in rules]
    return page
