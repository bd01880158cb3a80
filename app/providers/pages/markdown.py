"""The Markdown that services send, as plain text.

A real parser would cost a run seconds of CPU, and would damage the many results that are plain text already. These
patterns touch only what is unmistakably markup, and each is bounded or possessive, so that cost stays linear.
"""

import re
from html import unescape
from itertools import groupby

from app.documents.content import code, joined, subscript, superscript, table
from app.domain.sources import MAX_SOURCE_CHARS, Link
from app.providers.pages.plain import Anchor, links_from, tidy

_MAX_MARKDOWN_CHARS = 4 * MAX_SOURCE_CHARS
_WIDEST_WRAP = 120

# A pattern for a whole line starts with its newline, which is found several times faster than `^`.
_FENCED = re.compile(
    r"\n {0,12}+(?:(`{3,20}+)[^`\n]*+|(?<=\n\n)(~~~)\w*+)$((?:\n(?! {0,12}+(?:\1`*+|\2~*+) *+$).*+)*+)\n?.*",
    re.MULTILINE,
)
_LABEL = r"(?:[^\[\]\\]++|\\.|\[[^\[\]\n]{0,100}+\]){0,500}+"
_TARGET = r"(?:[^()\s]++|\([^()\s]*+\))*+"
_TITLE = r"""(?: +(?:"(?:\\.|[^"\\\n]){0,500}+"|'[^'\n]{0,500}+'))?"""
_IMAGE = re.compile(rf"!\[{_LABEL}\](?:\({_TARGET}{_TITLE}\)|\[[^\[\]\n]{{1,50}}\])")
_LINK = re.compile(rf"\[(?<!\\\[)({_LABEL})\]\(({_TARGET}){_TITLE}\)")
_LOOKS_LIKE_A_TARGET = re.compile(r"[/#?:]|\.\w{2,5}$|^$")
_DEFINITION = re.compile(rf"^\[([^\[\]\n]{{1,100}})\]: +((?:https?://|data:|/)\S++){_TITLE} *$", re.MULTILINE)
_REFERENCE = re.compile(r"\[([^\[\]\n]{1,500}+)\]\[([^\[\]\n]{1,100}+)\]")
_UNDERLINED = re.compile(r"^(?=\w)([^\n|]{1,200})\n(?:(={3,}+)|-{3,}+|~{3,}+) *$", re.MULTILINE)
_RULE = re.compile(r"\n {0,3}(?:[-*_=] ?){3,}+$", re.MULTILINE)
_BULLET = re.compile(r"\n( {0,12}+)[*+] ++(?=\S)")
_QUOTE = re.compile(r"\n>(?: >)*+(?: |$)", re.MULTILINE)
_WRAPPED = re.compile(r"\n(?<=[^\n]{40}[\w,]\n) {0,4}+(?=[a-z]++[ ,.])(?![a-z]\. |[ivx]++\. )(?![^\n|]*+\|)")
_MEANING = re.compile(r"\n\n?: {1,3}+(?=\S)")
_TABLE_RULE = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)++\|?|\| *+:?-++:? *+\|")
_INLINE = re.compile(
    r"`(?P<code>[^`\n]{1,500}+)`"
    r"|<sup>(?P<raised>[^<>]{1,100}+)</sup>|(?<=\d)\^\{?(?P<power>[-−]?\d{1,4}+)[\^}]|<sub>(?P<lowered>[^<>]{1,100}+)</sub>"
    r"|(?P<struck>(?<!~)~~[^\s~][^~]{0,2000}+(?<!\s)~~|<(?P<cut>del|s|strike)>[^<>]{0,2000}+</(?P=cut)>|</?ins>)"
    r"|\\(?P<escaped>[_*#+!<>~`&$-]|(?<=\d\\)\.)"
    r"|(?<![A-Za-z0-9*])(?P<stars>\*{1,3}+)(?P<stressed>[^\s*,)}/][^*\n]{0,500}+)(?<![\s(/])(?P=stars)(?![A-Za-z0-9*])"
    r"|<(?P<url>https?://[^\s<>]++)>"
    r"|(?P<tag><br ?/?>|<img\s[^<>]*+>)"
    r"|(?P<entity>&#?\w{2,8};)"
)
_ANY_INLINE_MARK = re.compile(r"[`\\*<&~^]")


