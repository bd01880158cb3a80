"""reStructuredText, with what Sphinx adds to it.

Docutils takes ten times as long, and drops the directives and roles that it does not know.
"""

import csv
import re
from dataclasses import dataclass

from app.documents.content import Content, code, heading, iso_date, item, joined, left_out, one_line, paragraph
from app.documents.readers.decoding import decode
from app.documents.readers.rst.inline import Inline
from app.documents.readers.rst.tables import GRID_BORDER, SIMPLE_BORDER, drawn_grid, simple_grid, simple_table_end
from app.documents.readers.tables import Grid, table_lines
from app.domain.errors import TooLarge
from app.domain.notice import Notice

MAX_NESTING = 50

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+")
_HEADER_FIELD = re.compile(r":?([A-Za-z][\w -]{0,40}):(?: +(.*)|$)")
_ITEM = re.compile(r"(?:[-*+•]|(?P<number>\(?(?:\d{1,9}|#|[a-zA-Z]|[ivx]{2,6}|[IVX]{2,6})[.)]))(?: +|$)")
_FIELD = re.compile(r":([^:`\s][^:`]*):(?: +|$)")
_DIRECTIVE = re.compile(r"\.\. +([\w:+.-]+?) ?::(?: +|$)")
_NOTE = re.compile(r"\.\. +\[([^\]\s]+)\](?: +|$)")

_CODE = {"code", "code-block", "sourcecode", "parsed-literal", "productionlist", "doctest", "testcode", "testoutput"}
_UNSEEN = {"contents", "highlight", "image", "index", "meta", "module", "currentmodule", "raw", "role", "sectnum"}
_UNSEEN |= {"default-role", "toctree", "tabularcolumns", "testsetup", "testcleanup", "rst-class"}
_TRANSPARENT = {"figure", "container", "only", "glossary", "epigraph", "pull-quote", "compound", "hlist"}
_TITLED = {"admonition", "topic", "sidebar", "rubric", "table", "math", "describe", "option", "envvar", "cmdoption"}
_OBJECTS = {"function", "class", "method", "attribute", "data", "exception", "decorator", "property", "classmethod"}
_LABELS = {
    "versionadded": "New in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
    "seealso": "See also:",
}


def read(data: bytes) -> Content:
    source = decode(data)
    lines = [line.rstrip() for line in source.expandtabs().strip("\n").splitlines()]
    reader = _RstReader(Inline(source))
    fields, start = _header(lines)
    header = [f"{name}: {reader.inline(value)}".rstrip() for name, value in fields]
    text = joined([*header, "", *reader.blocks(lines[start:], 0)])
    declared = {name.lower(): reader.inline(value) for name, value in fields}
    return Content(declared.get("title", ""), text, iso_date(declared.get("date", "")), warnings=reader.warnings)


def _header(lines: list[str]) -> tuple[list[tuple[str, str]], int]:
    """The "Key: value" lines that open a PEP, and the line after them."""
    fields: list[tuple[str, str]] = []
    end = _paragraph_end(lines, 0)
    for line in lines[:end]:
        if field := _HEADER_FIELD.fullmatch(line):
            fields.append((field[1], field[2] or ""))
        elif fields and line.startswith(" "):
            fields[-1] = (fields[-1][0], fields[-1][1] + line)
        else:
            return [], 0
    return (fields, end) if len(fields) > 1 else ([], 0)


@dataclass
class _Directive:
    name: str
    argument: list[str]
    options: dict[str, str]
    body: list[str]


