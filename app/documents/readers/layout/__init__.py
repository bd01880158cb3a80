"""Text placed on pages, as the paragraphs, headings and tables that a person sees there."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from app.documents.content import Content, code, heading, joined, paragraph, table
from app.documents.readers.layout.columns import regions
from app.documents.readers.layout.headings import mark_headings
from app.documents.readers.layout.lines import lines_of, with_fractions
from app.documents.readers.layout.margins import Trimmed, without_margins
from app.documents.readers.layout.page import PrintedBlock, PrintedLine, PrintedPage, PrintedRule
from app.documents.readers.layout.prose import ENUMERATOR, SENTENCE_END, Column, listing, paragraphs, without_stray_gaps
from app.documents.readers.layout.tables import find_tables, table_blocks
from app.documents.readers.layout.words import UNIT, Spelling, ending, reads_right_to_left
from app.text.places import OCR_MARK

_MOST_TITLE_PAGE_LINES = 18
_PAGE_BREAK = "\n\n"


@dataclass
class _LaidPage:
    """What is kept of a page once it is laid out."""

    blocks: list[PrintedBlock]
    bookmarks: dict[str, int]
    ocr: bool
    runs_on: bool = False
    carried: PrintedBlock | None = None
    """The end of the last page's paragraph, which must stay first."""


def lay_out(pages: Iterable[PrintedPage]) -> Content:
    """The title is the first page's dominant text, if it has any."""
    sheets = list(_sheets(pages))
    mark_headings([(sheet.blocks, sheet.bookmarks) for sheet in sheets])
    for sheet, following in pairwise(sheets):
        _carry_over(sheet, following)
    drafts = [_text(sheet) for sheet in sheets]
    spelling = Spelling(drafts)
    texts = [
        _leading_into(draft, following, spelling) if sheet.runs_on else spelling.mend(draft and draft + _PAGE_BREAK)
        for sheet, draft, following in zip(sheets, drafts, [*drafts[1:], ""], strict=False)
    ]
    text = "".join(texts).rstrip("\n")
    starts = [min(start, len(text)) for start in accumulate(map(len, texts[:-1]), initial=0)]
    return Content(spelling.mend(_title(sheets)), text, page_starts=starts)


def _leading_into(draft: str, following: str, spelling: Spelling) -> str:
    """A page that ends in mid-sentence, or in mid-word."""
    word = following.split(maxsplit=1)[0]
    return spelling.mend(ending(draft, following) + word).removesuffix(spelling.mend(word))


def _sheets(pages: Iterable[PrintedPage]) -> Iterator[_LaidPage]:
    typewritten = 0.0  # by how many characters fixed-pitch type leads, so far
    for trimmed in without_margins((page, _lines(page)) for page in pages):
        typewritten += sum(len(cell.text) * (cell.fixed_pitch - 0.8) for line in trimmed.body for cell in line.cells)
        yield _LaidPage(_blocks(trimmed, has_code=typewritten < 0), trimmed.page.bookmarks, trimmed.page.ocr)


def _lines(page: PrintedPage) -> list[PrintedLine]:
    right_to_left = reads_right_to_left("".join([piece.text for piece in page.pieces]))
    pieces = with_fractions(page.pieces, page.rules)
    page.rules = sorted(PrintedRule(y, -right, -left) for y, left, right in page.rules) if right_to_left else page.rules
    return lines_of(pieces, right_to_left)


def _blocks(trimmed: Trimmed, has_code: bool) -> list[PrintedBlock]:
    body: list[PrintedBlock] = []
    for region in regions(trimmed.body):
        blocks = list(_region_blocks(region, trimmed.page.rules, has_code))
        if blocks and (last := _last_before(blocks[0], body)) and _breaks_off(last, blocks[0]):
            rest = blocks.pop(0)
            last.text = ending(last.text, rest.text) + rest.text
            last.lines, last.runs_on = last.lines + rest.lines, rest.runs_on
        body += blocks
    turned = [line.text for pieces in trimmed.page.turned for line in lines_of(pieces)]
    before = [PrintedBlock("aside", line.text, line.size) for line in trimmed.header]
    after = [*turned, *trimmed.page.comments, *(line.text for line in trimmed.footer)]
    return [*before, *body, *(PrintedBlock("aside", text) for text in after)]


