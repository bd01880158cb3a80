"""What every format adds to a report's words: citations, marks on doubtful claims, the sources and the working."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, product, zip_longest
from pathlib import PurePosixPath
from urllib.parse import quote

from app.domain.report import Block, Cited, Evidence, Reference, Report, Sentence
from app.text.inline import one_line, plain_text, space_after

LETTERS = "abcdefghijkmnprstuvwxyz"  # l and o would pass for digits, and fonts have no raised q

_CONSTANTS = {"", *"123456789", "12", "24", "36", "365"}  # counts, and factors of size and time
_WEB_URL = re.compile(r"https?://[^\s/?#]", re.IGNORECASE)
_OPERATOR = re.compile(r"(?<=[\d)%]) ?([-+*/]) ?")
_PRINTED_OPERATORS = str.maketrans("-*/", "−×÷")
_DOCUMENT_URL = re.compile(r"docs://(?:folder/|collections/[^/]+/)?(?:\.part-\d+/)?(?P<path>.+)")


@dataclass(frozen=True)
class Citation:
    """The places in one source. `pages` is in the report's language; `letters` point to sections, as in `b,d`."""

    number: int
    evidence: list[Evidence]
    pages: str
    letters: str


@dataclass(frozen=True)
class Phrase:
    """A sentence or a cell. It `repeats` if the next sentence cites the same places, which print then gives once."""

    text: str
    citations: list[Citation]
    working: dict[str, str]  # each line of working, and the figure that it gives
    repeats: bool = False


@dataclass(frozen=True)
class Statement:
    """A sentence, a list item or a table row. `mark` is the label of a claim that is not known to be supported."""

    phrases: list[Phrase]
    support: str
    mark: str
    reason: str

    @property
    def doubt(self) -> str:
        """The mark with its reason."""
        colon = ": " if space_after(self.mark) else "："
        return f"{self.mark}{colon}{self.reason}" if self.reason else self.mark


@dataclass(frozen=True)
class CitedSource:
    """`address` is a document's file name. `sections` gives each one's letter, which is empty if they are few."""

    number: int
    title: str
    address: str
    link: str | None
    date: str
    sections: dict[str, str]
    evidence: list[Evidence]


class Citations:
    def __init__(self, report: Report, unlettered: int = 1) -> None:
        """A source with no more than `unlettered` cited sections has them named only in the list of sources."""
        self._report = report
        self.label = report.labels.sources
        self._evidence = {evidence.id: evidence for evidence in report.evidence}
        self._numbers = {source.id: source.number for source in report.sources}
        sentences = [sentence for section in report.sections for sentence in section.sentences]
        used = self._by_number(id_ for each in sentences for part in (each, *each.parts) for id_ in part.evidence)
        numbered = {source.number: source for source in report.sources if source.number}
        self.sources = {
            number: _listed(number, numbered[number], used.get(number, []), unlettered) for number in sorted(numbered)
        }

    def statements(self, block: Block) -> list[Statement]:
        if block.type == "table" and block.columns:
            return [self._statement(row, _cells(block, row)) for row in block.sentences]
        statements = [self._statement(sentence, sentence.parts or [sentence]) for sentence in block.sentences]
        runs = [statements] if block.type == "paragraph" else [[item] for item in statements]
        return [statement for run in runs for statement in _with_repeats_noted(run)]

    def gathered(self, row: Statement) -> Statement:
        """The row with one more cell, which has the citations of all the others."""
        ids = [item.id for phrase in row.phrases for citation in phrase.citations for item in citation.evidence]
        last = Phrase("", self._citations(Cited(text="", evidence=ids)), {})
        return replace(row, phrases=[*(replace(phrase, citations=[]) for phrase in row.phrases), last])

    def working(self) -> list[tuple[str, list[str]]]:
        """Each formula once, under the name of its table's row or else of its section."""
        names: dict[str, str] = {}
        for section in self._report.sections:
            for block, sentence in ((each, line) for each in section.blocks for line in each.sentences):
                cells = block.cells(sentence) if block.type == "table" and block.columns else []
                name = next((cell for cell in cells[:2] if any(map(str.isalpha, cell))), section.heading)
                for line in (line for part in (sentence, *sentence.parts) for line in _working(part)):
                    names.setdefault(line, plain_text(name).rstrip(":： "))
        return [(name, [line for line in names if names[line] == name]) for name in dict.fromkeys(names.values())]

    def unseen_working(self) -> list[list[str]]:
        """The formulas that a reader could not work out from the figures in the report, grouped as in `working`."""
        said = " ".join(sentence.text for section in self._report.sections for sentence in section.sentences)
        seen = _amounts(said) | _CONSTANTS
        groups = ([line for line in lines if _amounts(line.rpartition(" = ")[2]) - seen] for _, lines in self.working())
        return list(filter(None, groups))

    def pages(self, evidence: Sequence[Evidence]) -> str:
        """Such as "p. 2, 5–6", "lease.pdf p. 2" in an archive, or "p. 3, OCR"."""
        places = []
        for file in dict.fromkeys(item.file for item in evidence if item.page):
            ranges = ", ".join(_ranges(sorted({item.page for item in evidence if item.page and item.file == file})))
            places.append(one_line(f"{file or ''} {self._report.labels.page.replace('{number}', ranges)}"))
        return ", ".join([*places, *["OCR"] * any(item.ocr for item in evidence)])

    def _statement(self, sentence: Sentence, parts: Sequence[Cited]) -> Statement:
        phrases = [Phrase(part.text, self._citations(part), _working(part)) for part in parts]
        if sentence.kind == "remark" or (sentence.support == "supported" and not sentence.mark):
            return Statement(phrases, sentence.support, "", "")
        mark = one_line(sentence.mark or getattr(self._report.labels, sentence.support))
        return Statement(phrases, sentence.support, mark, one_line(sentence.reason))

    def _citations(self, part: Cited) -> list[Citation]:
        citations = []
        for number, evidence in sorted(self._by_number(part.evidence).items()):
            names = {one_line(item.section or "") for item in evidence}
            letters = [letter for name, letter in self.sources[number].sections.items() if letter and name in names]
            citations.append(Citation(number, evidence, self.pages(evidence), ",".join(letters)))
        return citations

    def _by_number(self, ids: Iterable[str]) -> dict[int, list[Evidence]]:
        groups: dict[int, list[Evidence]] = {}
        for id_ in dict.fromkeys(ids):
            if (evidence := self._evidence.get(id_)) and (number := self._numbers[evidence.source_id]):
                groups.setdefault(number, []).append(evidence)
        return groups


