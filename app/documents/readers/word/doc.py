"""Documents of Word 97-2003. The libraries that read them flatten superscripts, and show hidden text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from struct import unpack_from

from app.documents.content import Content
from app.documents.links import field_target
from app.documents.readers.numbering import LEVELS, Counts
from app.documents.readers.runs import Look, TextRun, link_runs
from app.documents.readers.word.doc_file import DocFile, Properties, Style, number, string_at
from app.documents.readers.word.manuscript import (
    LARGE_PICTURE,
    TWIPS_IN_A_CM,
    UNREAD_OBJECT,
    UNREAD_PICTURE,
    Edges,
    Manuscript,
    ManuscriptBlock,
    Note,
    Paragraph,
    StoryBuilder,
    comment,
)

# Properties of characters, then of paragraphs.
_DELETED, _STRUCK, _STRUCK_TWICE, _HIDDEN, _SCRIPT, _RAISED_BY = 0x0800, 0x0837, 0x2A53, 0x083C, 0x2A48, 0x4845
_FONT, _SYMBOL, _STYLE, _PLACE_IN_DATA, _IS_FORM_FIELD = 0x4A4F, 0x6A09, 0x4A30, 0x6A03, 0x0806
_IN_TABLE, _ENDS_ROW, _CELLS, _DEPTH, _SERIES, _OUTLINE = 0x2416, 0x2417, 0xD608, 0x260A, 0x460B, 0x2640

_PARAGRAPH = re.compile(r"[^\r\x07\x0c]*+[\r\x07\x0c]|.+", re.DOTALL)
_STRETCH = re.compile(r"[^\x00-\x08\x13-\x15]+|.", re.DOTALL)
_FIELD_START, _FIELD_RESULT, _FIELD_END = "\x13\x14\x15"
_SIGNS = dict.fromkeys(range(0x20)) | {0x09: "\t", 0x0B: "\n", 0x0E: "\n", 0x1E: "-"}
_SEPARATORS = 6  # the parts that come before the first section's headers
_MARGINS = ("Header", "Header", "Footer", "Footer", "Header", "Footer")
_NO_STYLE = Style("", {}, {})
_NO_ANSWER = 25
_LONGEST_LINK = 3_000


def read(data: bytes) -> Content:
    return _DocReader(DocFile(data)).content()


class _DocReader:
    def __init__(self, file: DocFile) -> None:
        self._file = file
        self._manuscript = Manuscript()
        self._fonts, self._styles, self._series = dict(enumerate(file.fonts())), file.styles(), file.series()
        self._counts: defaultdict[int, Counts] = defaultdict(Counts)
        self._notes = {
            mark: (story, part)
            for story in ("footnotes", "endnotes", "comments")
            for mark, part in zip(file.marks_of(story), file.parts_of(story), strict=False)
        }

    def content(self) -> Content:
        body = [*self._blocks(self._file.stories["body"]), *self._blocks(self._file.stories["boxes"])]
        for place, part in enumerate(self._file.parts_of("margins")[_SEPARATORS:]):
            self._manuscript.add_margin(_MARGINS[place % len(_MARGINS)], self._blocks(part))
        return self._manuscript.content(body)

    def _blocks(self, part: range) -> list[ManuscriptBlock]:
        story = StoryBuilder()
        fields: list[bool] = []  # for each open field, whether its instruction is still being read
        for found in _PARAGRAPH.finditer(self._file.text, part.start, part.stop):
            index, own = self._file.paragraph_at(found.end() - 1)
            style = self._styles.get(index, _NO_STYLE)
            settings = {code: number(operand) for code, operand in (style.paragraph | own).items()}
            if settings.get(_ENDS_ROW):
                story.end_row(_edges(own.get(_CELLS, b"")))
                continue
            paragraph = self._manuscript.paragraph(self._pieces(*found.span(), style, fields), style.name)
            self._number(paragraph, settings)
            story.add(paragraph, is_in_table=bool(settings.get(_IN_TABLE)))
            if found[0].endswith("\x07"):
                story.end_cell()
        story.add(Paragraph(""), is_in_table=False)
        return story.blocks

    def _number(self, paragraph: Paragraph, settings: dict[int, int]) -> None:
        paragraph.level = (settings.get(_OUTLINE, 9) + 1) % 10
        if 0 < settings.get(_SERIES, 0) <= len(self._series):
            list_id, levels, restarted = self._series[settings[_SERIES] - 1]
            while restarted:
                self._counts[list_id].restart(restarted.pop())
            paragraph.depth = min(settings.get(_DEPTH, 0), LEVELS - 1)
            paragraph.marker = self._counts[list_id].next_marker(levels, paragraph.depth)

    def _pieces(self, at: int, end: int, style: Style, fields: list[bool]) -> Iterator[TextRun | Note]:
        while at < end:
            own, stop = self._file.characters_at(at)
            stop = min(max(stop, at + 1), end)
            look = self._look(
                style.character | self._styles.get(number(own.get(_STYLE, b"\xff\xff")), _NO_STYLE).character, own
            )
            for found in _STRETCH.finditer(self._file.text, at, stop):
                yield from self._link(found)
                if not _follow_field(found[0], fields) and not number(own.get(_DELETED, b"")) & 1:
                    yield from self._stretch(found, look, own, is_instruction=any(fields))
            at = stop

    def _link(self, found: re.Match[str]) -> Iterator[TextRun]:
        """Where a field's result starts or ends, if the field is a link."""
        if found[0] in (_FIELD_RESULT, _FIELD_END):
            start = self._file.text.rfind(_FIELD_START, max(found.start() - _LONGEST_LINK, 0), found.start())
            field = self._file.text[start + 1 : found.start()] if start >= 0 else ""
            yield link_runs("" if _FIELD_END in field else field_target(field))[found[0] == _FIELD_END]

    def _stretch(
        self, found: re.Match[str], look: Look, own: Properties, *, is_instruction: bool
    ) -> Iterator[TextRun | Note]:
        if found[0] == "\x01" and _IS_FORM_FIELD in own:
            yield TextRun(_answer(self._file.data, number(own.get(_PLACE_IN_DATA, b""))), look)
        elif is_instruction:
            if found[0].lstrip().startswith("EMBED"):
                self._manuscript.omissions.add(UNREAD_OBJECT)
        elif found[0] == "\x01" and _is_large(self._file.data, number(own.get(_PLACE_IN_DATA, b""))):
            self._manuscript.omissions.add(UNREAD_PICTURE)
        elif note := self._notes.pop(found.start(), None):
            story, blocks = note[0], self._blocks(note[1])
            is_endnote = story == "endnotes"
            yield (
                comment("", blocks)
                if story == "comments"
                else Note(blocks, self._manuscript.next_mark(is_endnote=is_endnote))
            )
        elif _SYMBOL in own:
            font, code = unpack_from("<HH", own[_SYMBOL])
            yield TextRun(chr(code) * len(found[0].strip("\r")), look._replace(font=self._fonts.get(font, "")))
        else:
            yield TextRun(found[0].translate(_SIGNS), look)

    def _look(self, inherited: Properties, own: Properties) -> Look:
        def is_on(code: int) -> bool:
            """0x80 is "as the style has it", and 0x81 the opposite."""
            in_style, here = bool(number(inherited.get(code, b"")) & 1), number(own.get(code, b"\x80"))
            return in_style != bool(here & 1) if here & 0x80 else bool(here)

        both = inherited | own
        is_raised = 5 < number(both.get(_RAISED_BY, b"")) < 2**15  # in half-points
        rise = {1: 1, 2: -1}.get(number(both.get(_SCRIPT, b"")), int(is_raised))
        font = self._fonts.get(number(both.get(_FONT, b"")), "")
        return Look(rise, is_on(_STRUCK) or is_on(_STRUCK_TWICE), is_on(_HIDDEN), font)


