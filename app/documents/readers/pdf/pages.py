"""One page of a PDF: from its text layer or, where that says too little, by OCR."""

import math
from contextlib import closing
from functools import partial

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
from PIL.Image import Image

from app.documents.readers.layout.page import Page, Rule
from app.documents.readers.ocr import MAX_PIXELS, OcrFailed
from app.documents.readers.page_log import PageLog
from app.documents.readers.pdf.annotations import annotations_of
from app.documents.readers.pdf.drawings import Drawings, drawings_of, rules_of, turned
from app.documents.readers.pdf.glyphs import SLANTED, Glyphs, glyphs_of
from app.documents.readers.pdf.native import Floats
from app.documents.readers.pdf.pieces import bullets_of, hidden, pieces_of, struck_out
from app.documents.readers.pdf.spelling import UNKNOWN, has_formulas, spelt

MAX_PAGE_CHARS = 200_000

_STAMP_CHARS = 300  # a scanner's stamp, or a header typed over a scan, has fewer
_OUTLINED_SHAPES = 40  # so many shapes and no text: letters that were saved as curves
_DOTS_PER_POINT = 300 / 72


def read_page(source: pdfium.PdfPage, number: int, log: PageLog) -> Page:
    drawings, sheet = drawings_of(source), np.array([source.get_bbox()], float)
    with closing(source.get_textpage()) as layer:
        if layer.count_chars() > MAX_PAGE_CHARS:
            log.note(number, f"not read: it has more than the limit of {MAX_PAGE_CHARS:,} characters")
            return Page()
        glyphs = glyphs_of(layer)
    glyphs = glyphs and glyphs.without(hidden(glyphs, drawings, sheet))
    glyphs = glyphs and spelt(glyphs)
    count, unknown = (len(glyphs), int((glyphs.text == UNKNOWN).sum())) if glyphs else (0, 0)
    cause = (
        "its font has no map to characters" if unknown > max(0.2 * count, 10) else _why_scanned(count, drawings, sheet)
    )
    is_recognised = bool(glyphs and glyphs.invisible.sum() > 20 and not unknown)
    if cause and not is_recognised and (page := _recognised(source, number, log, cause, count - unknown)):
        return page
    if glyphs and cause and unknown:
        unread = [font for font in set(glyphs.font) if (glyphs.text[glyphs.font == font] == UNKNOWN).mean() > 0.2]
        glyphs = glyphs.without(np.isin(glyphs.font, unread))
    elif glyphs and has_formulas(glyphs):
        log.note(number, "formulas that are set on several levels may be garbled")
    elif unknown:
        log.note(number, f"some signs have no map to characters, and are shown as {UNKNOWN}")
    return _typed(source, glyphs, drawings, sheet, number, log)


def _why_scanned(count: int, drawings: Drawings, sheet: Floats) -> str:
    pictured = np.prod(drawings.pictures[:, 2:] - drawings.pictures[:, :2], axis=1).sum()
    share = pictured / max(np.prod(sheet[0, 2:] - sheet[0, :2]), 1)
    if count < _STAMP_CHARS and share > (0.3 if count > 20 else 0.02):
        return "it is scanned" if count <= 20 else "most of it is a picture"
    return "it has drawings but no text" if count <= 5 and len(drawings.shapes) >= _OUTLINED_SHAPES else ""


def _recognised(source: pdfium.PdfPage, number: int, log: PageLog, cause: str, typed: int) -> Page | None:
    """None unless OCR finds more than the `typed` characters that are known already."""
    unread = "only partly read" if typed > 20 else "not read"
    try:
        page = log.recognise(partial(_picture, source))
    except OcrFailed as error:
        log.note(number, f"{unread}: {cause}, and {error}")
        return None
    if sum(len(piece.text.strip()) for piece in page.pieces) > 1.15 * typed + 5:
        log.note_ocr(number)
        return page
    if typed <= 20 or "map" in cause:
        log.note(number, f"{unread}: {cause}, and OCR found no legible text")
    return None


def _picture(source: pdfium.PdfPage) -> Image:
    scale = min(_DOTS_PER_POINT, math.sqrt(MAX_PIXELS / max(math.prod(source.get_size()), 1)))
    with closing(source.render(scale=scale, grayscale=True)) as bitmap:
        picture: Image = bitmap.to_pil().copy()
    return picture


def _typed(
    source: pdfium.PdfPage, glyphs: Glyphs | None, drawings: Drawings, sheet: Floats, number: int, log: PageLog
) -> Page:
    """Turned so that most of its text is level."""
    directions = np.bincount(glyphs.quarter if glyphs else [0], minlength=SLANTED)
    quarter = int(directions[:SLANTED].argmax())
    _, top, _, bottom = turned(sheet, quarter)[0].tolist()
    added = annotations_of(source, quarter)
    rules = rules_of(drawings, quarter)
    page = Page(height=bottom - top, comments=added.comments)
    if glyphs and directions[quarter]:
        level = glyphs.without(glyphs.quarter != quarter)
        if (struck := struck_out(level, [*rules, *added.strokes])).any():
            log.note(number, "struck-out text was left out")
        page.pieces = pieces_of(level.without(struck)) if not struck.all() else []
        page.ocr = bool(level.invisible.mean() > 0.5)
    if glyphs:
        others = [other for other in np.flatnonzero(directions) if other != quarter]
        page.turned = [pieces_of(glyphs[glyphs.quarter == other]) for other in others]
    if page.ocr:
        log.note_ocr(number)
    page.pieces += [*added.pieces(page.pieces), *bullets_of(turned(drawings.shapes, quarter), page.pieces)]
    for piece in page.pieces:
        piece.baseline -= top
    page.rules = [Rule(y - top, left, right) for y, left, right in rules]
    return page
