"""PDFium's functions for what is asked of every character or object on a page.

Called as here, with no conversion of arguments and no release of the GIL, each takes a third of the usual time.
"""

import ctypes
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]

_POINTER, _INT = ctypes.c_void_p, ctypes.c_int


def _bare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


def address(handle: Any) -> int:
    return ctypes.cast(handle, _POINTER).value or 0


character_code = _bare(raw.FPDFText_GetUnicode, ctypes.c_uint, _POINTER, _INT)
character_object = _bare(raw.FPDFText_GetTextObject, ctypes.c_size_t, _POINTER, _INT)
character_box = _bare(raw.FPDFText_GetLooseCharBox, _INT, _POINTER, _INT, _POINTER)
character_outline = _bare(raw.FPDFText_GetCharBox, _INT, _POINTER, _INT, _POINTER, _POINTER, _POINTER, _POINTER)
character_matrix = _bare(raw.FPDFText_GetMatrix, _INT, _POINTER, _INT, _POINTER)
character_size = _bare(raw.FPDFText_GetFontSize, ctypes.c_double, _POINTER, _INT)
character_is_unmapped = _bare(raw.FPDFText_HasUnicodeMapError, _INT, _POINTER, _INT)
text_font = _bare(raw.FPDFTextObj_GetFont, ctypes.c_size_t, _POINTER)
text_mode = _bare(raw.FPDFTextObj_GetTextRenderMode, _INT, _POINTER)
page_object = _bare(raw.FPDFPage_GetObject, ctypes.c_size_t, _POINTER, _INT)
form_object = _bare(raw.FPDFFormObj_GetObject, ctypes.c_size_t, _POINTER, ctypes.c_ulong)
object_type = _bare(raw.FPDFPageObj_GetType, _INT, _POINTER)
object_bounds = _bare(raw.FPDFPageObj_GetBounds, _INT, _POINTER, _POINTER, _POINTER, _POINTER, _POINTER)
object_fill = _bare(raw.FPDFPageObj_GetFillColor, _INT, _POINTER, _POINTER, _POINTER, _POINTER, _POINTER)
path_mode = _bare(raw.FPDFPath_GetDrawMode, _INT, _POINTER, _POINTER, _POINTER)


def structs(function: Callable[..., int], layer: int, indexes: list[int], width: int) -> Floats:
    """For each character, the struct of `width` floats that the function fills."""
    found = np.zeros((len(indexes), width), np.float32)
    start = found.ctypes.data
    list(map(function, repeat(layer), indexes, range(start, start + found.nbytes, 4 * width)))
    return np.nan_to_num(found, posinf=0, neginf=0).astype(float)


def outlines(layer: int, indexes: list[int]) -> Floats:
    """The box round each character's ink: its least x and y, and its greatest."""
    found = np.zeros((len(indexes), 4))
    start = found.ctypes.data
    places = (range(start + 8 * at, start + found.nbytes, 32) for at in (0, 2, 1, 3))
    list(map(character_outline, repeat(layer), indexes, *places))
    return np.nan_to_num(found, posinf=0, neginf=0)


def outputs(function: Callable[..., int], objects: list[int], width: int, kind: type[np.generic]) -> Floats:
    """For each object, the `width` values of four bytes that the function gives through its arguments."""
    found = np.zeros((len(objects), width), kind)
    start = found.ctypes.data
    list(map(function, objects, *(range(start + 4 * at, start + found.nbytes, 4 * width) for at in range(width))))
    return np.nan_to_num(found, posinf=0, neginf=0).astype(float)
