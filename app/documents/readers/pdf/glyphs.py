"""The characters of a page's text layer, with where and how each is drawn."""

import ctypes
import re
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from app.documents.readers.pdf import native
from app.documents.readers.pdf.drawings import turned
from app.documents.readers.pdf.native import Flags, Floats, Indexes

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|[-.]bd|\.bi?$|cmbx|cmb10|sfbx|sfsx|cmssbx|-w[6-9]", re.I)
_ITALIC = re.compile(r"ital|obli|-(?:bold)?it$|\.b?i$|cmti|cmsl|sfti", re.I)
_FIXED_PITCH = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|typewriter|code|cm\w{0,2}tt|sftt|nimbusmon", re.I)
_UNNAMED = re.compile(r"(?:\w+\+)?[A-Z]{1,2}\d[\w-]*")
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18

SLANTED = 4  # in place of a number of quarter turns

_IS_SPACE = np.isin(np.arange(0x10000), [0x09, 0x20, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000])
_IS_UNSEEN = np.isin(np.arange(0x10000), [0x0A, 0x0D, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF])
_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_LEADER = re.compile(r"[.·…_](?:(?<=_)___+|(?<!_)(?: ?[.·…]){4,})")


class Font(NamedTuple):
    name: str
    bold: bool
    italic: bool
    fixed_pitch: bool


def _font_at(address: int) -> Font:
    handle = ctypes.cast(address, raw.FPDF_FONT)
    buffer = ctypes.create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(handle, buffer, len(buffer))
    name = buffer.value.decode("latin-1")
    flags = max(raw.FPDFFont_GetFlags(handle), 0)
    style = _true_type_style(handle) if _UNNAMED.fullmatch(name) else 0
    name = name.rpartition("+")[2]
    # The weight that a file declares is a guess from the width of the stems, and is often absurd.
    bold = _BOLD.search(name) or flags & _BOLD_FLAG or style & 1 or raw.FPDFFont_GetWeight(handle) == 700
    italic = _ITALIC.search(name) or flags & _ITALIC_FLAG or style & 2
    return Font(name, bool(bold), bool(italic), bool(_FIXED_PITCH.search(name)))


def _true_type_style(handle: object) -> int:
    """Printer drivers call their fonts F1, F2 and so on, but leave the style bits in the program's `head` table."""
    size = ctypes.c_size_t()
    raw.FPDFFont_GetFontData(handle, None, 0, size)
    buffer = (ctypes.c_uint8 * size.value)()
    raw.FPDFFont_GetFontData(handle, buffer, size.value, size)
    program = memoryview(buffer)
    entry = bytes(program[:512]).find(b"head")
    table = int.from_bytes(program[entry + 8 : entry + 12])
    return int.from_bytes(program[table + 44 : table + 46]) if entry > 0 else 0


@dataclass
class Glyphs:
    """Arrays with an entry for each character that is not a space."""

    text: NDArray[np.object_]
    code: Indexes
    spaced: Flags
    """Whether a space comes before it."""
    box: Floats
    """Left, top, right and bottom, as seen by a reader of its own direction."""
    baseline: Floats
    size: Floats
    quarter: Indexes
    """Its direction, in quarter turns anticlockwise."""
    style: Floats
    """Bold, italic and fixed pitch."""
    font: NDArray[np.object_]
    unmapped: Flags
    invisible: Flags
    white: Flags

    def __len__(self) -> int:
        return len(self.code)

    def __getitem__(self, chosen: Flags | Indexes) -> Self:
        return type(self)(*(getattr(self, each.name)[chosen] for each in fields(self)))

    def without(self, dropped: Flags) -> Self:
        """A space before a dropped character passes to the next that stays."""
        if not dropped.any():
            return self
        kept = self[~dropped]
        kept.spaced = np.diff(np.cumsum(self.spaced)[~dropped], prepend=0) > 0
        return kept


def glyphs_of(layer: pdfium.PdfTextPage) -> Glyphs | None:
    codes = _codes(layer)
    spaces = _IS_SPACE[np.minimum(codes, 0xFFFF)]
    is_inked = ~spaces & ~_IS_UNSEEN[np.minimum(codes, 0xFFFF)]
    # A font with no map may use a tab's or a line end's code for a letter.
    controls = np.flatnonzero(codes < 0x20)
    is_inked[controls] |= np.array(native.each(native.character_is_unmapped, layer.raw, controls.tolist())) > 0
    spaces |= (codes == 0x0A) & (np.roll(codes, 1) != 0x0D)  # PDFium ends a line with both; one alone is a drawn space
    spaces &= ~is_inked
    inked = np.flatnonzero(is_inked)
    if not len(inked):
        return None
    code, spaced = codes[inked], np.diff(np.cumsum(spaces)[inked], prepend=0) > 0
    boxes = native.structs(native.character_box, layer.raw, inked.tolist(), 4)[:, [0, 3, 2, 1]]
    firsts, objects, owner = _owners(layer, inked, boxes, spaced)
    quarter, baseline, scale = _placing(native.structs(native.character_matrix, layer.raw, firsts, 6))
    size = scale * np.abs(np.nan_to_num(native.each(native.character_size, layer.raw, firsts)))
    addresses, font = np.unique(list(map(native.text_font, objects)), return_inverse=True)
    fonts = [_font_at(address) for address in addresses.tolist()]
    mode = np.array(list(map(native.text_mode, objects)))
    style = np.array([(each.bold, each.italic, each.fixed_pitch) for each in fonts], float)[font]
    style[mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE, 0] = 1
    is_white = native.outputs(native.object_fill, objects, 4, np.uint32)[:, :3].min(axis=1) >= 250
    box = _upright(boxes, quarter[owner])
    text, unmapped = _characters(layer, inked, code, font[owner], (box[:, 2] - box[:, 0]) / (size[owner] + 0.01))
    glyphs = Glyphs(
        text=text,
        code=code,
        spaced=spaced,
        box=box,
        baseline=baseline[owner],
        size=_true_sizes(size[owner], box, font[owner], [not each.name for each in fonts]),
        quarter=quarter[owner],
        style=style[owner],
        font=np.array([each.name for each in fonts], object)[font[owner]],
        unmapped=unmapped,
        invisible=(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)[owner],
        white=(is_white & (mode == raw.FPDF_TEXTRENDERMODE_FILL))[owner],
    )
    _place_script_figures(glyphs, layer, inked)
    return glyphs


