"""Reads an author's Markdown as a report's sections, blocks and sentences."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from app.domain.report import CELL_SEPARATOR, Block, Chart, Cited, Section, Sentence
from app.text.inline import plain_text, printable
from app.text.marks import Shown, read_cell, read_sentences, run_together
from app.text.prose import plain_code

DEEPEST_LIST = 2
# Blocks only: `marks` reads what is inside a line. Indented code is left out, since models indent for other reasons.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference", "lheading", "inline"])
_WRAPPED = re.compile(r"\s*(`{3,})(?:markdown|md) *\n(.*?)(?:\n\1\s*)?", re.DOTALL)
_CHART = re.compile(r"\{chart: *([^{}]+)\}", re.IGNORECASE)
_FENCE = re.compile(r"\s*(?:```|~~~)")


class Parsed(NamedTuple):
    title: str
    sections: list[Section]  # what stands above the first heading is a section with none


def read_draft(markdown: str, shown: Shown) -> Parsed:
    wrapped = _WRAPPED.fullmatch(markdown)
    title, sections = "", [Section(heading="", blocks=[])]
    for node in SyntaxTreeNode(_PARSER.parse(wrapped[2] if wrapped else markdown)).children:
        if node.type != "heading":
            _add(node, sections[-1].blocks, shown, depth=0)
        elif node.tag == "h1" and not title and len(sections) == 1:
            # Whatever came before the title was said to us, and not to the reader.
            title, sections[0].blocks = _heading(node, shown), []
        else:
            sections.append(Section(heading=_heading(node, shown), level=2 + (node.tag > "h2"), blocks=[]))
    return Parsed(title, [section for section in sections if section.heading or section.blocks])


def whole_lines(markdown: str) -> str:
    """Text that was cut off, without the line or the code block that it broke off in."""
    lines = markdown.split("\n")[:-1]
    fences = [number for number, line in enumerate(lines) if _FENCE.match(line)]
    return "\n".join(lines[: fences[-1]] if len(fences) % 2 else lines)


def for_reading(lines: Sequence[str], start: int, shown: Shown) -> Iterator[str]:
    """The lines from `start` on, still in Markdown, without their marks, working and links."""
    in_code = sum(_FENCE.match(line) is not None for line in lines[:start]) % 2 == 1
    for line in lines[start:]:
        if in_code or _FENCE.match(line):
            in_code ^= _FENCE.match(line) is not None
            yield plain_code(printable(line), shown.text)
        else:
            yield " " * (len(line) - len(line.lstrip())) + read_cell(_CHART.sub("", line), shown).text


def _add(node: SyntaxTreeNode, blocks: list[Block], shown: Shown, depth: int) -> None:
    match node.type:
        case "paragraph" | "heading":
            _add_paragraph(_text(node), blocks, shown, depth)
        case "bullet_list" | "ordered_list":
            _add_list(node, blocks, shown, depth)
        case "table":
            _add_table(node, blocks, shown)
        case "fence" if node.content.strip():
            language = re.sub(r"[^\w+#-].*", "", node.info.strip())[:20]
            code = plain_code(printable(node.content).rstrip(), shown.text)
            blocks.append(Block(sentences=[], code=code, code_language=language, depth=depth))
        case "blockquote":
            for child in node.children:
                _add(child, blocks, shown, depth)


def _add_paragraph(text: str, blocks: list[Block], shown: Shown, depth: int) -> None:
    if (asked := _CHART.search(text)) and blocks:
        _ask_for_chart(blocks[-1], asked[1])
    if sentences := read_sentences(_CHART.sub("", text), shown):
        blocks.append(Block(sentences=[_sentence([each], each.text) for each in sentences], depth=depth))


def _add_list(node: SyntaxTreeNode, blocks: list[Block], shown: Shown, depth: int) -> None:
    kind: Literal["ranking", "bullets"] = "ranking" if node.type == "ordered_list" else "bullets"
    introduced = _introduced_with(blocks)
    block = None
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        rest = list(item.children)
        parts = read_sentences(_text(rest.pop(0)), shown) if rest and rest[0].type == "paragraph" else []
        if parts:
            if block is None or block is not blocks[-1]:
                blocks.append(block := Block(type=kind, sentences=[], depth=depth, start=number))
            text = run_together([part.text for part in parts])
            block.sentences.append(_sentence(parts, text, shown.closest(introduced, text)))
        for child in rest:
            _add(child, blocks, shown, min(depth + 1, DEEPEST_LIST))


def _add_table(node: SyntaxTreeNode, blocks: list[Block], shown: Shown) -> None:
    header, *rows = ([_text(cell) for cell in row.children] for group in node.children for row in group.children)
    columns = [read_cell(cell, shown) for cell in header]
    introduced = _introduced_with(blocks)
    table = Block(type="table", columns=[column.text for column in columns], sentences=[])
    for row in rows:
        # With no empty line above it, the request for a chart reads as one more row.
        if asked := _CHART.fullmatch(row[0]):
            _ask_for_chart(table, asked[1])
        elif any(row):
            table.sentences.append(_row([read_cell(cell, shown) for cell in row], columns, introduced, shown))
    if table.sentences:
        blocks.append(table)


def _row(cells: list[Cited], columns: list[Cited], introduced: list[str], shown: Shown) -> Sentence:
    for cell, column in zip(cells, columns, strict=True):
        cell.evidence = cell.evidence or list(column.evidence)
    text = CELL_SEPARATOR.join(cell.text.replace(CELL_SEPARATOR, " ¦ ") for cell in cells)
    return _sentence(cells, text, shown.closest(introduced, text))


def _sentence(parts: list[Cited], text: str, introduced: Sequence[str] = ()) -> Sentence:
    evidence = list(dict.fromkeys(key for part in parts for key in part.evidence))
    working = [each for part in parts for each in part.working]
    kind: Literal["fact", "inference"] = "fact" if (evidence or introduced) and not working else "inference"
    # An item that rests on its list's introduction keeps its parts, which have no citation to repeat.
    is_plain = len(parts) == 1 and (evidence or not introduced)
    return Sentence(
        text=text, evidence=evidence or list(introduced), working=working, kind=kind, parts=[] if is_plain else parts
    )


def _introduced_with(blocks: list[Block]) -> list[str]:
    """The evidence of a sentence that leads into a list or a table, on which its unmarked lines rest."""
    last = blocks[-1].sentences[-1] if blocks and blocks[-1].sentences else None
    return last.evidence if last and last.text.rstrip("* ").endswith((":", "：")) else []


def _ask_for_chart(table: Block, column: str) -> None:
    """It gets its points once the rows are checked."""
    if table.type == "table":
        table.chart = Chart(kind="bar", title=plain_text(column), points=[])


def _heading(node: SyntaxTreeNode, shown: Shown) -> str:
    return read_cell(_text(node), shown).text.replace("**", "")


def _text(node: SyntaxTreeNode) -> str:
    return node.children[0].content if node.children else ""
