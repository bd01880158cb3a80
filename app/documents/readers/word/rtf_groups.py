"""RTF's syntax: groups of control words and text."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)|\\(.)|([{}])", re.DOTALL
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")


class Word(NamedTuple):
    name: str
    number: int | None = None


class Group(list["Group | Word | bytes"]):
    @property
    def name(self) -> str:
        """Its first control word, which says what a special group holds."""
        first = self[1:2] if self.is_optional else self[:1]
        return first[0].name if first and isinstance(first[0], Word) else ""

    @property
    def is_optional(self) -> bool:
        """A reader that does not know its name must skip it."""
        return self[:1] == [Word("*")]

    def groups(self, name: str | None = None) -> "list[Group]":
        return [each for each in self if isinstance(each, Group) and name in (None, each.name)]

    def inside(self, name: str) -> "list[Group]":
        """At any depth."""
        return [found for each in self.groups() for found in ([each] if each.name == name else each.inside(name))]

    def numbers(self) -> dict[str, int]:
        return {each.name: each.number or 0 for each in self if isinstance(each, Word)}

    def ascii(self) -> str:
        parts = (each.ascii() if isinstance(each, Group) and not each.is_optional else each for each in self)
        return "".join(
            each.decode("latin-1") if isinstance(each, bytes) else each
            for each in parts
            if isinstance(each, bytes | str)
        )


def parse(data: bytes) -> Group:
    """Raises ValueError for a file that is cut short."""
    open_groups = [Group()]
    at = data.index(b"{\\rtf", 0, 100)
    while token := _TOKEN.match(data, at):
        at = token.end()
        name, number, text, sign, brace = token.groups()
        if name == b"bin":
            at += abs(int(number or 0))
        elif name or sign:
            open_groups[-1].append(Word((name or sign).decode("latin-1"), int(number) if number else None))
        elif brace == b"{":
            open_groups[-1].append(inner := Group())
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
