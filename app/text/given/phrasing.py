"""A stretch of the given text as its words and its citations, with the way back to its offsets."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from html import unescape

from app.domain.sources import Span
from app.text.given.blocks import NOTE_LABEL
from app.text.given.pointers import LINK, PAGES, URL, Pointer, bare_url, pointers_in, to_link, without_targets
from app.text.given.source_list import SourceList
from app.text.length import count_words
from app.text.scripts import CJK
from app.text.sentences import split_sentences

MOST_IN_A_RANGE = 20

_ASIDE_WORDS = 4  # such as "see also", or a section's name
_NUMBERS = r"\d{1,3}(?: ?[,;，、–-] ?\d{1,3}){0,20}"
_TOKEN = re.compile(
    r"(?P<literal>`[^`]+`|\\\((?:(?!\\[()]).){1,500}\\\))|(?P<image>!\[[^\[\]]*\]\([^()]*\))"
    rf"|{LINK}|<a\s[^<>]*?href=[\"'](?P<href>[^\"'<>]*)[\"'][^<>]*>(?P<anchor>.{{0,500}}?)</a>"
    r"|\[(?P<shown>[^\[\]]{1,200})\]\[(?P<defined>[^\[\]]{0,60})\]"
    rf"|(?:\\?[\[【]\^?|<sup>\[?)(?P<numbers>{_NUMBERS})(?P<letters>[a-z](?:,[a-z])*)?"
    r"(?:[,，:] ?(?P<place>(?:pp?\.|pages?|§|第)[^\[\]]{1,40})|†[^\]】]{0,40})?(?:\]?</sup>|\\?[\]】])"
    r"(?P<raised_letters>[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏᵐⁿᵖʳˢᵗᵘᵛʷˣʸᶻ˒]+)?(?: \((?P<pages>(?:pp?\.|第)[^()]{1,80})\))?"
    r"|[(（](?P<aside>(?:[^()（）]|\([^()]{0,2000}\)){1,600})[)）]|\[(?P<square>[^\[\]]{1,300})\]"
    rf"|<(?P<autolink>https?://[^\s<>]+)>|(?P<url>{URL})|(?P<raised>(?:{NOTE_LABEL})(?:[,˒ ⁻](?:{NOTE_LABEL})){{0,20}})"
    r"|(?P<tag></?(?:br|b|i|u|em|strong|span|code|su[bp]|small|mark|cite|a|img|font)\b[^<>]*>)"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~])|(?P<entity>&#?\w{1,8};)|(?P<space>\s*\n[\s>]*|\s\s+)"
    r"|(?<![*\w])(?P<emphasis>[*_])(?P<stressed>[^*_\s][^*_]{0,600})(?<!\s)(?P=emphasis)(?![*\w])",
    re.DOTALL | re.IGNORECASE,
)
_NUMBER_AS_LABEL = re.compile(r"[\[【^\\]*(\d{1,3})[\]】\\]*")
_POWERS_BASE = re.compile(r"(?<![\w.,])(?:10|2|[ckm]?m|ft|[A-Za-z])$")
_CODE_NAME = re.compile(r"(?:^|\W)[a-z]\w{0,40}[._]\w{1,40}$")
_YEAR = re.compile(r"\b((?:19|20)\d\d)[a-z]?\b")
_AUTHOR = re.compile(rf"[A-ZÀ-Þ][\w'’-]+|[{CJK}]{{2,3}}")
_NAMED_AUTHOR = re.compile(r"([A-ZÀ-Þ][\w'’-]+)(?: et al\.| (?:and|&) [A-ZÀ-Þ][\w'’-]+)? ?$")


@dataclass(frozen=True)
class GivenMark:
    """`at` is its place in the words."""

    at: int
    pointers: list[Pointer]
    is_link: bool = False  # on words of the sentence, and so no citation for the sentences before it


@dataclass
class Phrasing:
    """A sentence or a cell."""

    span: Span
    words: str
    marks: list[GivenMark] = field(default_factory=list)


class Phraser:
    def __init__(self, text: str, span: Span, sources: SourceList) -> None:
        self._text, self._sources, self._span = text, sources, span
        self._letters: list[str] = []
        self._places: list[Span] = []  # of each letter
        self._masked: list[str] = []  # in which no full stop stands that cannot end a sentence
        self._marks: list[GivenMark] = []
        self._read(*span)

    def whole(self) -> Phrasing:
        return self._phrasing(0, len(self._letters), self._marks)

    def sentences(self) -> list[Phrasing]:
        """A mark belongs to the sentence that it stands in or follows."""
        spans = split_sentences("".join(self._masked))
        marks: list[list[GivenMark]] = [[] for _ in spans]
        for mark in self._marks if spans else ():
            marks[max(bisect_left(spans, mark.at, key=lambda span: span.start) - 1, 0)].append(mark)
        return [self._phrasing(*span, own) for span, own in zip(spans, marks, strict=True)] or [self.whole()]

    def _phrasing(self, start: int, end: int, marks: list[GivenMark]) -> Phrasing:
        words = "".join(self._letters[start:end])
        inner = words.strip()
        is_unbalanced = re.sub("`[^`]+`", "", inner).count("**") % 2
        inner = inner.strip("* ") if is_unbalanced else inner
        start += words.find(inner)
        moved = [replace(mark, at=max(mark.at - start, 0)) for mark in marks]
        if not inner:
            return Phrasing(Span(self._span.start, self._span.start), "", moved)
        return Phrasing(Span(self._places[start].start, self._places[start + len(inner) - 1].end), inner, moved)

    def _read(self, start: int, end: int) -> None:
        while found := _TOKEN.search(self._text, start, end):
            self._copy(start, found.start())
            start = self._take(found) or self._copy(found.start(), found.start() + 1)
        self._copy(start, end)

    def _take(self, found: re.Match[str]) -> int:
        """Where to go on; 0 if it is plain text after all."""
        if found["url"]:
            self._cite(to_link(url := bare_url(found["url"])))
            return found.start() + len(url)
        if found["target"] or found["href"]:
            self._link(found, "label" if found["target"] else "anchor", found["target"] or found["href"])
        elif found["shown"]:
            label = found["defined"] or found["shown"]
            if found["shown"].lstrip("^").isdecimal() or label.startswith("^") or not self._sources.has(label):
                return self._take(_TOKEN.match(self._text, found.start(), found.end("shown") + 1) or found)
            self._labelled(found, "shown", self._sources.cited_as(label, found.start()))
        elif found["stressed"]:
            self._read(*found.span("stressed"))
        elif (pointers := self._cited(found)) is not None:
            self._cite(pointers)
        elif (shown := _shown(found)) is not None:
            self._write(shown, Span(*found.span()), is_literal=bool(found["literal"]))
        else:
            return 0
        return found.end()

    def _cited(self, found: re.Match[str]) -> list[Pointer] | None:
        """None unless it is a citation."""
        before = "".join(self._letters[-60:])
        if found["numbers"]:
            return None if found["numbers"][0] == "0" or _CODE_NAME.search(before) else self._numbered(found)
        if found["autolink"]:
            return to_link(found["autolink"])
        if found["raised"]:
            labels = re.findall(NOTE_LABEL, found["raised"])
            is_note = all(map(self._sources.has, labels)) and not _POWERS_BASE.search(before)
            return self._listed(labels, found) if is_note else None
        if found["square"] and (found["square"].startswith("^") or self._sources.has(found["square"])):
            return self._listed([found["square"]], found)
        if inside := found["aside"] or found["square"]:
            return _only_sources(inside) or self._by_authors(inside, before) or None
        return None

    def _numbered(self, found: re.Match[str]) -> list[Pointer]:
        labels = [
            str(number)
            for first, last in re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", found["numbers"])
            for number in range(int(first), max(int(last or 0), int(first)) + 1)[:MOST_IN_A_RANGE]
        ]
        pointers = self._listed(labels, found, found["letters"] or found["raised_letters"] or "")
        return [each.at(found["place"] or found["pages"] or "") for each in pointers]

    def _listed(self, labels: list[str], found: re.Match[str], letters: str = "") -> list[Pointer]:
        return [each for label in labels for each in self._sources.cited_as(label, found.start(), letters)]

    def _by_authors(self, inside: str, before: str) -> list[Pointer]:
        """As in (Lee et al., 2020; Park 2019, p. 4), or in Lee (2020)."""
        pointers = []
        for part in re.split("[;；]", inside):
            author = _AUTHOR.search(part) or _NAMED_AUTHOR.search(before)
            if (year := _YEAR.search(part)) and author:
                page = PAGES.search(part)
                cited = self._sources.written_by(author[author.lastindex or 0], year[1])
                pointers += [
                    each.at(page[0] if page else "") for each in cited if count_words(part) <= 2 * _ASIDE_WORDS
                ]
        return pointers

    def _link(self, found: re.Match[str], group: str, target: str) -> None:
        label = re.sub("<[^<>]*>", "", found[group]).strip()
        number = _NUMBER_AS_LABEL.fullmatch(label)
        is_mark = re.fullmatch(NOTE_LABEL, label) or (
            number and (label != number[1] or not self._is_mid_sentence(found))
        )
        if is_mark or not label or re.fullmatch(URL, label) or self._has_ended(found):
            self._cite(to_link(target) or (self._listed([number[1]], found) if number else []))
        else:
            self._labelled(found, group, to_link(target))

    def _is_mid_sentence(self, found: re.Match[str]) -> bool:
        return bool(re.match(r" \w", self._text[found.end() : found.end() + 2])) and self._letters[-1:] == [" "]

    def _has_ended(self, found: re.Match[str]) -> bool:
        """Whether a link stands after a sentence and is not part of the next."""
        is_after_stop = "".join(self._letters[-3:]).rstrip().endswith((".", "。"))
        return is_after_stop and bool(re.match(r"[\s.,]*(?:$|\[)", self._text[found.end() : self._span.end][:8]))

    def _labelled(self, found: re.Match[str], group: str, pointers: list[Pointer]) -> None:
        first = len(self._letters)
        self._read(*found.span(group))
        if len(self._letters) > first:
            self._masked[first:] = "X" * (len(self._letters) - first - 1) + self._masked[-1]
            self._places[first] = Span(found.start(), self._places[first].end)
            self._places[-1] = Span(self._places[-1].start, found.end())
        self._marks += [GivenMark(len(self._letters), pointers, is_link=True)] if pointers else []

    def _cite(self, pointers: list[Pointer]) -> None:
        while self._letters[-1:] == [" "]:
            del self._letters[-1], self._places[-1], self._masked[-1]
        self._marks += [GivenMark(len(self._letters), pointers)] if pointers else []

    def _copy(self, start: int, end: int) -> int:
        self._letters += self._text[start:end]
        self._masked += self._text[start:end]
        self._places += map(Span, range(start, end), range(start + 1, end + 1))
        return end

    def _write(self, shown: str, place: Span, is_literal: bool) -> None:
        self._letters += shown
        self._masked += "X" * len(shown) if is_literal else shown
        self._places += [place] * len(shown)


def _shown(found: re.Match[str]) -> str | None:
    if found["space"]:
        around = found.string[found.start() - 1 : found.start()] + found.string[found.end() : found.end() + 1]
        return "" if "\n" in found[0] and re.fullmatch(f"[{CJK}，。、；]{{2}}", around) else " "
    if found["image"] or found["tag"]:
        return " " if found[0].lower().startswith("<br") else ""
    if found["literal"]:
        return found[0].replace("\n", " ")
    return unescape(found[0]) if found["entity"] else found["escaped"]


def _only_sources(aside: str) -> list[Pointer]:
    """Those of an aside that says little else. A file's name alone may be just an example."""
    pointers = (
        pointers_in(aside) if count_words(without_targets(aside)) <= _ASIDE_WORDS and "`http" not in aside else []
    )
    return [replace(each, is_passing=bool(each.file) and not each.pages and "](" not in aside) for each in pointers]
