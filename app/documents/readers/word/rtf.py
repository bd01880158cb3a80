"""Rich Text Format."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from app.documents.content import Content
from app.documents.links import field_target
from app.documents.readers.decoding import code_page
from app.documents.readers.equations import office_math
from app.documents.readers.runs import Look, TextRun, link_runs
from app.documents.readers.word.manuscript import (
    LARGE_PICTURE,
    TWIPS_IN_A_CM,
    UNREAD_OBJECT,
    UNREAD_PICTURE,
    Edges,
    Manuscript,
    ManuscriptBlock,
    Note,
    StoryBuilder,
    comment,
    in_one_line,
)

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)|\\(.)|([{}])", re.DOTALL
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")

_SIGNS = {"tab": "\t", "line": "\n", "~": " ", "_": "-", "emdash": "—", "endash": "–", "bullet": "•"}
_SIGNS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " "}
_PARAGRAPH_ENDS = {"par", "\n", "\r", "sect", "page", "nestcell"}
_UNSEEN = {"fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable", "nonshppict"}
_UNSEEN |= {"shprslt", "mmathPict", "nonesttables", "xe", "tc", "ftnsep", "ftnsepc", "aftnsep", "aftnsepc"}
_CODE_PAGES = {77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255}
_CODE_PAGES |= {178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 2: 28591}
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,4})\s+\\f\s*"([^"]*)"')
_NO_ANSWER = 25


class _ControlWord(NamedTuple):
    name: str
    number: int | None = None


class _RtfGroup(list["_RtfGroup | _ControlWord | bytes"]):
    @property
    def name(self) -> str:
        """Its first control word, which says what a special group holds."""
        first = self[1:2] if self.is_optional else self[:1]
        return first[0].name if first and isinstance(first[0], _ControlWord) else ""

    @property
    def is_optional(self) -> bool:
        """A reader that does not know its name must skip it."""
        return self[:1] == [_ControlWord("*")]

    def groups(self, name: str | None = None) -> "list[_RtfGroup]":
        return [each for each in self if isinstance(each, _RtfGroup) and name in (None, each.name)]

    def inside(self, name: str) -> "list[_RtfGroup]":
        """At any depth."""
        return [found for each in self.groups() for found in ([each] if each.name == name else each.inside(name))]

    def numbers(self) -> dict[str, int]:
        return {each.name: each.number or 0 for each in self if isinstance(each, _ControlWord)}

    def ascii(self) -> str:
        parts = (each.ascii() if isinstance(each, _RtfGroup) and not each.is_optional else each for each in self)
        return "".join(
            each.decode("latin-1") if isinstance(each, bytes) else each
            for each in parts
            if isinstance(each, bytes | str)
        )


def _parse(data: bytes) -> _RtfGroup:
    """Raises ValueError for a file that is cut short."""
    open_groups = [_RtfGroup()]
    at = data.index(b"{\\rtf", 0, 100)
    while token := _TOKEN.match(data, at):
        at = token.end()
        name, number, text, sign, brace = token.groups()
        if name == b"bin":
            at += abs(int(number or 0))
        elif name or sign:
            open_groups[-1].append(_ControlWord((name or sign).decode("latin-1"), int(number) if number else None))
        elif brace == b"{":
            open_groups[-1].append(inner := _RtfGroup())
            open_groups.append(inner)
        elif brace:
            closed = open_groups.pop()
            if len(open_groups) == 1:
                return closed
        elif open_groups[-1].name not in ("pict", "objdata") and (unescaped := _ESCAPE.sub(_unescaped, text)):
            open_groups[-1].append(unescaped)
    raise ValueError("a group is never closed")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if escape[1] else escape[2] or b""


@dataclass
class _Format:
    """What a group may change, until it closes."""

    look: Look = field(default_factory=Look)
    encoding: str = "cp1252"
    fallback_bytes: int = 1  # that follow each Unicode character, for readers without Unicode
    is_deleted: bool = False
    paragraph: dict[str, int] = field(default_factory=dict)


class _Text(StoryBuilder):
    """The body, a note or a header, as far as it has been read."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[TextRun | Note] = []
        self.anchored: list[ManuscriptBlock] = []
        self.marker = ""
        self.edges = Edges()


def read(data: bytes) -> Content:
    return _RtfReader(_parse(data)).content()


