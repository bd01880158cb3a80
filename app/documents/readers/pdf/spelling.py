"""The letters that glyphs stand for: accents put on, ligatures spelt out, and codes that mean nothing found."""

import re
import unicodedata
from itertools import chain

import numpy as np

from app.documents.readers.layout.words import RIGHT_TO_LEFT
from app.documents.readers.pdf.glyphs import Glyphs
from app.documents.readers.pdf.native import Flags
from app.documents.readers.runs import in_font

UNKNOWN = "\ufffd"

_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛^~",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u0302\u0303",
        strict=True,
    )
)
_SYLLABIC = range(0x900, 0x10A0)
_MOST_ACCENTS = 3_000  # on one page
_VARIANTS = (range(0xFB00, 0xFB07), range(0x2F00, 0x2FD6), range(0x1D400, 0x1D800))  # ligatures, radicals, math
# PDFium has one of the first two for a hyphen at the end of a line.
_RESPELT = {0x02: "-", 0xFFFE: "-"} | {code: unicodedata.normalize("NFKC", chr(code)) for code in chain(*_VARIANTS)}
_TEX_CODES = dict(zip([*range(0x0B, 0x10), *range(0x1B, 0x20)], ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True))
_LARGE_SIGN_FONT = re.compile(r"CMEX|MTEX|MathExt|[tp]xex")
_SIGN_FONT = re.compile(r"(?:ing|eb)dings|^(?:Open)?Symbol(?:MT)?$", re.IGNORECASE)


def spelt(glyphs: Glyphs) -> Glyphs:
    """A character that the file does not name becomes UNKNOWN."""
    _respell(glyphs)
    is_backward = bool(glyphs.code.max() > 0x590 and RIGHT_TO_LEFT.search("".join(glyphs.text)))
    glyphs = glyphs.without(_put_on_accents(glyphs, is_backward))
    return _as_drawn(glyphs) if is_backward else _with_whole_syllables(glyphs)


def has_formulas(glyphs: Glyphs) -> bool:
    """Sums, integrals, roots and tall brackets."""
    large = np.isin(glyphs.code, [ord(sign) for sign in "∑∏∫∮"])
    return bool(large.any()) or any(map(_LARGE_SIGN_FONT.search, set(glyphs.font)))


def _respell(glyphs: Glyphs) -> None:
    code, text = glyphs.code, glyphs.text
    for font in set(glyphs.font[glyphs.unmapped]):
        own = glyphs.unmapped & (glyphs.font == font)
        is_ascii = _reads_as_words("".join(text[own]))
        text[own] = [each.translate(_TEX_CODES) for each in text[own]] if is_ascii else UNKNOWN
    for at in np.flatnonzero((code < 0x20) | (code >= 0x2F00) | ((code >= 0x7F) & (code < 0xA0))).tolist():
        is_meaningless = unicodedata.category(chr(code[at])) in ("Cc", "Co", "Cs")
        if text[at] == chr(code[at]):
            text[at] = _RESPELT.get(code[at], UNKNOWN if is_meaningless else text[at])
    text[(code == 0xF0B7) | (code == 0xF0A7)] = "•"
    # Some fonts draw signs at the codes of letters, which a file gives as they are or moved up to U+F000.
    for font in filter(_SIGN_FONT.search, set(glyphs.font)):
        is_plain = (code > 0x40) & (code < 0x7B) & ~glyphs.unmapped if "Symbol" in font else code < 0x100
        signs = (glyphs.font == font) & ((is_plain & (code > 0x20)) | (code >> 8 == 0xF0))
        text[signs] = [in_font(chr(each), font.removeprefix("Open")) for each in code[signs].tolist()]


def _reads_as_words(text: str) -> bool:
    """Old files from TeX name no character, but their codes are ASCII all the same."""
    small = sum("a" <= character <= "z" for character in text)
    return small > 0.55 * len(text) and 0.28 < sum(map(text.count, "aeiou")) / small < 0.55