def read_markdown(markdown: str, url: str) -> tuple[str, list[Link]]:
    anchors: list[Anchor] = []
    source = "\n" + markdown[:_MAX_MARKDOWN_CHARS].replace("\r\n", "\n")
    targets = dict(_DEFINITION.findall(markdown)) if "]: " in markdown else {}
    blocks: list[str] = []
    start = 0
    for fenced in _FENCED.finditer(source):
        blocks += [*_prose(source[start : fenced.start()].rstrip("\n"), targets, anchors), *code(fenced[3])]
        start = fenced.end()
    return tidy(joined([*blocks, *_prose(source[start:], targets, anchors)])), links_from(anchors, url)


def _prose(text: str, targets: dict[str, str], anchors: list[Anchor]) -> list[str]:
    text = _without_links(_IMAGE.sub("", text), targets, anchors)
    if "\n===" in text or "\n---" in text or "\n~~~" in text:
        text = _UNDERLINED.sub(lambda title: f"{'#' if title[2] else '##'} {title[1]}", text)
    text = _BULLET.sub(r"\n\1- ", _QUOTE.sub("\n", _RULE.sub("\n", text)))
    text = _MEANING.sub("\n", _WRAPPED.sub(_unwrapped, text))
    lines = [_plain_line(line).rstrip() for line in text.removeprefix("\n").split("\n")]
    if "|" not in text:
        return lines
    runs = groupby(lines, key=lambda line: "|" in line)
    return [block for has_bars, run in runs for block in (_table(list(run)) if has_bars else run)]


def _unwrapped(line_end: re.Match[str]) -> str:
    above = line_end.string[line_end.string.rfind("\n", 0, line_end.start()) + 1 : line_end.start()]
    return line_end[0] if above.startswith(("#", "    ")) or "|" in above or len(above) > _WIDEST_WRAP else " "


def _table(lines: list[str]) -> list[str]:
    """Lines with a bar in them are rows if a rule stands under the first, or if bars also close each."""
    rule = next((place for place, line in enumerate(lines) if _TABLE_RULE.fullmatch(line.strip())), 0)
    if not rule and not all(line.startswith("|") and line.endswith("|") for line in lines):
        return lines
    first = max(rule - 1, 0)
    rows = (line.strip().replace("\\|", "¦") for line in lines[first:] if not _TABLE_RULE.fullmatch(line.strip()))
    return [*lines[:first], *table(row.removeprefix("|").removesuffix("|").split("|") for row in rows)]


def _without_links(text: str, targets: dict[str, str], anchors: list[Anchor]) -> str:
    """Leave each link's label in the text, and add the link to `anchors`."""

    def keep_label(link: re.Match[str], target: str | None) -> str:
        if target is None or not _LOOKS_LIKE_A_TARGET.search(target):
            return link[0]  # code, such as handlers[name](event)
        label = link[1].replace("\\[", "[").replace("\\]", "]")
        anchors.append(Anchor(target.strip("<>"), _plain_line(label)))
        return label

    text = _LINK.sub(lambda link: keep_label(link, link[2]), text)
    if targets:
        text = _REFERENCE.sub(lambda link: keep_label(link, targets.get(link[2])), _DEFINITION.sub("", text))
    return text


def _plain_line(line: str) -> str:
    return _INLINE.sub(_unmarked, line) if _ANY_INLINE_MARK.search(line) else line


def _unmarked(markup: re.Match[str]) -> str:
    match markup.lastgroup:
        case "stressed":
            return _plain_line(markup["stressed"])
        case "entity":
            return unescape(markup[0])
        case "raised" | "power":
            return superscript(_plain_line(markup[markup.lastgroup]))
        case "lowered":
            return subscript(_plain_line(markup["lowered"]))
        case "struck":
            return ""
        case "tag":
            return " "
        case _:
            return markup["code"] or markup["escaped"] or markup["url"]