class _RtfReader:
    def __init__(self, root: _RtfGroup) -> None:
        self._root = root
        self._manuscript = Manuscript()
        settings = root.numbers()
        self._code_page = settings.get("ansicpg") or (10000 if "mac" in settings else 1252)
        fonts = (font for table in root.groups("fonttbl") for font in table.groups() or [table])
        self._fonts = {font.numbers().get("f"): self._font(font) for font in fonts}
        styles = (style for table in root.groups("stylesheet") for style in table.groups() if not style.is_optional)
        self._styles = {style.numbers().get("s", 0): style.ascii().strip("; ") for style in styles}
        self._plain = _Format(encoding=code_page(self._code_page))
        self._author = ""

    def content(self) -> Content:
        titles = (title for info in self._root.groups("info") for title in info.groups("title"))
        title = "".join(in_one_line(self._blocks(each, self._plain)) for each in titles)
        return self._manuscript.content(self._blocks(self._root, self._plain), title)

    def _font(self, entry: _RtfGroup) -> tuple[str, str]:
        """Its name and its encoding."""
        page = _CODE_PAGES.get(entry.numbers().get("fcharset", 1), self._code_page)
        return entry.ascii().partition(";")[0].strip(), code_page(page)

    def _blocks(self, group: _RtfGroup, outer: _Format) -> list[ManuscriptBlock]:
        text = _Text()
        last = self._walk(group, replace(outer, look=Look(font=outer.look.font), paragraph={}), text)
        self._end_paragraph(last, text, is_in_table=False)
        return text.blocks

    def _walk(self, group: _RtfGroup, outer: _Format, text: _Text) -> _Format:
        now, skipped = replace(outer), 0
        for token in group:
            if isinstance(token, _RtfGroup):
                self._group(token, now, text)
            elif isinstance(token, bytes):
                _write(token[skipped:].decode(now.encoding, errors="replace"), now, text)
            elif token.name == "u":
                _write(chr((token.number or 32) % 2**16), now, text)
            elif token.name in _SIGNS:
                _write(_SIGNS[token.name], now, text)
            else:
                self._set_format(token, now)
                self._set_structure(token, now, text)
            skipped = now.fallback_bytes if isinstance(token, _ControlWord) and token.name == "u" else 0
        return now

    def _group(self, group: _RtfGroup, now: _Format, text: _Text) -> None:
        name = group.name
        if name in ("listtext", "pntext"):
            label = in_one_line(self._blocks(group, now))
            text.marker = label if re.search(r"\w", label) and label not in ("o", "ο") else "-"
        elif name in ("footnote", "annotation", "atnauthor"):
            self._note(group, now, text)
        elif name.rstrip("lf") in ("header", "headerr", "footer", "footerr"):
            self._manuscript.add_margin(name[:6].capitalize(), self._blocks(group, now))
        elif name in ("shpinst", "do"):
            boxes = (*group.inside("shptxt"), *group.inside("dptxbxtext"))
            text.anchored += (block for box in boxes for block in self._blocks(box, now))
        elif name == "field":
            opening, closing = link_runs(field_target("".join(each.ascii() for each in group.groups("fldinst"))))
            text.pieces += [opening] * bool(opening.text)
            self._walk(group, now, text)
            text.pieces += [closing] * bool(closing.text)
        elif name == "fldinst":
            text.pieces += self._field(group, now)
        elif name in ("moMath", "moMathPara"):
            _write(office_math(self._math(group, Element("oMath"), now)), now, text)
        elif name in ("object", "pict", "shppict"):
            self._warn_of(group)
        elif name not in _UNSEEN and not group.is_optional:
            self._walk(group, now, text)

    def _warn_of(self, group: _RtfGroup) -> None:
        if group.name == "object":
            self._manuscript.omissions.add(UNREAD_OBJECT)
        for size in (picture.numbers() for picture in group.groups("pict") or [group]):
            width, height = (
                size.get(f"pic{side}goal", 0) * size.get(f"picscale{axis}", 100) / 100 for side, axis in ("wx", "hy")
            )
            if width * height > LARGE_PICTURE * TWIPS_IN_A_CM**2:
                self._manuscript.omissions.add(UNREAD_PICTURE)

    def _note(self, group: _RtfGroup, now: _Format, text: _Text) -> None:
        blocks = self._blocks(group, now)
        if group.name == "atnauthor":
            self._author = in_one_line(blocks)
        elif group.name == "annotation":
            text.pieces.append(comment(self._author, blocks))
        elif not (now.is_deleted or now.look.is_struck):
            text.pieces.append(Note(blocks, self._manuscript.next_mark(is_endnote="ftnalt" in group.numbers())))

    def _field(self, instruction: _RtfGroup, now: _Format) -> list[TextRun]:
        """What a field shows that it does not also save as text."""
        if symbol := _SYMBOL_FIELD.match(instruction.ascii()):
            return [TextRun(chr(int(symbol[1])), now.look._replace(font=symbol[2]))]
        for form in instruction.inside("formfield"):
            settings = {name: value for each in (form, *form.groups()) for name, value in each.numbers().items()}
            answer = settings.get("ffres", _NO_ANSWER)
            answer = settings.get("ffdefres", 0) if answer == _NO_ANSWER else answer
            choices = ["☐", "☒"] if settings.get("fftype") == 1 else [each.ascii() for each in form.inside("ffl")]
            return [TextRun(choice, now.look) for choice in choices[answer : answer + 1]]
        if "FORMCHECKBOX" in instruction.ascii():
            self._manuscript.omissions.add("it does not record which of its check boxes are ticked")
        return []

    def _math(self, group: _RtfGroup, parent: Element, now: _Format) -> Element:
        """Its groups are named after the tags that a .docx file has, with an m in front."""
        if group.name == "mr" or not group.groups():
            words = in_one_line(self._blocks(_RtfGroup(each for each in group if each != _ControlWord("*")), now))
            parent.set("val", words)
            SubElement(parent, "t").text = words
        for inner in () if group.name == "mr" else group.groups():
            self._math(inner, SubElement(parent, inner.name[1:] if inner.name.startswith("m") else "run"), now)
        return parent

    def _set_format(self, word: _ControlWord, now: _Format) -> None:
        is_on = word.number != 0
        match word.name:
            case "plain":
                now.look, now.encoding, now.is_deleted = Look(), self._plain.encoding, False
            case "super" | "sub" | "nosupersub":
                now.look = now.look._replace(rise={"super": 1, "sub": -1}.get(word.name, 0))
            case "up" if (word.number or 6 * is_on) > 5:  # in half-points
                now.look = now.look._replace(rise=1)
            case "strike" | "striked":
                now.look = now.look._replace(is_struck=is_on)
            case "v":
                now.look = now.look._replace(is_hidden=is_on)
            case "deleted":
                now.is_deleted = is_on
            case "uc":
                now.fallback_bytes = abs(word.number or 0)
            case "f" if font := self._fonts.get(word.number):
                now.look, now.encoding = now.look._replace(font=font[0]), font[1]

    def _set_structure(self, word: _ControlWord, now: _Format, text: _Text) -> None:
        if word.name in ("pard", "s", "outlinelevel", "ilvl", "intbl"):
            now.paragraph = {} if word.name == "pard" else now.paragraph | {word.name: word.number or 0}
        elif word.name in _PARAGRAPH_ENDS:
            self._end_paragraph(now, text, is_in_table="intbl" in now.paragraph)
        elif word.name == "cell":
            self._end_paragraph(now, text, is_in_table=True)
            text.end_cell()
        elif word.name == "row":
            text.end_row(text.edges)
        elif word.name == "trowd":
            text.edges = Edges()
        elif word.name == "trleft":
            text.edges.at[0] = word.number or 0
        elif word.name in ("clvmrg", "clmrg"):
            (text.edges.merged_up if word.name == "clvmrg" else text.edges.merged_left).add(len(text.edges.at) - 1)
        elif word.name == "cellx":
            text.edges.at.append(word.number or 0)

    def _end_paragraph(self, now: _Format, text: _Text, *, is_in_table: bool) -> None:
        paragraph = self._manuscript.paragraph(text.pieces, self._styles.get(now.paragraph.get("s", 0), ""))
        paragraph.marker, paragraph.depth = text.marker, min(now.paragraph.get("ilvl", 0), 8)
        paragraph.level = (now.paragraph.get("outlinelevel", 9) + 1) % 10
        for block in (paragraph, *text.anchored):
            text.add(block, is_in_table=is_in_table)
        text.pieces, text.anchored, text.marker = [], [], ""


def _write(words: str, now: _Format, text: _Text) -> None:
    if not now.is_deleted:
        text.pieces.append(TextRun(words, now.look))
