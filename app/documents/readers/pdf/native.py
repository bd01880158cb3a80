"""PDFium's functions for what is asked of every character or object on a page.

Called as here, from `map`, with few arguments converted and the GIL kept, each takes a fraction of the usual time.
"""

import ctypes
from collections.abc import Callable, Iterable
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
    return ctypes.PYFUNCTYPE(result, *arguments)(ctypes.cast(function, _POINTER).value or 0)


character_code = _bare(raw.FPDFText_GetUnicode, ctypes.c_uint)
character_object = _bare(raw.FPDFText_GetTextObject, ctypes.c_size_t)
character_box = _bare(raw.FPDFText_GetLooseCharBox, _INT)
character_outline = _bare(raw.FPDFText_GetCharBox, _INT)
character_matrix = _bare(raw.FPDFText_GetMatrix, _INT)
character_size = _bare(raw.FPDFText_GetFontSize, ctypes.c_double)
character_is_unmapped = _bare(raw.FPDFText_HasUnicodeMapError, _INT)
text_font = _bare(raw.FPDFTextObj_GetFont, ctypes.c_size_t, _POINTER)
text_mode = _bare(raw.FPDFTextObj_GetTextRenderMode, _INT, _POINTER)
page_object = _bare(raw.FPDFPage_GetObject, ctypes.c_size_t)
form_object = _bare(raw.FPDFFormObj_GetObject, ctypes.c_size_t, _POINTER, ctypes.c_ulong)
object_type = _bare(raw.FPDFPageObj_GetType, _INT, _POINTER)
object_bounds = _bare(raw.FPDFPageObj_GetBounds, _INT, _POINTER, _POINTER, _POINTER, _POINTER, _POINTER)
object_fill = _bare(raw.FPDFPageObj_GetFillColor, _INT, _POINTER, _POINTER, _POINTER, _POINTER, _POINTER)
path_mode = _bare(raw.FPDFPath_GetDrawMode, _INT, _POINTER, _POINTER, _POINTER)


def each(function: Callable[..., Any], owner: Any, indexes: Iterable[int]) -> list[Any]:
    """What the function gives for each character of a text layer, or each object of a page or a form."""
    return list(map(function, repeat(ctypes.cast(owner, _POINTER)), indexes))


def structs(function: Callable[..., int], layer: Any, indexes: list[int], width: int) -> Floats:
    """For each character, the struct of `width` floats that the function fills."""
    found = (ctypes.c_float * (width * len(indexes)))()
    places = map(ctypes.byref, repeat(found), range(0, ctypes.sizeof(found), 4 * width))
    list(map(function, repeat(ctypes.cast(layer, _POINTER)), indexes, places))
    return _finite(np.frombuffer(bytes(found), np.float32).reshape(-1, width))


def outlines(layer: Any, indexes: list[int]) -> Floats:
    """The box round each character's ink: its least x and y, and its greatest."""
    found = (ctypes.c_double * (4 * len(indexes)))()
    places = (map(ctypes.byref, repeat(found), range(8 * at, ctypes.sizeof(found), 32)) for at in (0, 2, 1, 3))
    list(map(character_outline, repeat(ctypes.cast(layer, _POINTER)), indexes, *places))
    return _finite(np.frombuffer(bytes(found)).reshape(-1, 4))


def outputs(function: Callable[..., int], objects: list[int], width: int, kind: type[np.generic]) -> Floats:
    """For each object, the `width` values of four bytes that the function gives through its arguments."""
    found = np.zeros((len(objects), width), kind)
    start = found.ctypes.data
    list(map(function, objects, *(range(start + 4 * at, start + found.nbytes, 4 * width) for at in range(width))))
    return _finite(found)


def _finite(numbers: NDArray[Any]) -> Floats:
    return np.where(np.isfinite(numbers), numbers, 0).astype(float)
