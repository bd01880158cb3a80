"""The lines, shapes and pictures on a page. A box is its least x and y and then its greatest, as PDF has them."""

import ctypes
from dataclasses import dataclass

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from app.documents.readers.layout.page import PrintedRule
from app.documents.readers.pdf import native
from app.documents.readers.pdf.native import Floats

_THICKEST_RULE = 3.0
_DEEPEST_FORMS = 8


@dataclass(frozen=True)
class PageDrawings:
    shapes: Floats
    outlines: Floats
    """Those of the shapes that are stroked."""
    pictures: Floats
    sheet: Floats
    """The page's own box, alone."""

    @property
    def pictured(self) -> float:
        """The share of the page that pictures cover."""
        pictures, sheet = (np.prod(each[:, 2:] - each[:, :2], axis=1).sum() for each in (self.pictures, self.sheet))
        return float(pictures / max(sheet, 1))


def drawings_of(page: pdfium.PdfPage) -> PageDrawings:
    count = raw.FPDFPage_CountObjects(page)
    shapes, outlines, pictures = _within(native.each(native.page_object, page.raw, range(count)), 0)
    return PageDrawings(shapes, outlines, pictures, np.array([page.get_bbox()], float))


def turned(boxes: Floats, quarter: int) -> Floats:
    """Left, top, right and bottom, for a reader of text that runs so many quarter turns anticlockwise."""
    x0, y0, x1, y1 = boxes.T
    return np.stack([(x0, -y1, x1, -y0), (y0, x0, y1, x1), (-x1, y0, -x0, y1), (-y1, -x1, -y0, -x0)][quarter], axis=1)


def rules_of(drawings: PageDrawings, quarter: int) -> list[PrintedRule]:
    """From top to bottom. Those that touch end to end, as the borders of neighbouring cells do, are one."""
    shapes, frames = turned(drawings.shapes, quarter), turned(drawings.outlines, quarter)
    thin = shapes[(shapes[:, 3] - shapes[:, 1] <= _THICKEST_RULE) & (shapes[:, 2] - shapes[:, 0] > 0.3)]
    frames = frames[frames[:, 3] - frames[:, 1] > _THICKEST_RULE]
    thin[:, 1] = (thin[:, 1] + thin[:, 3]) / 2
    strokes = np.concatenate([thin[:, [1, 0, 2]], frames[:, [1, 0, 2]], frames[:, [3, 0, 2]]])
    strokes = strokes[np.argsort(strokes[:, 0])]
    opens_level = np.diff(strokes[:, 0], prepend=-np.inf) > 0.6
    strokes[:, 0] = strokes[opens_level, 0][np.cumsum(opens_level) - 1]
    rules: list[PrintedRule] = []
    for y, left, right in sorted(strokes.tolist()):
        if rules and rules[-1].y == y and left <= rules[-1].right + 1:
            rules[-1] = PrintedRule(y, rules[-1].left, max(right, rules[-1].right))
        else:
            rules.append(PrintedRule(y, left, right))
    return rules


def _within(objects: list[int], depth: int) -> list[Floats]:
    kinds: dict[int, list[int]] = {raw.FPDF_PAGEOBJ_PATH: [], raw.FPDF_PAGEOBJ_IMAGE: [], raw.FPDF_PAGEOBJ_FORM: []}
    kinds[raw.FPDF_PAGEOBJ_SHADING] = kinds[raw.FPDF_PAGEOBJ_PATH]
    for each, kind in zip(objects, map(native.object_type, objects), strict=True):
        if kind in kinds:
            kinds[kind].append(each)
    paths = kinds[raw.FPDF_PAGEOBJ_PATH]
    shapes = native.outputs(native.object_bounds, paths, 4, np.float32)
    stroked = native.outputs(native.path_mode, paths, 2, np.int32)[:, 1] > 0
    own = [shapes, shapes[stroked], native.outputs(native.object_bounds, kinds[raw.FPDF_PAGEOBJ_IMAGE], 4, np.float32)]
    nested = [_in_form(form, depth) for form in kinds[raw.FPDF_PAGEOBJ_FORM] if depth < _DEEPEST_FORMS]
    return [np.concatenate(boxes) for boxes in zip(own, *nested, strict=True)]


def _in_form(form: int, depth: int) -> list[Floats]:
    handle, matrix = ctypes.cast(form, raw.FPDF_PAGEOBJECT), raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    objects = native.each(native.form_object, handle, range(raw.FPDFFormObj_CountObjects(handle)))
    placed = []
    for boxes in _within(objects, depth + 1):
        corners = boxes.reshape(-1, 2, 2) @ [[matrix.a, matrix.b], [matrix.c, matrix.d]] + [matrix.e, matrix.f]
        placed.append(np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1))
    return placed
