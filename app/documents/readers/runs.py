"""Stretches of text in one format, as the characters that a reader sees."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from app.documents.content import left_out, subscript, superscript
from app.documents.links import link_marks
from app.domain.notice import Notice

# These fonts draw signs at the codes of letters. Files give those codes as they are, or moved up to U+F000.
_SYMBOL = dict(
    zip(
        (*range(0x20, 0x7F), *range(0xA0, 0xE6)),
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
        strict=True,
    )
) | {0xF1: "⟩", 0xF2: "∫"}
_WINGDINGS = dict(zip(b"opqr\xa8x\xfd\xfe\xfc\xfb\xe0\xe8\xdf\xe1\xe2JL", "☐☐☐☐☐☒☒☑✓✗→→←↑↓☺☹", strict=True))
_WINGDINGS_2 = dict(zip(b"\xa3*QRSTPO", "☐☐☒☑☒☒✓✗", strict=True))
_PICTURE_FONT = re.compile(r"[wW](?:ing|eb)dings|Dingbats")
_MOVED_UP = re.compile("[\uf020-\uf0ff]")


class Look(NamedTuple):
    rise: int = 0  # above the line if positive, below it if negative
    is_struck: bool = False
    is_hidden: bool = False
    font: str = ""
    is_mark: bool = False  # of a note


class TextRun(NamedTuple):
    text: str
    look: Look = Look()


class Omissions:
    """What a document's reader has left out so far."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    def add(self, message: str) -> None:
        self._messages[message] = None

    def warnings(self) -> list[Notice]:
        return list(map(left_out, self._messages))


def shown(runs: Iterable[TextRun], omissions: Omissions) -> str:
    live = []
    for text, look in runs:
        if text and not (look.is_hidden or look.is_struck):
            live.append((look.rise, look.is_mark, in_font(text, look.font)))
        elif text.strip():
            omissions.add(f"{'hidden' if look.is_hidden else 'struck-out'} text was left out")
    text = ""
    for (rise, is_mark), same in groupby(live, key=lambda run: run[:2]):
        words = (" " if is_mark else "").join(run[2] for run in same)
        if is_mark and text and "SUPERSCRIPT" in unicodedata.name(text[-1], ""):
            text += " "  # or note 1 on 10⁶ would make it 10⁶¹
        text += superscript(words) if rise > 0 or is_mark else subscript(words) if rise else words
    # RTF and Word 97 give a rare character as its two surrogates.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unicodedata.normalize("NFC", text.replace("\xad", ""))


def link_runs(target: str) -> tuple[TextRun, TextRun]:
    """What goes before and after a link's runs."""
    opening, closing = link_marks(target)
    return TextRun(opening), TextRun(closing)


def is_plain(look: Look) -> bool:
    """Whether text in this look reads as it is written."""
    return look == Look(font=look.font) and in_font("a", look.font) == "a"


def picture_sign(font: str, code: int) -> str:
    """A box, a tick or an arrow of Wingdings and its like. Their other signs serve as bullets."""
    return (_WINGDINGS_2 if font.rstrip().endswith("2") else _WINGDINGS).get(code & 0xFF, "•")


def in_font(text: str, font: str) -> str:
    if _PICTURE_FONT.search(font):
        return re.sub("[!-\xff\uf021-\uf0ff]", lambda sign: picture_sign(font, ord(sign[0])), text)
    if font.lower() in ("symbol", "symbol mt", "symbolmt"):
        text = text.translate(_SYMBOL)
    return text if text.isascii() else _MOVED_UP.sub(lambda sign: _SYMBOL.get(ord(sign[0]) & 0xFF, "•"), text)
