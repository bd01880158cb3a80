"""Someone else's text, split into sentences at their offsets, each with the citations that cover it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from app.domain.report import CELL_SEPARATOR
from app.domain.sources import Span
from app.text.given.blocks import GivenBlock, as_markdown, blocks_of
from app.text.given.phrasing import Phraser, Phrasing
from app.text.given.pointers import Pointer
from app.text.given.source_list import TITLE, SourceList
from app.text.inline import plain_text
from app.text.length import count_words

UNMARKED_LEVEL = 7  # of a heading that is only a short line

_LABEL_WORDS, _TITLE_WORDS = 2, 8
_AMOUNT = re.compile(r"\b(?!(?:19|20)\d\d\b)\d")
_CLAUSE_END = re.compile("[;；]")
_CREDIT = re.compile(r"\W*(?:see(?: also)?|via|from|data|见|参见)?\W*", re.IGNORECASE)
_ENDS_A_SENTENCE = re.compile(r"[.!?。！？][\W_]*$")


@dataclass(frozen=True)
class GivenPart:
    """What one citation stands for: a clause or a cell."""

    words: str
    pointers: tuple[Pointer, ...]


@dataclass
class GivenSentence:
    """A sentence or a table's row. `words` have no citations, and a row's name their columns."""

    number: int
    span: Span
    words: str
    headings: list[str]  # above it, the widest first
    lead: str = ""  # what introduces its list or table, or the sentence before it
    cells: list[str] = field(default_factory=list)
    parts: list[GivenPart] = field(default_factory=list)
    covering: list[Pointer] = field(default_factory=list)  # citations for a whole that it is part of
    nearby: list[Pointer] = field(default_factory=list)  # those that may or may not be meant for it
    is_label: bool = False  # so it asserts nothing

    @property
    def section(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def cites_for_itself(self) -> bool:
        """One that only stands under its paragraph's or its heading's citation may rest on another source."""
        return any(part.pointers for part in self.parts) or bool(self.cells and self.covering)

    @property
    def cited(self) -> list[Pointer]:
        own = [pointer for part in self.parts for pointer in part.pointers]
        return list(dict.fromkeys([*own, *self.covering]))


@dataclass
class GivenPiece:
    """A block with its words. A heading's and a header's are `titles`."""

    block: GivenBlock
    sentences: list[GivenSentence] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    code: str = ""


class GivenText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._markdown = as_markdown(text)
        blocks = blocks_of(self._markdown)
        self.sources = SourceList(self._markdown, blocks)
        self.pieces: list[GivenPiece] = []
        """All but the source list."""
        self.sentences: list[GivenSentence] = []
        self._headings: list[tuple[int, Phrasing]] = []
        self._leads: list[tuple[int, GivenSentence]] = []  # what the next items lie under, by their indentation
        self._columns: list[Phrasing] = []
        for place, block in enumerate(blocks):
            if place not in self.sources.taken:
                self._add(block)
        _lend_citations(self.sentences)

    @property
    def title(self) -> str:
        first = self.pieces[0] if self.pieces else None
        return first.titles[0] if first and first.block.kind == "heading" else ""

    @property
    def pointers(self) -> list[Pointer]:
        """All that it cites, and the links and files that it only lists."""
        cited = (pointer for sentence in self.sentences for pointer in sentence.cited)
        listed = (each for entry in self.sources.entries for each in entry.pointers if each.url or each.file)
        return list(dict.fromkeys([*cited, *listed]))

    def _add(self, block: GivenBlock) -> None:
        piece = GivenPiece(block)
        if block.kind == "code":
            piece.code = self._markdown[slice(*block.span)]
        elif block.kind == "header":
            self._columns = [self._phraser(cell).whole() for cell in block.cells]
            piece.titles = [each.words for each in self._columns]
        elif block.kind == "row":
            piece.sentences = [self._row(block)]
        else:
            self._add_prose(piece)
        self.pieces += [piece] if piece.sentences or piece.titles or piece.code else []

    def _add_prose(self, piece: GivenPiece) -> None:
        block, phraser = piece.block, self._phraser(piece.block.span)
        whole = phraser.whole()
        if block.kind == "paragraph" and _is_title(whole):
            block.kind, block.level = "heading", UNMARKED_LEVEL
        if block.kind == "heading":
            self._headings = [*(each for each in self._headings if each[0] < block.level), (block.level, whole)]
            self._leads, piece.titles = [], [plain_text(whole.words)]
            return
        depth = block.level + (block.kind == "item")
        self._leads = [(indent, lead) for indent, lead in self._leads if indent < depth]
        phrasings = phraser.sentences()
        for phrasing in phrasings:
            if _is_credit(phrasing):
                _cover(piece.sentences or self._last_whole(), _pointers([phrasing]))
            elif phrasing.words:
                piece.sentences.append(self._sentence(phrasing, piece.sentences))
        *earlier, last = phrasings
        closing = [each for mark in last.marks if not mark.is_link and _closes(mark.at, last) for each in mark.pointers]
        _cover(piece.sentences, [] if _pointers(earlier) else closing)
        _lend_within(piece.sentences)
        self._cover_from_above(piece.sentences)
        for final in piece.sentences[-1:]:
            self._leads += [(depth, final)] if block.kind == "item" or final.is_label or _introduces(final) else []

    def _sentence(self, phrasing: Phrasing, before: list[GivenSentence]) -> GivenSentence:
        leads = before or [lead for _, lead in self._leads]
        sentence = self._numbered(phrasing.span, phrasing.words, leads[-1].words if leads else "")
        sentence.parts = list(_parts(phrasing))
        most_words = 2 * _LABEL_WORDS if phrasing.words.endswith("**") else _LABEL_WORDS
        is_short = count_words(phrasing.words) <= most_words and not _AMOUNT.search(phrasing.words)
        sentence.is_label = is_short and not phrasing.marks and not before
        return sentence

    def _row(self, block: GivenBlock) -> GivenSentence:
        cells = [self._phraser(cell).whole() for cell in block.cells]
        names = [plain_text(each.words) for each in self._columns] + [""] * len(cells)
        above = self.pieces[-1].sentences[0] if self.pieces[-1].block.kind == "row" else None
        shown = [cell.words for cell in cells]
        # An empty first cell stands for the one above it.
        goes_on = above is not None and bool(cells) and not cells[0].words and not cells[0].marks
        if above and goes_on:
            cells[0].words = above.words.partition(CELL_SEPARATOR)[0].removeprefix(f"{names[0]}: ")
        named = [f"{name}: {cell.words}" if name else cell.words for name, cell in zip(names, cells, strict=False)]
        row = self._numbered(block.span, CELL_SEPARATOR.join(named), self._leads[-1][1].words if self._leads else "")
        row.cells, row.is_label = shown, sum(map(bool, shown)) < 2 and not _pointers(cells)
        row.covering = _row_citations(cells) or (list(above.covering) if above and goes_on else [])
        for place, cell in enumerate(cells):
            of_column = tuple(_pointers(self._columns[place : place + 1]))
            subject = f"{cells[0].words} {names[place]}" if place else ""
            parts = _parts(cell)
            row.parts += (GivenPart(f"{subject} {part.words}".strip(), part.pointers or of_column) for part in parts)
        self._cover_from_above([row])
        return row

    def _numbered(self, span: Span, words: str, lead: str) -> GivenSentence:
        headings = [plain_text(heading.words) for _, heading in self._headings]
        self.sentences.append(GivenSentence(len(self.sentences) + 1, span, words, headings, lead))
        return self.sentences[-1]

    def _cover_from_above(self, sentences: Sequence[GivenSentence]) -> None:
        """What introduces a list or a table with a colon cites for it, and a heading for its section."""
        leads = [lead for _, lead in self._leads if _introduces(lead)]
        _cover(sentences, (leads[-1].cited if leads else []) or _pointers(each for _, each in self._headings[-1:]))

    def _last_whole(self) -> list[GivenSentence]:
        """The paragraph, list or table that a line such as "Source: …" stands under."""
        sentences: list[GivenSentence] = []
        for piece in reversed(self.pieces):
            if piece.block.kind != self.pieces[-1].block.kind or (sentences and piece.block.kind == "paragraph"):
                break
            sentences += piece.sentences
        return sentences

    def _phraser(self, span: Span) -> Phraser:
        return Phraser(self._markdown, span, self.sources)


@lru_cache(maxsize=8)
def read_given(text: str) -> GivenText:
    """Each step of a run reads it again. Nobody may change the result."""
    return GivenText(text)


def _parts(phrasing: Phrasing) -> Iterator[GivenPart]:
    """A citation stands for the words since the one before it, and a link for those around it."""
    by_place: dict[int, list[Pointer]] = {}
    for mark in phrasing.marks:
        by_place.setdefault(len(phrasing.words) if mark.is_link else mark.at, []).extend(mark.pointers)
    start = 0
    for end in sorted({*by_place, len(phrasing.words)}):
        pointers = tuple(by_place.get(end, []))
        clauses = [each.strip() for each in _CLAUSE_END.split(phrasing.words[start:end]) if count_words(each)]
        yield from (GivenPart(clause, pointers) for clause in clauses or ([phrasing.words] if pointers else []))
        start = end


def _row_citations(cells: Sequence[Phrasing]) -> list[Pointer]:
    """Those in its first cell, in a column of sources, or in its last cell if no other has any."""
    of_sources = [cell for cell in cells[1:] if cell.marks and count_words(cell.words) <= _LABEL_WORDS]
    cited = [cell for cell in cells if cell.marks]
    alone = cited if len(cited) == 1 and cited[0] is cells[-1] else []
    return _pointers([*cells[:1], *(cell for cell in of_sources if not cell.words), *alone])


def _pointers(phrasings: Iterable[Phrasing]) -> list[Pointer]:
    return list(dict.fromkeys(each for phrasing in phrasings for mark in phrasing.marks for each in mark.pointers))


def _is_title(line: Phrasing) -> bool:
    is_bare = not (
        re.search(r"[:：,，]", line.words) or _AMOUNT.search(line.words) or _ENDS_A_SENTENCE.search(line.words)
    )
    return is_bare and not line.marks and 0 < count_words(line.words) <= _TITLE_WORDS


def _introduces(sentence: GivenSentence) -> bool:
    return sentence.words.rstrip("* ").endswith((":", "："))


def _closes(at: int, sentence: Phrasing) -> bool:
    return not count_words(sentence.words[at:])


def _is_credit(phrasing: Phrasing) -> bool:
    """It only names the source of what stands before it."""
    label = re.split("[:：]", phrasing.words)[0]
    is_named = label != phrasing.words and TITLE.fullmatch(label) and count_words(phrasing.words) <= 2 * _TITLE_WORDS
    return bool(phrasing.marks) and bool(is_named or _CREDIT.fullmatch(phrasing.words))


def _cover(sentences: Iterable[GivenSentence], pointers: Sequence[Pointer]) -> None:
    for sentence in sentences:
        if not sentence.cited:
            sentence.covering = list(pointers)


def _lend_within(paragraph: Sequence[GivenSentence]) -> None:
    """A sentence with no citation may rest on the next one of its paragraph, or on the last."""
    for sentences in (paragraph[::-1], paragraph):
        lent: list[Pointer] = []
        for sentence in sentences:
            lent = sentence.cited or lent
            sentence.nearby += [] if sentence.cited else [each for each in lent if each not in sentence.nearby]


def _lend_citations(sentences: Sequence[GivenSentence]) -> None:
    """Failing that, on the last one of its section."""
    lent: list[Pointer] = []
    for before, sentence in zip([None, *sentences], sentences, strict=False):
        lent = sentence.cited or (lent if before and before.headings == sentence.headings else [])
        if not (sentence.cited or sentence.nearby):
            sentence.nearby = list(lent)
