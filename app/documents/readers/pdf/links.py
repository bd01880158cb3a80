"""A page's links, written into the words that they lie on."""

import ctypes
from collections.abc import Iterator

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from app.documents.links import link_marks
from app.documents.readers.pdf.glyphs import Glyphs
from app.documents.readers.pdf.pieces import lie_on

_MOST_LINKS = 1_000


def mark_links(page: pdfium.PdfPage, glyphs: Glyphs) -> None:
    """A link that runs over two lines has a box on each."""
    targets = np.full(len(glyphs), "", object)
    for target, boxes in _links(page):
        targets[lie_on(glyphs, np.array(boxes))] = target
    starts = np.flatnonzero(np.append(True, targets[1:] != targets[:-1]))
    for start, end in zip(starts, [*starts[1:], len(glyphs)], strict=True):
        opening, closing = link_marks(targets[start])
        glyphs.text[start] = opening + glyphs.text[start]
        glyphs.text[end - 1] += closing


def _links(page: pdfium.PdfPage) -> Iterator[tuple[str, list[list[float]]]]:
    place, link, box, quad = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF(), raw.FS_QUADPOINTSF()
    while place.value < _MOST_LINKS and raw.FPDFLink_Enumerate(page, place, link):
        action = raw.FPDFLink_GetAction(link)
        if not (action and (size := raw.FPDFAction_GetURIPath(page.pdf, action, None, 0))):
            continue
        address = ctypes.create_string_buffer(size)
        raw.FPDFAction_GetURIPath(page.pdf, action, address, size)
        raw.FPDFLink_GetAnnotRect(link, box)
        lines = (
            quad for line in range(raw.FPDFLink_CountQuadPoints(link)) if raw.FPDFLink_GetQuadPoints(link, line, quad)
        )
        corners = [((each.x1, each.x2, each.x3, each.x4), (each.y1, each.y2, each.y3, each.y4)) for each in lines]
        sides = corners or [((box.left, box.right) * 2, (box.bottom, box.top) * 2)]
        yield address.value.decode(errors="replace"), [[min(xs), min(ys), max(xs), max(ys)] for xs, ys in sides]
