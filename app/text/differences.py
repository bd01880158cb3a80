"""How two versions of a text differ, sentence by sentence and row by row. Layout, order and stamps do not count."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple
from unicodedata import normalize

from app.domain.sources import Span
from app.text.length import count_words
from app.text.lines import Kind, lines_of
from app.text.sentences import short_sentences
from app.text.stamps import without_adverts, without_stamps

STANDS_ALONE_WORDS = 8  # a shorter sentence means what its heading makes it mean
LABEL_WORDS = 4
READ_TOGETHER = 3  # sentences on each side, which may have been split or joined
ALIKE = 0.5  # the share of words by which one sentence is taken for another's new version
ALIKE_ELSEWHERE = 0.65
MOST_COMPARED = 40  # candidates for each sentence, so that a text that is all new costs no more than its length
MOST_PAIRS_ELSEWHERE = 100_000
FAR_CHARS = 1_000

_WORD = re.compile(r"(?<![\w)])[-−(]?\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*|[^\W\d_]+|[%$€£¥<>≤≥✓✔✗✘]")
# That of a section, a step or a footnote. A ranking's number, which has no sentence after it, says something.
_NUMBERING = re.compile(
    r"^[# ]*(?:\d{1,3}\.){2,6} |^#+ +\d{1,3}\. |^\d{1,3}[.)] (?=.*[.:](?:\[\d+\])*$)|(?<!\w)\[\d{1,3}\]"
)
_SPACE_IN_WORDS = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")


class Difference(NamedTuple):
    """With no `before` it was added, and with no `after` it was removed."""

    before: Span | None
    after: Span | None


@dataclass(frozen=True)
class _Line:
    """A sentence, a row or a heading."""

    span: Span
    words: str
    under: str  # its heading, if it needs one

    @property
    def identity(self) -> tuple[str, str]:
        return self.words, self.under

    @cached_property
    def tokens(self) -> set[str]:
        return _tokens(self.words)


def wording_of(text: str) -> str:
    """The same for every layout of a text, and whatever its stamps say."""
    return " ".join(line.words for line in _lines(text))


def wordings_in(text: str) -> list[str]:
    """That of each sentence or row."""
    return [line.words for line in _lines(text)]


def is_label(text: str) -> bool:
    """Whether it is a few words with no figure, such as a heading or a menu's item."""
    return not any(map(str.isdigit, text)) and all(
        line.kind in (Kind.HEADING, Kind.LABEL, Kind.ITEM) and count_words(text[line.start : line.end]) <= LABEL_WORDS
        for line in lines_of(text)
    )


def likeness(one: str, other: str) -> float:
    """The share of their words that two wordings have in common."""
    return _shared(_tokens(one), _tokens(other))


