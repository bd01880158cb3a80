"""The structures of a Word 97-2003 file, as Microsoft's [MS-DOC] names and describes them."""

import io
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from struct import iter_unpack, unpack_from
from typing import NamedTuple

from olefile import OleFileIO  # type: ignore[import-untyped]

from app.documents.files import ENCRYPTED
from app.documents.readers.numbering import LEVELS, Level
from app.domain.errors import UnreadableFile

Properties = dict[int, bytes]  # each operand by its Sprm

_STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes")
# Each structure's place in FibRgFcLcb97.
_TABLES = {"styles": 1, "margins": 11, "characters": 12, "paragraphs": 13, "fonts": 15, "pieces": 33, "boxes": 56}
_TABLES |= {"footnotes marks": 2, "footnotes": 3, "comments marks": 4, "comments": 5, "endnotes marks": 46}
_TABLES |= {"endnotes": 47, "lists": 73, "series": 74}
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_TABLE_DEFINITION, _KEPT_IN_DATA = 0xD608, 0x6646
_BUILT_IN_STYLES = {62: "title"} | {n: f"heading {n}" for n in range(1, 10)} | dict.fromkeys(range(19, 28), "toc 1")
_NUMERALS = {1: "I", 2: "i", 3: "A", 4: "a", 22: "01", 255: ""}
_BULLET = 23
_PLACES = {depth: f"%{depth + 1}" for depth in range(LEVELS)}
_PAGE = 512


class Style(NamedTuple):
    name: str
    paragraph: Properties
    character: Properties


class Series(NamedTuple):
    """An LFO: one use of a list."""

    list_id: int
    levels: list[Level]
    restarted: list[int]


class _Piece(NamedTuple):
    start: int  # in the text
    end: int
    offset: int  # in the file
    width: int  # of a character


