"""What was added on top of a page: answers in a form, typed text, comments, links, and strokes through words."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from app.documents.content import one_line
from app.documents.links import link_marks
from app.documents.readers.layout.page import PrintedPiece, PrintedRule
from app.documents.readers.layout.words import as_drawn
from app.documents.readers.pdf.drawings import turned
from app.documents.readers.pdf.glyphs import Glyphs
from app.documents.readers.pdf.pieces import lie_on

_MOST_ANNOTATIONS = 5_000
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FLAG = 1 << 13

_MOST_LINKS = 1_000


@dataclass
class Annotations:
    answers: list[tuple[str, list[float]]] = field(default_factory=list)
    """Each with its box."""
    strokes: list[PrintedRule] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def pieces(self, printed: list[PrintedPiece]) -> Iterator[PrintedPiece]:
        """Each answer, on the line of the nearest words beside it."""
        for text, (left, top, right, bottom) in self.answers:
            beside = (piece for piece in printed[:2_000] if top < piece.baseline - 0.3 * piece.size < bottom)
            label = min(beside, key=lambda piece: max(left - piece.right, piece.left - right), default=None)
            size, baseline = (label.size, label.baseline) if label else (10, min(top + 11, bottom))
            end = min(right, left + 0.5 * size * len(text))
            yield PrintedPiece(f" {as_drawn(text)}", left, end, baseline, size, label.order if label else len(printed))


def annotations_of(page: pdfium.PdfPage, quarter: int) -> Annotations:
    found = Annotations()
    for number in range(min(raw.FPDFPage_GetAnnotCount(page), _MOST_ANNOTATIONS)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            is_seen = not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN
            if is_seen and kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                _add(found, annotation, kind, page.formenv, quarter)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, kind: int, form: Any, quarter: int) -> None:
    if kind == raw.FPDF_ANNOT_WIDGET:
        text = _answer(form, annotation) if form else ""
    else:
        text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if text and kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
        found.answers.append((text, _box(annotation, quarter)))
    elif text:
        found.comments.append(f"[Comment: {text}]")
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        for left, top, right, bottom in _marked_boxes(annotation, quarter) or [_box(annotation, quarter)]:
            found.strokes.append(PrintedRule((top + bottom) / 2, left, right))


def _answer(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind not in _TYPED or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FLAG:
        return ""
    # A choice is stored as its code, and shown as its label.
    options = range(min(raw.FPDFAnnot_GetOptionCount(form, widget), 1_000))
    chosen = [number for number in options if raw.FPDFAnnot_IsOptionSelected(form, widget, number)]
    labels = [_string(raw.FPDFAnnot_GetOptionLabel, form, widget, number) for number in chosen]
    return ", ".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return one_line(bytes(buffer)[:-2].decode("utf-16-le", "replace"))


def _box(annotation: Any, quarter: int) -> list[float]:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    return _around([box.left, box.right], [box.bottom, box.top], quarter)


def _marked_boxes(annotation: Any, quarter: int) -> list[list[float]]:
    boxes, quad = [], raw.FS_QUADPOINTSF()
    for number in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), 500)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
        boxes.append(_around([quad.x1, quad.x2, quad.x3, quad.x4], [quad.y1, quad.y2, quad.y3, quad.y4], quarter))
    return boxes


def _around(xs: list[float], ys: list[float], quarter: int) -> list[float]:
    box = np.nan_to_num([[min(xs), min(ys), max(xs), max(ys)]], posinf=0, neginf=0)
    return list(map(float, turned(box, quarter)[0]))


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
