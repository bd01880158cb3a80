"""Bytes to text."""

import re
import unicodedata

import chardet
from w3lib.encoding import read_bom, resolve_encoding

from app.domain.errors import UnreadableFile

# What editors and spreadsheets save in. Among all encodings, a short file often fits an exotic one best.
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949"]
_TERMINAL_CODE = r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\([A-Z])"


def decode(data: bytes, declared: str | None = None) -> str:
    encoding = (None if read_bom(data)[0] else resolve_encoding(declared or "")) or _detected(data)
    return normalized(data.decode(encoding, errors="replace"))


def normalized(text: str) -> str:
    """With composed accents and `\\n` line ends, whichever system saved it, and without a terminal's colours."""
    text = re.sub(_TERMINAL_CODE, "", text)
    return unicodedata.normalize("NFC", text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def _detected(data: bytes) -> str:
    data = re.sub(_TERMINAL_CODE.encode(), b"", data)  # a log full of them would pass for binary
    encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_UNICODE + _LEGACY)["encoding"]
    if encoding is None:
        raise UnreadableFile("it is binary, or text in an unknown encoding; save it as UTF-8")
    return encoding
