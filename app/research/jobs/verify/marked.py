"""The given text as a report's sections, with each claim marked, so that every export shows it."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from app.domain.notice import Notice
from app.domain.report import CELL_SEPARATOR, Block, Claim, Section, Sentence
from app.research.reporting.shortfalls import remarks
from app.text.drafts import DEEPEST_LIST
from app.text.given import GivenPiece, GivenSentence, GivenText
from app.text.given.wording import Reasons


def result_section(claims: Collection[Claim], notices: list[Notice], reasons: Reasons) -> Section:
    counts = Counter(map(reasons.mark_for, claims))
    opening = remarks(reasons.tally.format(count=len(claims)), *(each.message for each in notices), reasons.unmarked)
    tally = remarks(*(reasons.count.format(label=label, count=count) for label, count in counts.most_common()))
    blocks = [Block(sentences=opening), Block(type="bullets", sentences=tally)]
    return Section(heading=reasons.result, role="summary", blocks=[block for block in blocks if block.sentences])


def marked_sections(given: GivenText, claims: Mapping[int, Claim], reasons: Reasons) -> list[Section]:
    """Without the text's own citations and list of sources, whose numbers would clash with the report's."""
    pieces = given.pieces[bool(given.title) :]
    top = min((each.block.level for each in pieces if each.block.kind == "heading"), default=0)
    opening = Section(heading=reasons.text, blocks=[])
    sections = [opening]
    indents: list[int] = []  # of the items that are open
    for piece in pieces:
        block = piece.block
        if block.kind == "heading":
            sections.append(Section(heading=piece.titles[0], level=2 + (block.level > top), blocks=[]))
        indents = [each for each in indents if each < block.level and block.kind != "heading"]
        sentences = [_sentence(each, claims.get(each.number), reasons) for each in piece.sentences]
        _add(piece, sentences, sections[-1], len(indents))
        indents += [block.level] * (block.kind == "item")
    return sections if opening.blocks else sections[1:]


def _add(piece: GivenPiece, sentences: list[Sentence], section: Section, depth: int) -> None:
    blocks, depth = section.blocks, min(depth, DEEPEST_LIST)
    match piece.block.kind:
        case "paragraph":
            blocks.append(Block(sentences=sentences, depth=depth))
        case "code":
            blocks.append(Block(sentences=[], code=piece.code, code_language=piece.block.language))
        case "header":
            blocks.append(Block(type="table", columns=piece.titles, sentences=[]))
        case "row":
            blocks[-1].sentences += sentences
        case "item":
            blocks += _item(piece, sentences, blocks[-1] if blocks else None, depth)


def _item(piece: GivenPiece, sentences: list[Sentence], last: Block | None, depth: int) -> Iterator[Block]:
    """An item has one mark, so its further sentences go below it."""
    kind: Literal["bullets", "ranking"] = "bullets" if piece.block.number is None else "ranking"
    first, *rest = sentences
    if last and (last.type, last.depth) == (kind, depth):
        last.sentences.append(first)
    else:
        yield Block(type=kind, sentences=[first], depth=depth, start=piece.block.number or 1)
    if rest:
        yield Block(sentences=rest, depth=depth + 1)


def _sentence(given: GivenSentence, claim: Claim | None, reasons: Reasons) -> Sentence:
    cells = [cell.replace(CELL_SEPARATOR, " ¦ ") for cell in given.cells]
    words = given.words.replace("**", "") if given.words.count("**") % 2 else given.words
    text = CELL_SEPARATOR.join(cells) or words
    if claim is None:
        return remarks(text)[0]
    fields = claim.model_dump(include={"evidence", "working", "kind", "support", "reason"})
    return Sentence(text=text, mark=reasons.mark_for(claim), **fields)