class DocFile:
    def __init__(self, data: bytes) -> None:
        with OleFileIO(io.BytesIO(data)) as container:
            self._main: bytes = container.openstream("WordDocument").read()
            version, flags = unpack_from("<H6xH", self._main, 2)
            if flags & 0x100:
                raise UnreadableFile(ENCRYPTED)
            if version < 106:
                raise UnreadableFile("it is from Word 95 or earlier; save it as .docx")
            self._tables: bytes = container.openstream("1Table" if flags & 0x200 else "0Table").read()
            self.data: bytes = container.openstream("Data").read() if container.exists("Data") else b""
        starts = list(accumulate(unpack_from("<7I", self._main, 0x4C), initial=0))
        self.stories = {name: range(*starts[place : place + 2]) for place, name in enumerate(_STORIES)}
        self._pieces = list(self._read_pieces())
        self.text = "".join(map(self._text_of, self._pieces))
        self._characters, self._paragraphs = self._formats("characters"), self._formats("paragraphs")

    def characters_at(self, at: int) -> tuple[Properties, int]:
        """And how far they hold."""
        piece, offset = self._offset(at)
        written, end = _found(self._characters, offset)
        return properties(written), min(at + max((end - offset) // piece.width, 1), piece.end)

    def paragraph_at(self, mark: int) -> tuple[int, Properties]:
        """Its style and its own properties, from the place of the mark that ends it."""
        written, _ = _found(self._paragraphs, self._offset(mark)[1])
        own = properties(written[2:])
        if _KEPT_IN_DATA in own:
            start = number(own[_KEPT_IN_DATA]) + 2
            own |= properties(self.data[start : start + number(self.data[start - 2 : start])])
        return number(written[:2]), own

    def parts_of(self, story: str) -> list[range]:
        """Where each note or header is in the text."""
        places = [self.stories[story].start + place for [place] in iter_unpack("<I", self._table(story))]
        return [range(start, min(end, self.stories[story].stop)) for start, end in pairwise(places[:-1])]

    def marks_of(self, story: str) -> tuple[int, ...]:
        """Where in the body each note is referred to."""
        table = self._table(f"{story} marks")
        return unpack_from(f"<{max(len(table) - 4, 0) // (34 if story == 'comments' else 6)}I", table)

    def fonts(self) -> list[str]:
        table, at, names = self._table("fonts"), 4, []
        while at < len(table):
            names.append(table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "replace").partition("\0")[0])
            at += 1 + table[at]
        return names

    def styles(self) -> dict[int, Style]:
        """Each with what it has from the styles that it is based on."""
        table = self._table("styles")
        header, count, fixed = unpack_from("<3H", table)
        at = 2 + header
        own: dict[int, tuple[Style, int]] = {}
        for index in range(count):
            written, at = _counted(table, at)
            own |= {index: _style(written, fixed)} if written else {}
        styles = {}
        for index, (style, base) in own.items():
            for _ in range(LEVELS):
                if base in own:
                    above, base = own[base]
                    style = Style(style.name, above.paragraph | style.paragraph, above.character | style.character)
            styles[index] = style
        return styles

    def series(self) -> list[Series]:
        lists, table = self._lists(), self._table("series")
        count = number(table[:4])
        at, found = 4 + 16 * count, []
        for list_id, overrides in iter_unpack("<i8xB3x", table[4:at]):
            series = Series(list_id, list(lists.get(list_id, [Level()] * LEVELS)), [])
            at += 4
            for _ in range(overrides):
                start, flags = unpack_from("<iI", table, at)
                depth, at = min(flags & 0xF, LEVELS - 1), at + 8
                if flags & 0x20:
                    series.levels[depth], at = _level(table, at)
                elif flags & 0x10:
                    series.levels[depth] = series.levels[depth]._replace(start=start)
                series.restarted.extend([depth] if flags & 0x10 else [])
            found.append(series)
        return found

    def _lists(self) -> dict[int, list[Level]]:
        table = self._table("lists")
        end = 2 + 28 * number(table[:2])
        at, lists = self._place("lists")[0] + end, {}
        for list_id, flags in iter_unpack("<i22xBx", table[2:end]):
            lists[list_id] = [Level()] * LEVELS
            for depth in range(1 if flags & 1 else LEVELS):
                lists[list_id][depth], at = _level(self._tables, at)
        return lists

    def _place(self, name: str) -> tuple[int, ...]:
        return unpack_from("<II", self._main, 0x9A + 8 * _TABLES[name])

    def _table(self, name: str) -> bytes:
        start, size = self._place(name)
        return self._tables[start : start + size]

    def _read_pieces(self) -> Iterator[_Piece]:
        table, at = self._table("pieces"), 0
        while table[at] == 1:
            _, at = _counted(table, at + 1)
        count = (number(table[at + 1 : at + 5]) - 4) // 12
        starts = unpack_from(f"<{count + 1}I", table, at + 5)
        if starts[0] or starts[-1] > len(self._main) or list(starts) != sorted(starts):
            raise ValueError("its pieces do not fit its text")
        for place in range(count):
            [offset] = unpack_from("<I", table, at + 5 + 4 * (count + 1) + 8 * place + 2)
            is_narrow = offset >> 30 & 1
            yield _Piece(starts[place], starts[place + 1], (offset & 0x3FFFFFFF) >> is_narrow, 2 - is_narrow)

    def _text_of(self, piece: _Piece) -> str:
        """With surrogates still apart, since places in the text count each."""
        written = self._main[piece.offset : piece.offset + (piece.end - piece.start) * piece.width]
        return written.decode("cp1252", "replace") if piece.width == 1 else "".join(map(chr, array("H", written)))

    def _offset(self, at: int) -> tuple[_Piece, int]:
        piece = self._pieces[bisect_right(self._pieces, at, key=lambda each: each.start) - 1]
        return piece, piece.offset + (at - piece.start) * piece.width

    def _formats(self, kind: str) -> list[tuple[int, bytes]]:
        """From the pages of formatting: where in the file each stretch ends, and its properties."""
        table, formats = self._table(kind), []
        for page_number in {each for [each] in iter_unpack("<I", table[len(table) // 8 * 4 + 4 :])}:
            page = self._main[page_number * _PAGE : (page_number + 1) * _PAGE]
            count = page[-1]
            for place, end in enumerate(unpack_from(f"<{count}I", page, 4)):
                at = 2 * page[4 * (count + 1) + place * (1 if kind == "characters" else 13)]
                formats.append((end, _written(page, at, kind) if at else b""))
        return sorted(formats)


def number(operand: bytes) -> int:
    return int.from_bytes(operand, "little")


def properties(written: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(written):
        code, at = number(written[at : at + 2]), at + 2
        size = _OPERAND_BYTES[code >> 13]
        if code == _TABLE_DEFINITION:
            size, at = max(number(written[at : at + 2]) - 1, 0), at + 2
        elif not size:
            size, at = written[at], at + 1
        found[code], at = written[at : at + size], at + size
    return found


def string_at(data: bytes, at: int) -> tuple[str, int]:
    end = at + 2 + 2 * number(data[at : at + 2])
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


def _counted(data: bytes, at: int) -> tuple[bytes, int]:
    end = at + 2 + number(data[at : at + 2])
    return data[at + 2 : end], end


def _found(formats: list[tuple[int, bytes]], offset: int) -> tuple[bytes, int]:
    place = bisect_right(formats, offset, key=lambda each: each[0])
    return (formats[place][1], formats[place][0]) if place < len(formats) else (b"", 2**32)


def _written(page: bytes, at: int, kind: str) -> bytes:
    if kind == "characters":
        return page[at + 1 : at + 1 + page[at]]
    return page[at + 1 : at + 2 * page[at]] if page[at] else page[at + 2 : at + 2 + 2 * page[at + 1]]


def _style(written: bytes, fixed: int) -> tuple[Style, int]:
    """And the style that it is based on."""
    built_in, kind = unpack_from("<HH", written)
    name, at = string_at(written, fixed)
    first, at = _counted(written, at + 2)
    second, _ = _counted(written, at + at % 2)
    paragraph, character = (first[2:], second) if kind & 0xF == 1 else (b"", first if kind & 0xF == 2 else b"")
    return Style(_BUILT_IN_STYLES.get(built_in & 0xFFF, name), properties(paragraph), properties(character)), kind >> 4


def _level(table: bytes, at: int) -> tuple[Level, int]:
    start, kind, flags, character_bytes, paragraph_bytes = unpack_from("<iBB18xBB", table, at)
    template, end = string_at(table, at + 28 + character_bytes + paragraph_bytes)
    level = Level(template.translate(_PLACES), _NUMERALS.get(kind, "1"), start, bool(flags & 4), not flags & 8)
    return Level() if kind == _BULLET else level, end