def _region_blocks(lines: list[PrintedLine], rules: Sequence[PrintedRule], has_code: bool) -> Iterator[PrintedBlock]:
    column = Column.of(lines, rules)
    for is_code, group in groupby(lines, lambda line: has_code and all(c.fixed_pitch > 0.95 for c in line.cells)):
        run, at = list(group), 0
        if is_code:
            yield listing(run)
            continue
        run = without_stray_gaps(run)
        for start, end in find_tables(run, column):
            yield from paragraphs(run[at:start], column)
            yield from table_blocks(run[start:end], rules)
            at = end
        yield from paragraphs(run[at:], column)


def _last_before(first: PrintedBlock, blocks: list[PrintedBlock]) -> PrintedBlock | None:
    """Past the margins, and past the notes, which are in smaller type."""
    body = (block for block in reversed(blocks) if block.kind != "aside")
    return next((block for block in body if block.kind == "table" or block.size > 0.92 * first.size), None)


def _breaks_off(last: PrintedBlock, first: PrintedBlock) -> bool:
    """Whether a paragraph at the foot of one column or page goes on at the head of the next."""
    if last.kind not in ("paragraph", "item") or first.kind != "paragraph" or last.level or first.level:
        return False
    if not last.text or SENTENCE_END.search(last.text[-8:]) or abs(last.size - first.size) > 0.1 * last.size:
        return False
    if ENUMERATOR.fullmatch(first.text.partition(" ")[0]) or last.bold != first.bold:
        return False
    return last.runs_on and len(last.text) > 40 and (first.text[0].islower() or last.lines > 1 or first.lines > 1)


def _carry_over(sheet: _LaidPage, following: _LaidPage) -> None:
    """A paragraph goes on past the notes and margins between its halves, and a table keeps its header and unit."""
    body = [block for block in following.blocks if block.kind != "aside"]
    if not body or not (last := _last_before(first := body[0], sheet.blocks)):
        return
    rest = body[1] if first.kind == "paragraph" and len(first.text) < 60 and len(body) > 1 else first  # past a label
    if last.kind == rest.kind == "table" and not rest.header and len(last.header) == len(rest.rows[0]):
        rest.header = last.header
        above = sheet.blocks[: sheet.blocks.index(last)][-3:]
        units = [PrintedBlock("aside", each.text) for each in above if len(each.text) < 100 and UNIT.search(each.text)]
        at = following.blocks.index(rest)
        following.blocks[at:at] = units[-1:]
    elif sheet.ocr == following.ocr and _breaks_off(last, first):
        if last is sheet.carried and len(sheet.blocks) > 1:
            return
        sheet.blocks.sort(key=lambda block: block is last)
        following.blocks.sort(key=lambda block: block is not first)
        sheet.runs_on, following.carried = True, first


def _text(sheet: _LaidPage) -> str:
    lines: list[str] = []
    mark = f"{OCR_MARK} " if sheet.ocr else ""
    for block in sheet.blocks:
        if block.kind == "table":
            (corner, *header), *rows = filter(None, [block.header, *block.rows])
            lines += table([[mark + corner, *header], *rows])
        elif block.kind == "code":
            lines += [*filter(None, [mark.strip()]), *code(block.text)]
        elif block.level:
            lines.append(heading(block.level, mark + block.text))
        elif block.text:
            lines.append(paragraph(("- " if block.kind == "item" else "") + mark + block.text))
    return joined(lines)


def _title(sheets: list[_LaidPage]) -> str:
    """A page of many short lines is a form, whose largest words name an office or the form, not this document."""
    blocks = sheets[0].blocks if sheets else []
    lines = sum(len(block.text) < 200 for block in blocks if block.kind != "item")
    if not blocks or sheets[0].ocr or lines > _MOST_TITLE_PAGE_LINES:
        return ""
    largest, *rest = sorted(blocks, key=lambda block: -block.size)
    dominates = all(largest.size > 1.1 * block.size for block in rest)
    return largest.text if largest.level and dominates else ""
