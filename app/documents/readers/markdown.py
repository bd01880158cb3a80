"""Markdown, read as it would be shown."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt

from app.documents.content import Content, iso_date, joined, one_line, superscript
from app.documents.readers.decoding import decode
from app.documents.readers.html.page import read_fragment

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=[\w-]+ *[:=])(.{0,10000}?)\n\1 *(?:\n|$)", re.DOTALL)
_FIELD = re.compile(r"^([\w-][\w -]*?) *[:=](.*(?:\n[ \t-].*)*)", re.MULTILINE)
_CODE = r"^ *(?P<fence>```+|~~~+)(?s:.*?)(?:^ *(?P=fence)|\Z)|`[^`\n]+`"
# What CommonMark lacks: a note, a note's mark, a raised figure, and the colon that opens a definition.
_EXTENSION = re.compile(
    rf"{_CODE}|^\[\^(?P<note>[\w-]++)\]: *|\[\^(?P<mark>[\w-]+)\]|(?<=\w)\^(?P<raised>[-+−]?\d+)\^"
    r"|(?<!\n\n)^(?P<definition>: +)",
    re.MULTILINE,
)
_HTML_TAGS = (
    "a abbr article aside b big blockquote br caption center cite code col colgroup dd del details div dl dt em "
    "figcaption figure font h1 h2 h3 h4 h5 h6 hr i iframe img input ins kbd li mark ol p picture pre q s samp script "
    "section small source span strike strong style sub summary sup svg table tbody td tfoot th thead tr tt u ul var "
    "video"
)
# Such as <name> or List<String>, which a browser would swallow.
_PLACEHOLDER = re.compile(rf"<(?!(?:{_HTML_TAGS.replace(' ', '|')})>)(?=[a-z][\w-]*>)", re.IGNORECASE)

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(data: bytes) -> Content:
    source = decode(data).lstrip("\n")
    front = _FRONT_MATTER.match(source)
    fields = {name: _value(value) for name, value in _FIELD.findall(front[2] if front else "")}
    body = read_markdown(source[front.end() if front else 0 :])
    text = joined(
        [*(f"{name[0].upper()}{name[1:]}: {value}" for name, value in fields.items() if value), "", body.text]
    )
    declared = {name.lower(): value for name, value in fields.items()}
    return replace(body, title=declared.get("title", ""), text=text, published_at=iso_date(declared.get("date", "")))


def read_markdown(source: str) -> Content:
    html = _PARSER.render(_EXTENSION.sub(_in_commonmark, source))
    return read_fragment(_PLACEHOLDER.sub(lambda found: _escaped(found, html), html))


def _escaped(placeholder: re.Match[str], html: str) -> str:
    name = html[placeholder.end() : html.index(">", placeholder.end())]
    return "<" if f"</{name}>" in html[placeholder.end() : placeholder.end() + 5000] else "&lt;"


def _in_commonmark(found: re.Match[str]) -> str:
    if found["note"]:
        return f"\n{_mark(found['note'])} "
    if found["mark"]:
        return _mark(found["mark"])
    if found["raised"]:
        return superscript(found["raised"])
    return "<br>" if found["definition"] else found[0]


def _mark(label: str) -> str:
    return superscript(label) if label.isdecimal() else f"\\[{label}\\]"


def _value(written: str) -> str:
    """On one line, without YAML's or TOML's quotes and marks."""
    items = re.sub(r"^\s*[>|][-+]?\n", "", written).strip(" []").split("\n")
    is_list = any(each.lstrip().startswith("- ") for each in items)
    values = (each.strip().removeprefix("- ").strip("\"'") for each in items if each.strip())
    return one_line((", " if is_list else " ").join(values))
