"""What a font's name and program say of its style."""

import ctypes
import re
from typing import NamedTuple

import pypdfium2.raw as raw  # type: ignore[import-untyped]

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|[-.]bd|\.bi?$|cmbx|cmb10|sfbx|sfsx|cmssbx|-w[6-9]", re.I)
_ITALIC = re.compile(r"ital|obli|-(?:bold)?it$|\.b?i$|cmti|cmsl|sfti", re.I)
_FIXED_PITCH = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|typewriter|code|cm\w{0,2}tt|sftt|nimbusmon", re.I)
_UNNAMED = re.compile(r"(?:\w+\+)?[A-Z]{1,2}\d[\w-]*")
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18


class Font(NamedTuple):
    name: str
    bold: bool
    italic: bool
    fixed_pitch: bool


def font_at(address: int) -> Font:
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