class _RstReader:
    """Each kind of block is read from `lines[at]`, and gives its blocks and the line after it."""

    def __init__(self, inline: Inline) -> None:
        self.inline = inline
        self.warnings: list[Notice] = []
        self._adornments: list[str] = []  # a title's level is the order in which its kind of underline first came

    def blocks(self, lines: list[str], depth: int) -> list[str]:
        if depth > MAX_NESTING:
            raise TooLarge(f"its blocks are nested deeper than the limit of {MAX_NESTING}")
        blocks: list[str] = []
        at = _next_filled(lines, 0)
        while at < len(lines):
            read, at = self._block(lines, at, depth + 1)
            blocks += read
            at = _next_filled(lines, at)
        return blocks

    def _block(self, lines: list[str], at: int, depth: int) -> tuple[list[str], int]:
        line = lines[at]
        if line.startswith(" "):
            quote, end = _indented(lines, at)
            return self.blocks(quote, depth), end
        if found := self._title(lines, at) or self._table(lines, at, depth):
            return found
        if line == ".." or line.startswith((".. ", "__ ")):
            return self._explicit(lines, at, depth)
        if _opens_item(lines, at):
            return self._list(lines, at, depth)
        if field := _FIELD.match(line):
            body, end = _hanging(lines, at, field.end())
            return item(f"{field[1]}:", self.blocks(body, depth)), end
        return self._prose(lines, at, depth)

    def _title(self, lines: list[str], at: int) -> tuple[list[str], int] | None:
        first, second, third = [*lines[at : at + 3], "", ""][:3]
        if _ADORNMENT.fullmatch(first) and second and third == first:
            text, kind, end = second, first[0] * 2, at + 3
        elif _ADORNMENT.fullmatch(second) and len(second) >= min(len(first), 4):
            text, kind, end = first, second[0], at + 2
        else:
            return ([], at + 1) if _ADORNMENT.fullmatch(first) and len(first) > 3 and not second else None
        if kind not in self._adornments:
            self._adornments.append(kind)
        return [heading(self._adornments.index(kind) + 1, self.inline(text))], end

    def _table(self, lines: list[str], at: int, depth: int) -> tuple[list[str], int] | None:
        if GRID_BORDER.fullmatch(lines[at]):
            end = _paragraph_end(lines, at)
            found = drawn_grid(lines[at:end])
        elif SIMPLE_BORDER.fullmatch(lines[at]):
            end = simple_table_end(lines, at)
            found = simple_grid(lines[at:end])
        else:
            return None
        if found is None:
            return code("\n".join(lines[at:end])), end
        grid, header_rows = found
        grid.rows = [[self._cell(cell.split("\n"), depth) for cell in row] for row in grid.rows]
        return table_lines(grid, header_rows), end

    def _cell(self, lines: list[str], depth: int) -> str:
        if len(lines) == 1:
            return self.inline(lines[0])
        return one_line(" ".join(self.blocks(_dedented(lines), depth)).replace("```", ""))

    def _list(self, lines: list[str], at: int, depth: int) -> tuple[list[str], int]:
        blocks: list[str] = []
        count = 0
        while at < len(lines) and (marker := _opens_item(lines, at)):
            count += 1
            body, at = _hanging(lines, at, marker.end())
            blocks += item((marker["number"] or "-").replace("#", str(count)), self.blocks(body, depth))
            at = _next_filled(lines, at)
        return [*blocks, ""], at

    def _prose(self, lines: list[str], at: int, depth: int) -> tuple[list[str], int]:
        if lines[at].startswith(">>>"):
            end = _paragraph_end(lines, at)
            return code("\n".join(lines[at:end])), end
        if lines[at].startswith("| "):
            end = _paragraph_end(lines, at)
            return [paragraph(self.inline(line)) for line in re.split(r"(?m)^\|", "\n".join(lines[at:end]))[1:]], end
        end = next((below for below in range(at + 1, len(lines)) if lines[below][:1] in ("", " ")), len(lines))
        text = "\n".join(lines[at:end])
        if text.endswith("::"):
            lead = paragraph(self.inline(text[:-2] if text[-3:-2] in ("", " ", "\n") else text[:-1]))
            literal, end = _literal(lines, _next_filled(lines, end))
            return [*([lead] if lead else []), *code("\n".join(literal))], end
        if end == at + 1 and end < len(lines) and lines[end]:
            body, end = _indented(lines, end)
            return ["", paragraph(self.inline(text)), *self.blocks(body, depth), ""], end
        return [paragraph(self.inline(text))], end

    def _explicit(self, lines: list[str], at: int, depth: int) -> tuple[list[str], int]:
        """A note or a directive. Anything else that starts with two dots is a comment or a link's target."""
        if lines[at : at + 2] == ["..", ""]:
            return [], at + 1
        opening = _NOTE.match(lines[at]) or _DIRECTIVE.match(lines[at])
        rest, end = _indented(lines, at + 1)
        if opening is None:
            return [], end
        body = [lines[at][opening.end() :], *rest]
        if opening.re is _NOTE:
            return item(self.inline.note(opening[1]), self.blocks(body, depth)), end
        return self._directive(_directive(opening[1].lower(), body), depth), end

    def _directive(self, directive: _Directive, depth: int) -> list[str]:
        name, body = directive.name, directive.body
        argument = self.inline(" ".join(directive.argument))
        title = [paragraph(argument)] if argument else []
        if name in ("include", "literalinclude") or "file" in directive.options:
            self.warnings.append(
                left_out(f"{directive.options.get('file', argument)}, which it includes, was not read")
            )
        elif name in _CODE:
            caption = [paragraph(self.inline(directive.options["caption"]))] if "caption" in directive.options else []
            return [*caption, *code("\n".join([*directive.argument[1:], *body]))]
        elif name in ("list-table", "csv-table"):
            return [*title, *self._listed_table(directive, depth)]
        elif name in _TRANSPARENT:
            return self.blocks(body, depth)
        elif name in _TITLED or name in _OBJECTS or ":" in name:
            return ["", *title, *self.blocks(body, depth), ""]
        elif name not in _UNSEEN:
            label = _LABELS.get(name) or f"{name.replace('-', ' ').capitalize()}:"
            return item(label, self.blocks([*directive.argument, "", *body], depth)) or [label.rstrip(":")]
        return []

    def _listed_table(self, directive: _Directive, depth: int) -> list[str]:
        options = directive.options
        if directive.name == "list-table":
            rows = [[self._cell(cell, depth) for cell in _items(row)] for row in _items(directive.body)]
        else:
            written = [f"{line}\n" for line in (options.get("header"), *directive.body) if line]
            separator = {"tab": " ", "space": " "}.get(options.get("delim", ""), options.get("delim") or ",")[0]
            parsed = csv.reader(written, delimiter=separator, skipinitialspace=True)
            rows = [list(map(self.inline, row)) for row in parsed]
        declared = options.get("header-rows", "")[:2]
        return table_lines(Grid(rows, []), int(declared) if declared.isdecimal() else 0)


