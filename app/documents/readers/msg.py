"""Outlook's messages, as Microsoft's [MS-OXMSG] describes them."""

import io
from datetime import UTC, datetime, timedelta
from struct import iter_unpack

from compressed_rtf import decompress  # type: ignore[import-untyped]
from olefile import OleFileIO  # type: ignore[import-untyped]

from app.documents.content import Content
from app.documents.files import read_file
from app.documents.readers.archive import Enclosed
from app.documents.readers.decoding import code_page, decode, normalized
from app.documents.readers.eml import LARGEST_LOGO, letter
from app.documents.readers.html.page import read_fragment
from app.documents.readers.text import plain_form
from app.documents.readers.word import rtf

_SUBJECT, _SENDER, _SENDER_ADDRESSES, _TO, _CC = 0x0037, 0x0C1A, (0x5D01, 0x0C1F), 0x0E04, 0x0E03
_TEXT, _RTF, _HTML, _TIMES, _CODE_PAGE, _BODY_CODE_PAGE = 0x1000, 0x1009, 0x1013, (0x0039, 0x0E06), 0x3FFD, 0x3FDE
_DATA, _NAMES, _CONTENT_ID = 0x3701, (0x3707, 0x3704, 0x3001), 0x3712
_INNER_MESSAGE = "__substg1.0_3701000D/"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


def read(data: bytes) -> Content:
    with OleFileIO(io.BytesIO(data)) as container:
        return _Storage(container, "").message()


class _Storage:
    """A message or an attachment."""

    def __init__(self, container: OleFileIO, path: str, encoding: str | None = None) -> None:
        self._container, self._path = container, path
        fixed = container.openstream(f"{path}__properties_version1.0").read()
        header = 32 if not path else 24 if path.endswith(_INNER_MESSAGE) else 8
        self._numbers = {
            tag >> 16: value
            for tag, value in iter_unpack("<I4xQ", fixed[header : len(fixed) - (len(fixed) - header) % 16])
        }
        self._encoding = self._encoding_in(_CODE_PAGE) or self._encoding_in(_BODY_CODE_PAGE) or encoding

    def message(self) -> Content:
        address = next((text for text in map(self._text, _SENDER_ADDRESSES) if "@" in text), "")
        ticks = next(filter(None, map(self._numbers.get, _TIMES)), 0)
        fields = {
            "Subject": self._text(_SUBJECT),
            "From": f"{self._text(_SENDER)} <{address}>".removesuffix("<>"),
            "To": self._text(_TO),
            "Cc": self._text(_CC),
            "Date": (_EPOCH + timedelta(microseconds=ticks // 10)).isoformat(" ", "minutes") if ticks else "",
        }
        folders = ("/".join(path) for path in self._container.listdir(streams=False, storages=True))
        own = (
            each for each in folders if each.startswith(f"{self._path}__attach") and "/" not in each[len(self._path) :]
        )
        attachments = (_Storage(self._container, f"{path}/", self._encoding).attachment() for path in own)
        return letter(fields, [self._body()], list(filter(None, attachments)))

    def attachment(self) -> Enclosed | None:
        name = next(filter(None, map(self._text, _NAMES)), "unnamed")
        if self._container.exists(self._path + _INNER_MESSAGE[:-1]):
            return Enclosed(name, 0, _Storage(self._container, self._path + _INNER_MESSAGE, self._encoding).message)
        data = self._stream(_DATA, "0102")
        is_logo = (
            self._text(_CONTENT_ID) and len(data) < LARGEST_LOGO and name.lower().endswith((".png", ".jpg", ".gif"))
        )
        return None if is_logo else Enclosed(name, len(data), lambda: read_file(name, data))

    def _body(self) -> Content:
        """In its richest form, since the plain one runs a superscript into its figure."""
        if html := self._stream(_HTML, "0102"):
            return read_fragment(decode(html, self._encoding_in(_BODY_CODE_PAGE)))
        if html_text := self._text(_HTML):
            return read_fragment(html_text)
        if packed := self._stream(_RTF, "0102"):
            return rtf.read(decompress(packed))
        return Content("", plain_form(self._text(_TEXT)))

    def _encoding_in(self, tag: int) -> str | None:
        return code_page(self._numbers[tag] & 0xFFFF) if tag in self._numbers else None

    def _text(self, tag: int) -> str:
        narrow = self._stream(tag, "001E").rstrip(b"\0")
        wide = self._stream(tag, "001F").decode("utf-16-le", "replace").rstrip("\0")
        return decode(narrow, self._encoding) if narrow else normalized(wide)

    def _stream(self, tag: int, kind: str) -> bytes:
        name = f"{self._path}__substg1.0_{tag:04X}{kind}"
        return self._container.openstream(name).read() if self._container.exists(name) else b""
