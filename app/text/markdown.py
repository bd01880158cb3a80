"""A report as Markdown. Text is escaped only where a renderer would act on it, so it also reads well raw."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from textwrap import indent

from app.domain.report import Block, Chart, Report
from app.text.citations import LETTERS, Citation, Citations, CitedSource, Statement
from app.text.inline import Piece, parse_inline, plain_text, printable, space_after

_ACTIVE = re.compile(
    r"""[`\[\]]
    | \\(?![^\W_]|\ )                 # a backslash, unless it plainly escapes nothing
    | (?<!\ )\* | \*(?!\ )
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore inside a word never starts emphasis
    | (?<=[^\s(])~ | ~(?=~)           # only a tilde that could end a strike-through
    | \$(?=[^\s$](?:[^$]*[^\s$])?\$(?!\d))""",
    re.VERBOSE,
)
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?![ =\d])")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[>|]|#+(?: |$)|[-+](?: |$)|-[- ]*(?:$|\[|\*)))")
# Renderers link these even when they are escaped, but never inside a code span.
_ADDRESS = re.compile(
    r"""( (?:(?:https?|ftp)://|www\.|mailto:|xmpp:) (?:[!-~]*[\w/])?
    | (?<![\w.+-]) [\w.+-]+ @ (?=[\w-]+\.[\w-]) [\w.+@-]*[\w-] )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_PLAIN_END = re.compile(r"(?<![.\\\s])(?<!\.\w)[.:。：]$")  # not that of U.S., or an ellipsis
_RAISED = str.maketrans(LETTERS + ",", "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏᵐⁿᵖʳˢᵗᵘᵛʷˣʸᶻ˒")
_UNLETTERED_SECTIONS = 4  # in plain text a letter clutters more than a look at so few sections costs
_FIGURE = r"""[~≈<>≤≥±+−(-]*\ ?(?:[A-Z]{0,3}[$€£¥₹]\ ?|[A-Z]{3}\ |约)?[−(-]?\d(?:[,.’\ ]?\d)*\)?
    \ ?(?:[%‰×]|°?[^\W\d]{1,10}(?:/[^\W\d]{1,5})?)?\)?[*†‡]?"""
_FIGURES = re.compile(rf"{_FIGURE}(?:\ ?(?:[–→]|to)\ ?{_FIGURE})?(?:\ \(\w+\))?", re.VERBOSE)
_LONGEST_FIGURE, _LONGEST_STAND_IN = 40, 14
_DRAWN_LANGUAGES = ("mermaid", "math", "geojson", "topojson", "stl")
_MERMAID_SYNTAX = str.maketrans('"`<>[]#%;&\\', "''‹›()＃％；＆/")


def to_markdown(report: Report) -> str:
    citations = Citations(report, _UNLETTERED_SECTIONS)
    parts = [_heading(1, report.title)]
    for section in report.sections:
        parts += [_heading(max(section.level, 2), section.heading), _blocks(section.blocks, citations)]
    if citations.sources:
        parts += [_heading(2, report.labels.sources), "\n".join(map(_source, citations.sources.values()))]
    if working := citations.unseen_working():
        parts += [_heading(2, report.labels.working), "\n".join(map(_working, working))]
    return "\n\n".join(filter(None, parts)) + "\n"


def figure_columns(table: Block) -> list[bool]:
    """Which columns hold figures, but for a few words such as "none". The first names the rows, even with years."""
    rows = [[part.text for part in row.parts] or table.cells(row) for row in table.sentences]

    def holds_figures(column: int) -> bool:
        cells = [text for row in rows if column < len(row) and (text := plain_text(row[column]).strip("-–— "))]
        words = [cell for cell in cells if len(cell) > _LONGEST_FIGURE or not _FIGURES.fullmatch(cell)]
        return len(words) <= len(cells) / 2 > 0 and all(len(cell) <= _LONGEST_STAND_IN for cell in words)

    return [column > 0 and holds_figures(column) for column in range(len(table.columns))]


def code_language(block: Block) -> str:
    """Nothing for a name that would make a renderer draw the code, or that is no name."""
    name = block.code_language.strip().lower()
    return name if re.fullmatch(r"[\w+#.-]{1,20}", name) and name not in _DRAWN_LANGUAGES else ""


def _heading(level: int, text: str) -> str:
    line = re.sub(r"(?<!\S)#(?=#*$)", r"\\#", _inline(text))
    return f"{'#' * min(level, 6)} {line}" if line else ""


def _blocks(blocks: Sequence[Block], citations: Citations) -> str:
    written: list[str] = []
    open_items: list[str] = []  # the marker of each list item that the next block may lie in
    for block in blocks:
        around = open_items[: block.depth]
        markers = _markers(block)
        # A blank line would space out the whole list, but only some lists may start without one.
        leaves_sublist = len(open_items) > len(around) + 1
        starts_sublist = bool(around) and markers[:1] in (["- "], ["1. "])
        is_tight = markers and (leaves_sublist or starts_sublist)
        if text := "\n\n".join(filter(None, _block(block, citations))):
            written += ["\n" if is_tight else "\n\n", indent(text, " " * len("".join(around)))]
            open_items = around if block.code or block.chart else around + markers[-1:]
    return "".join(written[1:])


def _markers(block: Block) -> list[str]:
    if block.type == "paragraph" or (block.type == "table" and block.columns):
        return []
    numbers = range(block.start, block.start + len(block.sentences))
    return [f"{number}. " if block.type == "ranking" else "- " for number in numbers]


def _block(block: Block, citations: Citations) -> Iterator[str]:
    statements = citations.statements(block)
    if markers := _markers(block):
        yield "\n".join(marker + _paragraph([item]) for marker, item in zip(markers, statements, strict=True))
    elif block.type == "table" and block.columns:
        yield _table(block, statements, citations)
    else:
        yield _paragraph(statements)
    if block.chart and block.chart.points:
        yield _fenced("mermaid", _mermaid(block.chart))
    if block.code:
        yield _fenced(code_language(block), "\n".join(printable(block.code).splitlines()).strip("\n"))


def _paragraph(statements: Sequence[Statement]) -> str:
    parts: list[str] = []
    for statement in statements:
        for phrase, notes in _annotated(statement):
            text, space = _inline(phrase), space_after(phrase)
            if parts and parts[-1][-1:] != " " and (parts[-1].endswith("*") or text.startswith(("(", "*", ":"))):
                parts.append(" ")  # or a citation would become a link, or a mark's emphasis would not end
            parts.append(_with_notes(text, notes, space) + space)
    return _as_paragraph("".join(parts).strip())


def _with_notes(text: str, notes: str, space: str) -> str:
    """After the full stop, pages in brackets would seem to open the next sentence."""
    if notes.endswith(")") and _PLAIN_END.search(text):
        return f"{text[:-1]}{space}{notes}{text[-1]}"
    return f"{text}{space}{notes}" if notes else text


def _table(block: Block, statements: Sequence[Statement], citations: Citations) -> str:
    head, rules = list(block.columns), ["--:" if figures else "---" for figures in figure_columns(block)]
    # Pages are longer than most cells, and figures cannot be compared with citations between them.
    if any(each.pages for row in statements for phrase in row.phrases for each in phrase.citations):
        head, rules = [*head, citations.label], [*rules, "---"]
        statements = [citations.gathered(row) for row in statements]
    rows = [list(map(_inline, head)), rules]
    rows += [[f"{_inline(cell)} {notes}".strip() for cell, notes in _annotated(row)] for row in statements]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def _annotated(statement: Statement) -> list[tuple[str, str]]:
    """Each phrase, with the Markdown that follows it."""
    notes = ["" if each.repeats else "".join(map(_citation, each.citations)).strip() for each in statement.phrases]
    if statement.mark:
        notes[-1] = f"{notes[-1]} *({_literal(statement.doubt)})*".lstrip()
    return [(phrase.text, note) for phrase, note in zip(statement.phrases, notes, strict=True)]


def _citation(citation: Citation) -> str:
    pages = f" ({_escape(citation.pages)}) " if citation.pages else ""
    return f"[{citation.number}]{citation.letters.translate(_RAISED)}{pages}"


def _source(source: CitedSource) -> str:
    title = _literal(source.title)
    if url := source.link:
        details = [f"[{title}](<{url}>)" if "(" in url or ")" in url else f"[{title}]({url})"]
    else:
        details = [_as_paragraph(title), _code(source.address) if source.address else ""]
    entry = ", ".join(filter(None, [*details, source.date]))
    sections = (f"{letter.translate(_RAISED)} {_literal(name)}".lstrip() for name, letter in source.sections.items())
    return f"{source.number}. {entry}" + (f" — {'; '.join(sections)}" if source.sections else "")


def _working(formulas: list[str]) -> str:
    return "- " + _as_paragraph("; ".join(map(_literal, formulas)))


def _as_paragraph(line: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", line)


def _literal(text: str) -> str:
    return _render([Piece("text", text)])


def _mermaid(chart: Chart) -> str:
    def quoted(text: str) -> str:
        return '"' + (plain_text(text).translate(_MERMAID_SYNTAX) or " ") + '"'

    values = [point.value for point in chart.points]
    # Left to itself, Mermaid starts the axis at the least value, which hides that bar.
    span = f" {_figure(min(0, *values))} --> {_figure(max(0, *values) or 1)}" if chart.kind == "bar" else ""
    lines = [
        f"title {quoted(chart.title)}",
        f"x-axis [{', '.join(quoted(point.label) for point in chart.points)}]",
        f"y-axis {quoted(chart.unit)}{span}",
        f"{chart.kind} [{', '.join(map(_figure, values))}]",
    ]
    return "\n    ".join(["xychart-beta horizontal" if chart.kind == "bar" else "xychart-beta", *lines])


def _figure(value: float) -> str:
    return format(Decimal(str(value)).normalize(), "f")


def _inline(text: str) -> str:
    line = ""
    for bold, pieces in groupby(parse_inline(text), key=lambda piece: piece.bold):
        run = _render(pieces)
        run = f"**{run}**" if bold else run
        # Markdown sees no emphasis between a letter and punctuation, which is where Chinese has it.
        outside, inside = (line[-1:], run[2:3]) if bold else (run[:1], line[-3:-2])
        line += f" {run}" if outside.isalnum() and inside and not inside.isalnum() else run
    return line


def _render(pieces: Iterable[Piece]) -> str:
    parts: list[str] = []
    for piece in _with_addresses_as_code(pieces):
        part = {"text": _escape, "code": _code, "math": _math}[piece.kind](piece.text)
        if parts and parts[-1].endswith(("`", "$")) and piece.kind != "text":
            parts.append(" ")  # or their delimiters would run together
        parts.append(part)
    return "".join(parts)


def _with_addresses_as_code(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        if piece.kind == "text":
            parts = enumerate(_ADDRESS.split(piece.text))
            yield from (Piece("code" if index % 2 else "text", part) for index, part in parts if part)
        else:
            yield piece


def _escape(text: str) -> str:
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", _ACTIVE.sub(r"\\\g<0>", text)))


def _code(text: str) -> str:
    fence = _fence(text, least=1)
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def _math(latex: str) -> str:
    """GitHub's second form, a code span between dollars, keeps a renderer that knows no formulas from reading it."""
    is_inert = _escape(latex) == latex and "$" not in latex and not _ADDRESS.search(latex)
    return f"${latex}$" if is_inert else f"${_code(latex)}$"


def _fenced(language: str, text: str) -> str:
    fence = _fence(text, least=3)
    return f"{fence}{language}\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
