"""The headings, paragraphs, items, rows and code of a text in Markdown, HTML or neither, as spans of it.

A Markdown parser gives no offsets within a line, and takes plain text with a paragraph on each line for one paragraph.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from app.domain.sources import Span
from app.text.scripts import CJK

NOTE_LABEL = "[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,4}|[ⁱᵛˣˡ]{1,7}"

_SHORT_LINE, _UNWRAPPED_LINE = 45, 160
_LINE = re.compile(r"^(?:[ \t]*>)*(?P<indent>[^\S\n]*)(?P<words>[^\n]*)", re.MULTILINE)
_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,}) *([\w+#.-]*)")
_HEADING = re.compile(r"(#{1,6})\s+")
_ITEM = re.compile(r"(?:[-*+•◦▪‣●–]\s+(?:\[[ xX]\] )?|\(?(\d{1,4})(?:[.)]\s+|、\s*))(?=\S)")
_NOTE = re.compile(rf"[\[【]\^?[^\[\]【】\n]{{1,60}}[\]】]:|[\[【]\d{{1,4}}[\]】](?!\()|(?:{NOTE_LABEL})")
_RULE = re.compile(r"([-=*_~])(?: ?\1){2,}")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|\s]+")
_BAR = re.compile(r"(?<!\\)\|")
_STOP = re.compile(r"""[.!?:。！？：]["'”’)）*]*$""")
_CITED_END = re.compile(r"(?:\]|https?://\S+)\.?$")
_UNSPACED = re.compile(f"[{CJK}]")
_PROGRAM = re.compile(r"[=;{}]\s*$|\w\(| = |^\$ |^#")
_FRONT_MATTER = re.compile(r"\A---\s*\n[\w-]+:.{0,10000}?\n---(?=\s)", re.DOTALL)
_HTML = re.compile(
    r"(?P<literal>^ *```.*?(?:^ *```|\Z)|`[^`\n]+`)|(?P<unseen><!--.*?(?:-->|\Z)|<(?P<whole>script|style|head)\b"
    r".*?(?:</(?P=whole)>|\Z))|(?P<row><tr\b.*?(?:</tr>|\Z))|(?P<code><pre\b[^<>]*>(?:<code[^<>]*>)?|(?:</code>)?</pre>)"
    r"|<(?P<closing>/)?(?P<tag>h[1-6]|li|p|div|[ou]l|table|t(?:head|body)|blockquote|section|article|main|body|html"
    r"|details|summary|!doctype)(?:\s[^<>]*)?>",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_HTML_CELL = re.compile(r"(?P<bar><t[dh]\b[^<>]*>|</tr>)|</t[dh]>|</?(?:tr|p|div)\b[^<>]*>|\n", re.IGNORECASE)


@dataclass
class GivenBlock:
    """`level` is a heading's rank, or how far an item is indented."""

    kind: Literal["heading", "paragraph", "item", "header", "row", "code"]
    span: Span
    level: int = 0
    number: int | None = None
    cells: list[Span] = field(default_factory=list)
    language: str = ""


def as_markdown(text: str) -> str:
    """Of the same length, so that offsets hold: with Markdown's marks for HTML's, and without what is not shown."""
    text = re.sub("\r(?!\n)|[\f\u2028\u2029]", "\n", text).replace("\r", " ").replace("\ufeff", " ")
    return _HTML.sub(_in_markdown, _FRONT_MATTER.sub(lambda found: " " * len(found[0]), text))


def blocks_of(text: str) -> list[GivenBlock]:
    """Of what `as_markdown` gives."""
    blocks: list[GivenBlock] = []
    lines = _LINE.finditer(text)
    above = ""
    for line in lines:
        words = line["words"].rstrip()
        span = Span(line.start("words"), line.start("words") + len(words))
        last = blocks[-1] if above and blocks else None
        if fence := _FENCE.match(words):
            blocks.append(GivenBlock("code", _fenced(line, fence[1], lines), language=fence[2]))
        elif _RULE.fullmatch(words) or _TABLE_RULE.fullmatch(words):
            _underline(last, above, words, text)
        elif words and _is_indented_code(line, blocks):
            blocks.append(GivenBlock("code", Span(blocks.pop().span.start if last else line.start(), span.end)))
        elif words:
            block = _opened(words, span, len(line["indent"].expandtabs(4)), last, text)
            if last and block.kind == "paragraph" and _runs_on(last, above, words):
                last.span = Span(last.span.start, span.end)
            else:
                blocks.append(block)
        above = "" if fence or _RULE.fullmatch(words) else words
    return blocks


def _in_markdown(found: re.Match[str]) -> str:
    if found["literal"]:
        return found[0]
    if found["row"]:
        return "\n" + _HTML_CELL.sub(lambda part: ("|" if part["bar"] else "").ljust(len(part[0])), found[0])[1:]
    tag = (found["tag"] or "").lower()
    opening = "\n- " if tag == "li" else f"\n{'#' * min(int(tag[1]), 2)} " if re.fullmatch(r"h\d", tag) else ""
    mark = "" if found["unseen"] else "\n```\n" if found["code"] else (not found["closing"] and opening) or "\n\n"
    return mark.rjust(len(found[0]))


def _fenced(opening: re.Match[str], fence: str, lines: Iterator[re.Match[str]]) -> Span:
    end = opening.end()
    for line in lines:
        if line["words"].startswith(fence) and not line["words"].rstrip().strip(fence[0]):
            break
        end = line.end()
    return Span(min(opening.end() + 1, end), end)


def _underline(last: GivenBlock | None, above: str, rule: str, text: str) -> None:
    """A rule under one line makes it a heading, or a table's header."""
    if last is None or last.kind != "paragraph" or last.span.end - last.span.start != len(above):
        return
    if "|" in rule:
        last.kind, last.cells = "header", _cells(last.span, text)
    elif not _STOP.search(above[-4:]):
        last.kind, last.level = "heading", 1 if rule[0] == "=" else 2


def _is_indented_code(line: re.Match[str], blocks: list[GivenBlock]) -> bool:
    """Plain text indents its prose too."""
    if len(line["indent"].expandtabs(4)) < 4 or not blocks or _ITEM.match(line["words"]):
        return False
    last = blocks[-1]
    if line.string.count("\n", last.span.end, line.start()) == 1:
        return last.kind == "code"
    return bool(_PROGRAM.search(line["words"])) and not _STOP.search(line["words"].rstrip(": ")[-4:])


def _opened(words: str, span: Span, indent: int, last: GivenBlock | None, text: str) -> GivenBlock:
    is_in_table = last is not None and last.kind in ("header", "row")
    if heading := _HEADING.match(words):
        return GivenBlock("heading", Span(span.start + heading.end(), span.end), len(heading[1]))
    if words.startswith("|") or (is_in_table and _BAR.search(words)):
        return GivenBlock("row" if is_in_table else "header", span, cells=_cells(span, text))
    if item := _ITEM.match(words):
        return GivenBlock("item", Span(span.start + item.end(), span.end), indent, int(item[1]) if item[1] else None)
    return GivenBlock("paragraph", span, indent)


def _cells(row: Span, text: str) -> list[Span]:
    bars = [row.start - 1, *(bar.start() for bar in _BAR.finditer(text, *row)), row.end]
    return [Span(left + 1, right) for left, right in pairwise(bars) if row.start != right and left + 1 != row.end]


def _runs_on(last: GivenBlock, above: str, words: str) -> bool:
    """Whether the line was broken only to fit an editor."""
    if last.kind not in ("paragraph", "item"):
        return False
    if _NOTE.match(words):  # or a citation that was wrapped to the next line
        is_open = len(above) >= _SHORT_LINE and above[-1].isalpha() and not _NOTE.match(above)
        return is_open and bool(re.match(r"\[\d+\](?:[.,;\[]|$)", words))
    if words[0].islower() and not _CITED_END.search(above[-300:]):
        return True
    if _STOP.search(above[-4:]) or _CITED_END.search(above[-300:]):
        is_wrapped = _SHORT_LINE <= len(above) < _UNWRAPPED_LINE and not _UNSPACED.search(above)
        return is_wrapped and not _CITED_END.search(above)
    return len(above) * (2 if _UNSPACED.search(above) else 1) >= _SHORT_LINE or above.endswith((",", "，"))