def _put_on_accents(glyphs: Glyphs, is_backward: bool) -> Flags:
    """Gives each letter the accent that is drawn over or under it, and says which glyphs were those accents."""
    marks = [
        code
        for code in np.unique(glyphs.code).tolist()
        if chr(code) in _ACCENTS or (unicodedata.combining(chr(code)) and (is_backward or code < 0x370))
    ]
    used = np.zeros(len(glyphs), bool)
    is_mark = np.isin(glyphs.code, marks)
    left, right = glyphs.box[:, 0], glyphs.box[:, 2]
    for at in np.flatnonzero(is_mark)[:_MOST_ACCENTS].tolist():
        middle, mark = (left[at] + right[at]) / 2, glyphs.text[at]
        drop = np.abs(glyphs.baseline - glyphs.baseline[at])
        under = np.flatnonzero((left < middle) & (middle < right) & (drop < 0.7 * glyphs.size[at]) & ~is_mark)
        letter = min(under.tolist(), key=lambda each: abs(left[each] + right[each] - 2 * middle), default=None)
        if letter is None or not glyphs.text[letter][0].isalpha():
            continue
        base = glyphs.text[letter].replace("ı", "i").replace("ȷ", "j")
        # Text that reads backward is turned round later, marks and all.
        glyphs.text[letter] = mark + base if RIGHT_TO_LEFT.search(base) else base + _ACCENTS.get(mark, mark)
        used[at] = True
        if at + 1 < len(glyphs) and left[at + 1] < max(right[letter], right[at - 1]) + 0.1 * glyphs.size[at]:
            glyphs.spaced[at + 1] = False
        if letter < at:
            glyphs.spaced[at] = False
    return used


def _with_whole_syllables(glyphs: Glyphs) -> Glyphs:
    """In the scripts of India and South-East Asia, PDFium repeats some syllables and puts spaces between others."""
    if not ((glyphs.code >= _SYLLABIC.start) & (glyphs.code < _SYLLABIC.stop)).any():
        return glyphs
    repeated = np.zeros(len(glyphs), bool)
    for back in range(2, 9):
        is_same = (glyphs.code[back:] == glyphs.code[:-back]) & (glyphs.code[back:] >= _SYLLABIC.start)
        drift = (
            np.abs(glyphs.box[back:, 0] - glyphs.box[:-back, 0])
            + np.abs(glyphs.baseline[back:] - glyphs.baseline[:-back]) / 4
        )
        repeated[back:] |= is_same & (drift < 0.45 * glyphs.size[back:])
    kept = glyphs.without(repeated)
    is_close = np.abs(kept.box[1:, 0] - kept.box[:-1, 2]) < 0.22 * kept.size[1:]
    kept.spaced[1:] &= ~(is_close & (kept.code[1:] >= _SYLLABIC.start) & (kept.code[1:] < _SYLLABIC.stop))
    return kept


def _as_drawn(glyphs: Glyphs) -> Glyphs:
    """From left to right along each line. PDFium turns some words round and not others, so its order is no guide."""
    downward = np.argsort(glyphs.baseline, kind="stable")
    line = np.empty(len(glyphs), int)
    line[downward] = np.cumsum(np.diff(glyphs.baseline[downward], prepend=0) > 0.2 * glyphs.size[downward])
    backward = np.isin(line, line[[bool(RIGHT_TO_LEFT.search(text)) for text in glyphs.text]])
    if backward.mean() > 0.5:
        backward[:], rank = True, line
    else:  # the other lines keep the order of drawing, which shows their columns and cells
        _, firsts, lines = np.unique(line, return_index=True, return_inverse=True)
        rank = np.where(backward, firsts[lines], np.arange(len(glyphs)))
    order = np.lexsort((glyphs.box[:, 0] + glyphs.box[:, 2], rank, glyphs.quarter))
    drawn, words = glyphs[order], np.cumsum(glyphs.spaced)[order]
    is_apart = (words[1:] != words[:-1]) & (drawn.box[1:, 0] - drawn.box[:-1, 2] > 0.1 * drawn.size[1:])
    drawn.spaced[1:] = np.where(backward[order][1:], is_apart, drawn.spaced[1:])
    return drawn