def _follow_field(stretch: str, fields: list[bool]) -> bool:
    if stretch == _FIELD_START:
        fields.append(True)
    elif stretch in (_FIELD_RESULT, _FIELD_END):
        fields[-1:] = [False] if stretch == _FIELD_RESULT else []
    return stretch in (_FIELD_START, _FIELD_RESULT, _FIELD_END)


def _edges(definition: bytes) -> Edges:
    if not definition:
        return Edges()
    count = definition[0]
    flags = [number(definition[at : at + 2]) for at in range(3 + 2 * count, len(definition), 20)]
    return Edges(
        list(unpack_from(f"<{count + 1}h", definition, 1)),
        merged_up={cell for cell, each in enumerate(flags) if each >> 5 & 3 == 1},
        merged_left={cell for cell, each in enumerate(flags) if each & 3 == 2},
    )


def _is_large(data: bytes, at: int) -> bool:
    """From a picture's PICF, which gives its size and its scale in thousandths."""
    width, height, across, down = (number(data[place : place + 2]) for place in range(at + 28, at + 36, 2))
    return width * across * height * down > LARGE_PICTURE * (1000 * TWIPS_IN_A_CM) ** 2


def _answer(data: bytes, at: int) -> str:
    """What a check box or a drop-down list shows, from its FFData."""
    at += number(data[at + 4 : at + 6])
    flags = number(data[at + 4 : at + 6])
    kind, answer = flags & 3, flags >> 2 & 31
    if data[at : at + 4] != b"\xff" * 4 or not kind:
        return ""
    at = string_at(data, at + 10)[1] + 2
    answer, at = number(data[at : at + 2]) if answer == _NO_ANSWER else answer, at + 2
    if kind == 1:
        return "☒" if answer else "☐"
    for _ in range(5):  # its format, its two texts of help and its two macros
        at = string_at(data, at)[1] + 2
    choice, at = "", at + 6
    for _ in range(min(answer, _NO_ANSWER) + 1):
        choice, at = string_at(data, at)
    return choice