def _cells(table: Block, row: Sentence) -> list[Cited]:
    """A row that does not cite by cell cites after its last."""
    if len(row.parts) == len(table.columns):
        return row.parts
    if 0 < len(row.parts) < len(table.columns):
        return [*row.parts, *[Cited(text="")] * (len(table.columns) - len(row.parts))]
    *cells, last = table.cells(row)
    return [*(Cited(text=cell) for cell in cells), Cited(text=last, evidence=row.evidence, working=row.working)]


def _with_repeats_noted(statements: list[Statement]) -> list[Statement]:
    """A marked claim shares its citations with no other, or its mark would seem to cover both."""

    def places(phrase: Phrase) -> list[tuple[int, str, str]]:
        return [(citation.number, citation.pages, citation.letters) for citation in phrase.citations]

    noted = []
    for statement, following in zip_longest(statements, statements[1:]):
        shared = following.phrases[0] if following and not (statement.mark or following.mark) else None
        phrases = [
            replace(phrase, repeats=after is not None and places(phrase) == places(after))
            for phrase, after in zip(statement.phrases, [*statement.phrases[1:], shared], strict=True)
        ]
        noted.append(replace(statement, phrases=phrases))
    return noted


def _working(part: Cited) -> dict[str, str]:
    pairs = ((plain_text(each.figure), one_line(each.formula)) for each in part.working if each.formula)
    return {f"{figure} = {_OPERATOR.sub(_spaced, formula.replace('**', '^'))}": figure for figure, formula in pairs}


def _amounts(text: str) -> set[str]:
    """Their significant digits, so that 2,200 is the 2.2 of "$2.2 billion" with either kind of separator."""
    return {re.sub(r"\D", "", each).strip("0") for each in re.findall(r"\d+(?:[.,]\d+)*", text)}


def _spaced(operator: re.Match[str]) -> str:
    return f" {operator[1].translate(_PRINTED_OPERATORS)} "


def _ranges(numbers: list[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield f"{first}–{rest[-1]}" if rest else str(first)


def _listed(number: int, source: Reference, evidence: list[Evidence], unlettered: int) -> CitedSource:
    title, address = one_line(source.title), _address(source.url)
    if title in ("", address, PurePosixPath(address).stem, PurePosixPath(address).name):
        title, address = address or one_line(source.url), ""
    in_order = sorted(evidence, key=lambda item: item.start)
    sections = _sections(in_order, title, unlettered)
    return CitedSource(number, title, address, _link(source.url), str(source.published_at or ""), sections, in_order)


def _sections(evidence: list[Evidence], title: str, unlettered: int) -> dict[str, str]:
    """Pages say it better, and a heading that is the title says nothing."""
    places = dict.fromkeys(one_line(item.section or "") for item in evidence if not item.page)
    names = [name for name in places if name not in ("", title)]
    letters = ("".join(letter) for length in count(1) for letter in product(LETTERS, repeat=length))
    return dict(zip(names, letters, strict=False)) if len(places) > unlettered else dict.fromkeys(names, "")


def _address(url: str) -> str:
    if document := _DOCUMENT_URL.match(url):
        return one_line(document["path"])
    return "" if url.startswith("calculation://") else one_line(url)


def _link(url: str) -> str | None:
    """Only a web address becomes a link, and with nothing in it that could end the link early."""
    if not _WEB_URL.match(url):
        return None
    return re.sub(r"[\s\x00-\x1f\x7f<>\"`\\\ufffe\uffff]", lambda found: quote(found[0]), url)
