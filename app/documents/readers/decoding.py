"""Bytes to text."""

import re
import unicodedata

import chardet
from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

from app.documents.content import Content
from app.domain.errors import UnreadableFile
from app.domain.notice import Notice

# What editors and spreadsheets save in. Among all encodings, a short file often fits an exotic one best.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949"]
# A few words cannot tell these from Western European: £40 is Ł40 in the first.
_LIKE_WESTERN = ("Windows-1250", "Windows-1254")
_FAIR_CONFIDENCE = 0.1
_CODE_PAGES = {65001: "utf-8", 10000: "mac-roman", 20866: "koi8-r", 50220: "iso2022-jp", 51932: "euc-jp"}
_CODE_PAGES |= {28590 + part: f"iso8859-{part}" for part in (*range(1, 10), 15)} | {54936: "gb18030"}
_CODE_PAGES |= {number: f"cp{number}" for number in (437, 850, 874, 932, 936, 949, 950)}
_TERMINAL_CODE = r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\([A-Z])"


def decode(data: bytes, declared: str | None = None) -> str:
    return as_text(data, declared).text


def decode_markup(data: bytes) -> str:
    return decode(data, html_body_declared_encoding(data))


def as_text(data: bytes, declared: str | None = None) -> Content:
    """In the encoding that the file declares, or else in the likeliest, with a warning if that is in doubt."""
    if not read_bom(data)[0] and (encoding := resolve_encoding(declared or "")):
        return Content("", normalized(data.decode(encoding, errors="replace")))
    sample = re.sub(_TERMINAL_CODE.encode(), b"", data)  # a log full of them would pass for binary
    guess = chardet.detect(sample, max_bytes=len(data), include_encodings=_UNICODE + _LEGACY)
    if (encoding := guess["encoding"]) is None:
        raise UnreadableFile("it is binary, or text in an unknown encoding; save it as UTF-8")
    text = data.decode(encoding, errors="replace")
    is_weak = encoding in _LIKE_WESTERN and guess["confidence"] < _FAIR_CONFIDENCE
    is_in_doubt = is_weak and text != data.decode("cp1252", errors="replace")
    doubt = f"its encoding was guessed to be {encoding}; if letters or signs are wrong, save it as UTF-8"
    return Content("", normalized(text), warnings=[Notice(code="encoding_guessed", message=doubt)] * is_in_doubt)


def code_page(number: int) -> str:
    """The encoding that Windows knows by this number."""
    return _CODE_PAGES.get(number) or resolve_encoding(f"cp{number}") or "cp1252"


def normalized(text: str) -> str:
    """With composed accents and `\\n` line ends, whichever system saved it, and without a terminal's colours."""
    text = re.sub(_TERMINAL_CODE, "", text).replace("\0", " ")
    return unicodedata.normalize("NFC", text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