def _owners(
    layer: pdfium.PdfTextPage, inked: Indexes, boxes: Floats, spaced: Flags
) -> tuple[list[int], list[int], Indexes]:
    """The text objects, each with its first character, and which of them each glyph goes by.

    All but a glyph's box is asked only of these. A new one is looked for where a word starts or the boxes shift.
    """
    shifts = np.abs(np.diff(boxes, axis=0, prepend=np.inf))
    probes = np.flatnonzero(spaced | (shifts[:, 1] + shifts[:, 3] > 0.01) | (shifts[:, 0] > boxes[:, 3] - boxes[:, 1]))
    objects = np.array(native.each(native.character_object, layer.raw, inked[probes].tolist()), np.uintp)
    is_new = np.concatenate([[True], objects[1:] != objects[:-1]])
    opens = np.zeros(len(inked), np.intp)
    opens[probes[is_new]] = 1
    return inked[probes[is_new]].tolist(), objects[is_new].tolist(), np.cumsum(opens) - 1


def _characters(
    layer: pdfium.PdfTextPage, inked: Indexes, codes: Indexes, fonts: Indexes, widths: Floats
) -> tuple[NDArray[np.object_], Flags]:
    """Each glyph's character, and whether that is only its code for want of a map. Like glyphs are asked about once."""
    likeness = (fonts << 32) + (np.clip(widths * 20, 0, 255).astype(np.intp) << 24) + codes
    _, samples, like = np.unique(likeness, return_index=True, return_inverse=True)
    unmapped = np.array(native.each(native.character_is_unmapped, layer.raw, inked[samples].tolist())) > 0
    return np.array(list(map(chr, codes[samples].tolist())), object)[like], unmapped[like]


def _place_script_figures(glyphs: Glyphs, layer: pdfium.PdfTextPage, inked: Indexes) -> None:
    """Fine fonts have small raised and lowered figures, which a file gives as plain ones on the line."""
    is_digit = (glyphs.code >= ord("0")) & (glyphs.code <= ord("9"))
    is_minus = np.isin(glyphs.code, [ord("-"), ord("−")]) & np.roll(is_digit, -1)
    chosen = np.flatnonzero((is_digit | is_minus) & (glyphs.quarter == 0))
    ink = (native.outlines(layer.raw, inked[chosen].tolist())[:, [1, 3]] + glyphs.baseline[chosen, None]).T
    foot, head = ink / glyphs.size[chosen]
    raised = chosen[(foot > np.where(is_minus[chosen], 0.45, 0.22)) & (foot < 0.7)]
    lowered = chosen[(foot < -0.05) & (head - foot < 0.5) & (head > 0.1)]
    for script, drop in ((raised, -0.35), (lowered, 0.15)):
        glyphs.baseline[script] += drop * glyphs.size[script]
        glyphs.size[script] *= 0.65


def _codes(layer: pdfium.PdfTextPage) -> Indexes:
    """The page's characters, with spaces for the dots that lead the eye across a row."""
    count = max(layer.count_chars(), 0)
    text = layer.get_text_range(errors="replace") if count else ""
    if len(text) != count:  # the text leaves out control characters, and joins surrogates
        codes = native.each(native.character_code, layer.raw, range(count))
        text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
        # Each character must keep its place, so the second half of a pair becomes one of no width.
        text = _PAIR.sub(lambda pair: pair[0].encode("utf-16", "surrogatepass").decode("utf-16") + "\u200b", text)
    text = _LEADER.sub(lambda leader: " " * len(leader[0]), text)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)


def _placing(matrices: Floats) -> tuple[Indexes, Floats, Floats]:
    """Each object's direction, baseline and scale."""
    a, b, c, d, x, y = matrices.T
    angle = np.arctan2(b, a)
    turns = np.round(angle / (np.pi / 2))
    is_square = np.abs(angle - turns * np.pi / 2) < 0.15
    quarter = np.where(is_square, turns % 4, SLANTED).astype(np.intp)
    baseline = np.choose(quarter, [-y, x, y, -x, x * np.sin(angle) - y * np.cos(angle)])
    return quarter, baseline, np.abs(a * d - b * c) / np.maximum(np.hypot(a, b), 1e-9)


def _upright(boxes: Floats, quarters: Indexes) -> Floats:
    upright = turned(boxes, 0)
    for quarter in (1, 2, 3) if quarters.any() else ():
        upright[quarters == quarter] = turned(boxes[quarters == quarter], quarter)
    return upright


def _true_sizes(sizes: Floats, boxes: Floats, fonts: Indexes, unnamed: list[bool]) -> Floats:
    """A Type 3 font, which has no name, has a scale of its own. The width of its letters gives that away."""
    sizes = np.maximum(sizes, 0.01)
    for font in np.flatnonzero(unnamed):
        own = fonts == font
        width = np.median((boxes[own, 2] - boxes[own, 0]) / sizes[own])
        if width > 0 and not 0.2 < width < 1.3:
            sizes[own] *= 2 * width
    return sizes