def _directive(name: str, lines: list[str]) -> _Directive:
    end = _paragraph_end(lines, 1)
    directive = _Directive(name, lines[:1], {}, lines[end:])
    for line in lines[1:end]:
        if option := _FIELD.match(line):
            directive.options[option[1]] = line[option.end() :]
        elif directive.options:
            directive.options[next(reversed(directive.options))] += line
        else:
            directive.argument.append(line)
    return directive


def _opens_item(lines: list[str], at: int) -> re.Match[str] | None:
    """A paragraph may start with "A." or "2024." too, but its second line is not indented."""
    marker, below = _ITEM.match(lines[at]), lines[at + 1] if at + 1 < len(lines) else ""
    return marker if marker and (not marker["number"] or below[:1] in ("", " ") or _ITEM.match(below)) else None


def _items(lines: list[str]) -> list[list[str]]:
    items = []
    lines = _dedented(lines)
    at = _next_filled(lines, 0)
    while at < len(lines):
        marker = _ITEM.match(lines[at])
        body, end = _hanging(lines, at, marker.end() if marker else 0)
        items.append(body)
        at = _next_filled(lines, end)
    return items


def _literal(lines: list[str], at: int) -> tuple[list[str], int]:
    """Indented, or quoted with the same sign on each line."""
    if at < len(lines) and lines[at][0] in ">$%#":
        end = _paragraph_end(lines, at)
        return lines[at:end], end
    return _indented(lines, at)


def _hanging(lines: list[str], at: int, width: int) -> tuple[list[str], int]:
    """What follows a marker of this width, and the indented lines below it."""
    rest, end = _indented(lines, at + 1, width)
    return [lines[at][width:], *rest], end


def _indented(lines: list[str], at: int, most: int | None = None) -> tuple[list[str], int]:
    end = at
    while end < len(lines) and lines[end][:1] in ("", " "):
        end += 1
    while end > at and not lines[end - 1]:
        end -= 1
    return _dedented(lines[at:end], most), end


def _dedented(lines: list[str], most: int | None = None) -> list[str]:
    indents = [len(line) - len(line.lstrip(" ")) for line in lines if line]
    margin = min(indents if most is None else [most, *indents], default=0)
    return [line[margin:] for line in lines]


def _paragraph_end(lines: list[str], at: int) -> int:
    while at < len(lines) and lines[at]:
        at += 1
    return at


def _next_filled(lines: list[str], at: int) -> int:
    while at < len(lines) and not lines[at]:
        at += 1
    return at