class Comparison:
    def __init__(self, old: str, new: str) -> None:
        self._texts = old, new
        self._old, self._new = list(_lines(old)), list(_lines(new))
        self._places: dict[int, range] = {}  # where each of the old lines is now
        self._taken: set[int] = set()
        self._match_equal()
        self._match_regrouped()
        self.share_kept = len(self._places) / (len(self._old) or 1)
        self.differences = self._differences()

    def follow(self, span: Span) -> Span | None:
        """What has become of a stretch of the old text. Where it was torn apart, its largest piece."""
        first = bisect_right(self._old, span.start, key=lambda line: line.span.end)
        last = bisect_right(self._old, span.end - 1, key=lambda line: line.span.start)
        spans = sorted({_hull(self._new, self._places[at]) for at in range(first, last) if at in self._places})
        if not spans:
            return None
        piece = max(_pieces(spans), key=lambda each: each.end - each.start)
        quote = self._texts[0][span.start : span.end]
        start = self._texts[1].find(quote, max(piece.start - FAR_CHARS, 0), piece.end + FAR_CHARS)
        is_verbatim = start >= 0 and start <= piece.start and piece.end <= start + len(quote)
        return Span(start, start + len(quote)) if is_verbatim else piece

    def is_layout(self, difference: Difference) -> bool:
        """Whether two readers of one page could differ so: each has the other's words, or left out a menu's."""
        before, after = (text[slice(*span)] if span else "" for text, span in zip(self._texts, difference, strict=True))
        old, new = self._wordings
        is_kept = f" {wording_of(before)} " in new or not before or (not after and is_label(before))
        return is_kept and (f" {wording_of(after)} " in old or not after)

    @cached_property
    def _wordings(self) -> list[str]:
        return [f" {_words(lines, range(len(lines)))} " for lines in (self._old, self._new)]

    def _match_equal(self) -> None:
        """Heckel's method: what stands once in each version, then its equal neighbours, then the repeats in order."""
        olds, news = _positions(self._old), _positions(self._new)
        once = [(each[0], news[key][0]) for key, each in olds.items() if len(each) == len(news.get(key, ())) == 1]
        for old, new in once:
            self._match([old], [new])
        for old, new in [(-1, -1), *once, (len(self._old), len(self._new))]:
            self._match_neighbours(old, new, 1)
            self._match_neighbours(old, new, -1)
        for key, places in olds.items():
            free = (at for at in news.get(key, ()) if at not in self._taken)
            for old, new in zip((at for at in places if at not in self._places), free, strict=False):
                self._match([old], [new])

    def _match_neighbours(self, old: int, new: int, step: int) -> None:
        while self._are_free(old := old + step, new := new + step) and self._old[old].words == self._new[new].words:
            self._match([old], [new])

    def _match_regrouped(self) -> None:
        """The same words with the lines broken elsewhere, as another reader or another layout gives them."""
        openings = defaultdict(list)
        for at in self._added():
            openings[self._new[at].words.partition(" ")[0]].append(at)
        for old in self._removed():
            free = openings[self._old[old].words.partition(" ")[0]]
            for new in free[:MOST_COMPARED]:
                if group := self._regrouped(old, new):
                    self._match(*group)
                    free.remove(new)
                    break

    def _regrouped(self, old: int, new: int) -> tuple[range, range] | None:
        last_old, last_new, mine, theirs = old, new, self._old[old].words, self._new[new].words
        while self._are_free(last_old, last_new):
            if mine == theirs:
                is_regrouped = (last_old, last_new) != (old, new)
                return (range(old, last_old + 1), range(new, last_new + 1)) if is_regrouped else None
            if theirs.startswith(f"{mine} ") and (last_old := last_old + 1) < len(self._old):
                mine = f"{mine} {self._old[last_old].words}"
            elif mine.startswith(f"{theirs} ") and (last_new := last_new + 1) < len(self._new):
                theirs = f"{theirs} {self._new[last_new].words}"
            else:
                break
        return None

    def _differences(self) -> list[Difference]:
        replaced = [(run, self._in_place_of(run)) for run in _runs(self._removed())]
        pairs = [self._match(olds, news) for olds, news in replaced if self._is_resplit(olds, news)]
        alike = sorted([*(each for run in replaced for each in self._alike_in_place(*run)), *self._alike_elsewhere()])
        pairs += [self._match([old], [new]) for _, old, new in alike if self._are_free(old, new)]
        pairs += [pair for olds, news in replaced for pair in self._pair_the_rest(olds, news)]
        changed = [(olds, news) for olds, news in pairs if _letters(self._old, olds) != _letters(self._new, news)]
        return [
            *(Difference(_hull(self._old, olds), _hull(self._new, news)) for olds, news in changed),
            *(Difference(self._old[at].span, None) for at in self._removed()),
            *(Difference(None, self._new[at].span) for at in self._added()),
        ]

    def _in_place_of(self, run: list[int]) -> list[int]:
        """The new lines that follow what these followed, or else precede what these preceded."""
        follows = self._places[run[0] - 1].stop if run[0] else 0
        precedes = self._places[run[-1] + 1].start - 1 if run[-1] + 1 < len(self._old) else len(self._new) - 1
        return list(self._free_from(follows, 1)) or sorted(self._free_from(precedes, -1))

    def _free_from(self, at: int, step: int) -> Iterator[int]:
        while 0 <= at < len(self._new) and at not in self._taken:
            yield at
            at += step

    def _alike_in_place(self, olds: list[int], news: list[int]) -> Iterator[tuple[float, int, int]]:
        for place, old in enumerate(olds):
            first = max(place * len(news) // len(olds) - MOST_COMPARED // 2, 0)
            yield from self._alike(old, news[first : first + MOST_COMPARED], ALIKE)

    def _alike_elsewhere(self) -> Iterator[tuple[float, int, int]]:
        added, removed = self._added(), self._removed()
        for old in removed if len(added) * len(removed) <= MOST_PAIRS_ELSEWHERE else ():
            if len(self._old[old].tokens) > LABEL_WORDS:
                yield from self._alike(old, added, ALIKE_ELSEWHERE)

    def _alike(self, old: int, among: list[int], least: float) -> Iterator[tuple[float, int, int]]:
        """They sort with the likest first and, between equals, the one that had less to prove."""
        scores = ((_shared(self._old[old].tokens, self._new[new].tokens), new) for new in among)
        return ((least / 10 - score, old, new) for score, new in scores if score >= least)

    def _is_resplit(self, olds: list[int], news: list[int]) -> bool:
        """Whether they are more alike as a whole than any two of them are."""
        are_few = news and len(olds) != len(news) and max(len(olds), len(news)) <= READ_TOGETHER
        if not (are_few and self._taken.isdisjoint(news)):
            return False
        best = max(likeness(self._old[old].words, self._new[new].words) for old in olds for new in news)
        return likeness(_words(self._old, olds), _words(self._new, news)) > max(best, ALIKE)

    def _pair_the_rest(self, olds: list[int], news: list[int]) -> Iterator[tuple[list[int], list[int]]]:
        """What stands where something else stood replaces it, though they share no word."""
        gone = _runs([at for at in olds if at not in self._places])
        come = _runs([at for at in news if at not in self._taken])
        for mine, theirs in zip(gone, come, strict=False) if len(gone) == len(come) else ():
            if len(mine) == len(theirs):
                yield from (self._match([old], [new]) for old, new in zip(mine, theirs, strict=True))
            elif max(len(mine), len(theirs)) <= READ_TOGETHER:
                yield self._match(mine, theirs)

    def _match(self, olds: Sequence[int], news: Sequence[int]) -> tuple[list[int], list[int]]:
        self._places.update(dict.fromkeys(olds, range(news[0], news[-1] + 1)))
        self._taken.update(news)
        return list(olds), list(news)

    def _are_free(self, old: int, new: int) -> bool:
        is_within = 0 <= old < len(self._old) and 0 <= new < len(self._new)
        return is_within and old not in self._places and new not in self._taken

    def _removed(self) -> list[int]:
        return [at for at in range(len(self._old)) if at not in self._places]

    def _added(self) -> list[int]:
        return [at for at in range(len(self._new)) if at not in self._taken]


def _lines(text: str) -> Iterator[_Line]:
    titles = {line.start for line in lines_of(text) if line.kind in (Kind.HEADING, Kind.LABEL)}
    heading = ""
    for span in short_sentences(without_adverts(text)):
        sentence = text[span.start : span.end]
        said = _NUMBERING.sub("", without_stamps(sentence))
        if not (words := " ".join(_WORD.findall(normalize("NFKC", said).casefold()))):
            continue
        is_title = span.start in titles and (sentence[0] == "#" or not any(map(str.isdigit, words)))
        heading = words if is_title else heading
        stands_alone = is_title or words.count(" ") + 1 >= STANDS_ALONE_WORDS
        yield _Line(span, words, "" if stands_alone else heading)


def _positions(lines: Sequence[_Line]) -> dict[tuple[str, str], list[int]]:
    positions = defaultdict(list)
    for at, line in enumerate(lines):
        positions[line.identity].append(at)
    return positions


def _runs(numbers: list[int]) -> list[list[int]]:
    return [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]


def _pieces(spans: list[Span]) -> list[Span]:
    pieces = spans[:1]
    for span in spans[1:]:
        if span.start - pieces[-1].end > FAR_CHARS:
            pieces.append(span)
        else:
            pieces[-1] = Span(pieces[-1].start, max(pieces[-1].end, span.end))
    return pieces


def _hull(lines: Sequence[_Line], places: Sequence[int]) -> Span:
    return Span(lines[places[0]].span.start, lines[places[-1]].span.end)


def _words(lines: Sequence[_Line], places: Sequence[int]) -> str:
    return " ".join(lines[at].words for at in places)


def _letters(lines: Sequence[_Line], places: Sequence[int]) -> str:
    """Readers disagree on where a word ends, as at a hyphen or a tag."""
    return _SPACE_IN_WORDS.sub("", _words(lines, places))


def _shared(mine: set[str], theirs: set[str]) -> float:
    return 2 * len(mine & theirs) / (len(mine) + len(theirs) or 1)


def _tokens(wording: str) -> set[str]:
    """Where words have no spaces between them, pairs of characters stand in."""
    words = wording.split()
    unspaced = (word for word in words if word[0] >= "\u0e00" and len(word) > 2)
    return {*words, *(word[at : at + 2] for word in unspaced for at in range(len(word) - 1))}
