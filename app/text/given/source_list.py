"""A text's own list of sources and its footnotes: which blocks they are, and where each label points."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from unicodedata import normalize

from app.text.given.blocks import NOTE_LABEL, GivenBlock
from app.text.given.pointers import Pointer, pointers_in, to_title

_NAMES = (
    r"sources?(?: (?:and|&) \w+| cited| consulted| list)?|references?(?: (?:and|&) \w+| list)?|bibliography|citations"
    r"|works cited|(?:foot|end)notes|fontes|fuentes|refer[eê]ncias|bibliograf[ií]a|quellen|références"
    r"|[参參]考(?:[来來]源|文[献獻]|[资資]料|链接)?|(?:[资資]料|数据|信息)?[来來]源|引用(?:文献|来源)?|[脚尾]注|注释|出处"
)
TITLE = re.compile(rf"[\W\d_]{{0,8}}(?:[一二三四五六七八九十]+、)?(?:{_NAMES})[\W_]{{0,8}}", re.IGNORECASE)
_TITLE_IN_LINE = re.compile(rf"\W{{0,2}}(?:{_NAMES})\W{{0,2}}[:：]\W{{0,3}}(?=[\[【]\d)", re.IGNORECASE)
_WORKING = re.compile("Working|计算过程|Memória de cálculo|Operaciones")  # as this product's reports have it
_DEFINITION = re.compile(r"\[\^([^\[\]]{1,60})\]:|\[([^\[\]]{1,60})\]:(?=\s*<?(?:http|www|\S+\.\w+))")
_BRACKETED = re.compile(r"(?<!\S)\*{0,2}\\?[\[【](\d{1,4})\\?[\]】](?!\()[*:.]*|(?<=[;；：。])[\[【](\d{1,4})[\]】]")
_RAISED = re.compile(rf"(?<!\S)({NOTE_LABEL})(?![⁰¹²³⁴⁵⁶⁷⁸⁹])")
_NUMBERED = re.compile(r"(\d{1,3})(?:\.? |\.(?=[^\W\d]))")
_MARK = re.compile(rf"[\[【]\^?(\d{{1,4}})[\]】,]|(?<=\S)({NOTE_LABEL})")
_SAME_SOURCE = re.compile(r"\W*(?:ibid|id\.|同上|同前)", re.IGNORECASE)
_LETTERED = re.compile(r"([ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏᵐⁿᵖʳˢᵗᵘᵛʷˣʸᶻ]+) ([^;]+)")
_PROSE_CHARS = 300
_AUTHORS_CHARS = 80


@dataclass(frozen=True)
class ListedSource:
    label: str  # empty in a bibliography
    start: int
    words: str
    pointers: list[Pointer]


class SourceList:
    def __init__(self, text: str, blocks: Sequence[GivenBlock]) -> None:
        self._text = text
        self.entries: list[ListedSource] = []
        self.taken: set[int] = set()
        """The blocks that belong to it, by their place."""
        self.working: list[str] = []
        """Each `figure = formula` that the text lists."""
        self._read(blocks)
        self._by_label: dict[str, list[ListedSource]] = defaultdict(list)
        for entry in sorted(self.entries, key=lambda each: each.start):
            self._by_label[entry.label].append(entry)

    def has(self, label: str) -> bool:
        return bool(label) and _plain_label(label) in self._by_label

    def cited_as(self, label: str, offset: int, letters: str = "") -> list[Pointer]:
        """Footnotes may be numbered afresh on each page, so the next one with the label is meant."""
        if not self.has(label):
            return [Pointer(f"[{label}]", is_unlisted=True)] if self.entries else []
        entries = self._by_label[_plain_label(label)]
        entry = entries[min(bisect_left(entries, offset, key=lambda each: each.start), len(entries) - 1)]
        sections = {normalize("NFKC", letter): name for letter, name in _LETTERED.findall(entry.words)}
        place = "; ".join(filter(None, map(sections.get, re.findall("[a-z]+", normalize("NFKC", letters)))))
        return [replace(each, place=place) if place else each for each in entry.pointers]

    def written_by(self, author: str, year: str) -> list[Pointer]:
        fitting = (each for each in self.entries if author in each.words[:_AUTHORS_CHARS] and year in each.words)
        return next((entry.pointers for entry in fitting), [])

    def _read(self, blocks: Sequence[GivenBlock]) -> None:
        listed = self._under_titles(blocks)
        for place, block in enumerate(blocks):
            words = self._text[slice(*block.span)]
            if block.kind not in ("code", "heading") and self._add(_labelled(block, words, place in listed), block):
                self.taken.add(place)
        self.taken |= listed
        self._read_untitled(blocks)

    def _read_untitled(self, blocks: Sequence[GivenBlock]) -> None:
        """A list with no title, or a page's footnotes, is known by the marks that nothing else answers."""
        marks = {_plain_label(each[1] or each[2]) for each in _MARK.finditer(self._text)}
        unlisted = marks - {entry.label for entry in self.entries}
        for place, block in enumerate(blocks):
            label, rest = _number_of(block, self._text[slice(*block.span)])
            if place in self.taken or label not in unlisted or _MARK.search(rest):
                continue
            # A PDF's footnotes may be read as a table of two columns.
            if pointers_in(rest) or len(block.cells) == 2 or place - 1 in self.taken:
                self.taken.add(place)
                self._add([(label, "", rest)], block)

    def _under_titles(self, blocks: Sequence[GivenBlock]) -> set[int]:
        listed: set[int] = set()
        for place, block in enumerate(blocks):
            words = self._text[slice(*block.span)]
            if place in listed or block.kind not in ("heading", "paragraph"):
                continue
            if TITLE.fullmatch(words):
                under = list(self._up_to_prose(blocks, place))
                listed.update([place, *under] if any(self._is_entry(blocks[each]) for each in under) else [])
            elif block.kind == "heading" and listed and _WORKING.fullmatch(words):
                under = list(self._up_to_prose(blocks, place))
                lines = (self._text[slice(*blocks[each].span)].rpartition(": ")[2] for each in under)
                self.working += (each.replace("\\", "") for line in lines for each in line.split("; ") if " = " in each)
                listed.update([place, *under])
        return listed

    def _up_to_prose(self, blocks: Sequence[GivenBlock], title: int) -> Iterator[int]:
        rank = blocks[title].level if blocks[title].kind == "heading" else 6
        for place in range(title + 1, len(blocks)):
            block = blocks[place]
            words = self._text[slice(*block.span)]
            is_prose = block.kind == "paragraph" and (len(words) > _PROSE_CHARS or bool(_MARK.search(words)))
            is_title = (block.kind == "heading" and block.level <= rank) or TITLE.fullmatch(words)
            if is_title or (is_prose and not _opens_with_source(words)):
                return
            yield place

    def _is_entry(self, block: GivenBlock) -> bool:
        words = self._text[slice(*block.span)]
        is_reference = re.match(r"[^.]{2,60}(?:\.[^.]{0,20}){0,6}[(（](?:19|20)\d\d[a-z]?[)）]", words)
        return block.number is not None or _opens_with_source(words) or bool(is_reference)

    def _add(self, labelled: list[tuple[str, str, str]], block: GivenBlock) -> bool:
        """Each with what its line says before the first label, such as the file that all its pages are in."""
        for label, shared, words in labelled:
            before = self.entries[-1].pointers[-1:] if self.entries and _SAME_SOURCE.match(words) else []
            pointers = pointers_in(words) or pointers_in(f"{shared} {words}") or [each.at(words) for each in before]
            pointers = pointers or [to_title(f"{shared} {words}")]
            self.entries.append(ListedSource(_plain_label(label), block.span.start, words, pointers))
        return bool(labelled)


def _labelled(block: GivenBlock, words: str, is_listed: bool) -> list[tuple[str, str, str]]:
    if definition := _DEFINITION.match(words):
        return [(definition[1] or definition[2], "", words[definition.end() :])]
    for pattern in (_BRACKETED, _RAISED):
        labels = list(pattern.finditer(words))
        opens = labels and (labels[0].start() == 0 or _TITLE_IN_LINE.match(words))
        if opens or (labels and is_listed and block.number is None):
            ends = [*(each.start() for each in labels), len(words)]
            shared = "" if opens else words[: ends[0]]
            spans = zip(labels, pairwise(ends), strict=True)
            return [(each[each.lastindex or 0], shared, words[each.end() : end]) for each, (_, end) in spans]
    label, rest = _number_of(block, words)
    return list(_run_together(label, rest)) if is_listed and (label or block.kind != "header") else []


def _run_together(label: str, words: str) -> Iterator[tuple[str, str, str]]:
    """A PDF's line that happens to be full runs on into the next entry."""
    while label and (following := re.search(rf"(?<![.,]) {int(label) + 1}\. ?(?=[^\W\d])", words)):
        if not pointers_in(words[following.end() :]) or not pointers_in(words[: following.start()]):
            break
        yield label, "", words[: following.start()]
        label, words = str(int(label) + 1), words[following.end() :]
    yield label, "", words


def _number_of(block: GivenBlock, words: str) -> tuple[str, str]:
    if block.number is not None:
        return str(block.number), words
    words = " ".join(words.replace("|", " ").split()) if block.cells else words
    number = _NUMBERED.match(words)
    return (number[1], words[number.end() :]) if number else ("", words)


def _opens_with_source(words: str) -> bool:
    """Prose has its citations after a sentence's worth of words, and a list its sources in place of one."""
    if _DEFINITION.match(words) or _BRACKETED.match(words) or _RAISED.match(words):
        return True
    return bool(pointers_in(words[:_PROSE_CHARS]))


def _plain_label(label: str) -> str:
    return normalize("NFKC", label).strip().removeprefix("^").casefold()
