"""An author's line of prose, with marks such as [e12] and working such as {=6132/3016}, as sentences and back."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import Self

from app.domain.judgements import Excerpt
from app.domain.report import Cited, Working
from app.text.inline import space_after
from app.text.prose import plain_prose
from app.text.ranking import relevance
from app.text.sentences import split_sentences
from app.text.working import take_working

MOST_INHERITED = 3

_LITERAL = r"`[^`]+`|\\\((?:(?!\\[()]).)+\\\)"
# Models also write [e3, 4], [e3–e5], (e3) and [e3, p. 12].
_MARK = re.compile(
    rf"{_LITERAL}| ?(?:[\[【](?P<square>e\d+\b[^\[\]【】]{{0,200}})[\]】]"
    r"|[(（](?P<round>e\d+(?:[,;，、 ]+e\d+)*)[)）])",
    re.IGNORECASE,
)
_ID = re.compile(r"(?:\be|(?<=\d,) ?)(\d{1,6})(?:[-–]e?(\d{1,6}))?", re.IGNORECASE)
_LONGEST_RANGE = 12
# A full stop inside one of these ends no sentence.
_UNBREAKABLE = re.compile(rf"{_LITERAL}|(?<=^\*\*)\d{{1,2}}\.(?= )|\{{=[^{{}}]*\}}|\[[^\[\]]*\]\([^()]*\)")
_DISPLAYED_FORMULA = re.compile(r"\\\[ (.+?) \\\]|\$\$(.+?)\$\$")
# Markdown that a report's sentences do not have.
_DECORATION = re.compile(
    rf"(?P<literal>{_LITERAL}|\{{=[^{{}}]*\}})|\\(?P<escaped>[*_$#|~<>\[\]!.+-])|(?P<gap><br ?/?>)"
    r"|(?<![*\w])\*(?P<italic>[^*\s](?:[^*`]*[^*\s])?)\*(?![*\w])"
)


@dataclass(frozen=True)
class Shown:
    """What an author had before it, and so may cite or repeat."""

    ids: Collection[str] = ()
    text: str = ""
    passages: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, evidence: Sequence[Excerpt], request: str = "") -> Self:
        passages = {each.id: each.text for each in evidence}
        return cls(passages.keys(), "\n".join([request, *passages.values()]), passages)

    def closest(self, ids: list[str], line: str) -> list[str]:
        """Those of a whole list's passages that one of its lines is likeliest to rest on."""
        if len(ids) <= MOST_INHERITED:
            return ids
        scores = dict(zip(ids, relevance(line, [self.passages.get(key, "") for key in ids]), strict=True))
        best = nlargest(MOST_INHERITED, ids, key=scores.__getitem__)
        return [key for key in ids if key in best]


def read_sentences(line: str, shown: Shown) -> list[Cited]:
    """A mark belongs to the sentence that it stands in or follows."""
    text, marks = _take_marks(_undecorated(line), shown)
    masked = _UNBREAKABLE.sub(lambda found: "X" * len(found[0]), text)
    starts = [start for start, _ in split_sentences(f"_{masked[1:]}")] if text else []
    cited: list[list[str]] = [[] for _ in starts]
    for offset, ids in marks if starts else ():
        cited[max(bisect_left(starts, offset) - 1, 0)] += ids
    pieces = (text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=False))
    sentences = (_cited(piece, ids, shown) for piece, ids in zip(_with_bold_closed(pieces), cited, strict=True))
    return [sentence for sentence in sentences if any(map(str.isalnum, sentence.text))]


def read_cell(cell: str, shown: Shown) -> Cited:
    text, marks = _take_marks(_undecorated(cell), shown)
    return _cited(text, [key for _, ids in marks for key in ids], shown)


def with_marks(cited: Cited) -> str:
    """As its author wrote it, near enough that reading it again gives the same."""
    text, done = "", 0
    for working in cited.working:
        if found := re.compile(rf"(?<![\d.,]){re.escape(working.figure)}(?![.,]?\d)").search(cited.text, done):
            text += cited.text[done : found.end()] + (f"{{={working.formula}}}" if working.formula else "{mine}")
            done = found.end()
    return f"{text}{cited.text[done:]} {marks_for(cited.evidence)}".strip()


def without_marks(markdown: str) -> str:
    return "\n".join(_take_marks(line, Shown())[0] for line in markdown.split("\n"))


def marks_for(evidence: Sequence[str]) -> str:
    return "".join(f"[{key}]" for key in evidence)


def run_together(sentences: Sequence[str]) -> str:
    return "".join(sentence + space_after(sentence) for sentence in sentences).strip()


def _undecorated(line: str) -> str:
    line = _DISPLAYED_FORMULA.sub(lambda found: rf"\({(found[1] or found[2]).strip()}\)", " ".join(line.split()))
    return _DECORATION.sub(lambda found: found["literal"] or found["escaped"] or found["italic"] or " ", line)


def _take_marks(line: str, shown: Shown) -> tuple[str, list[tuple[int, list[str]]]]:
    """The line without its marks, and where in that each stood."""
    text, done, marks = "", 0, []
    for found in _MARK.finditer(line):
        if inside := found["square"] or found["round"]:
            text, done = text + line[done : found.start()], found.end()
            marks.append((len(text), [key for key in _ids(inside) if key in shown.ids]))
    return (text + line[done:]).rstrip(), marks


def _ids(mark: str) -> Iterator[str]:
    for first, last in _ID.findall(mark):
        numbers = range(int(first), int(last or first) + 1)
        yield from (f"e{number}" for number in (numbers if 0 < len(numbers) <= _LONGEST_RANGE else [int(first)]))


def _with_bold_closed(sentences: Iterator[str]) -> Iterator[str]:
    """A bold run over several sentences becomes one in each, since each may be edited or marked alone."""
    is_open = False
    for sentence in sentences:
        text = "**" * is_open + sentence
        is_open = re.sub(r"(?<=\w)\*\*(?=\d)", "", _UNBREAKABLE.sub("", text)).count("**") % 2 == 1
        yield text + "**" * is_open


def _cited(text: str, ids: list[str], shown: Shown) -> Cited:
    prose, working = take_working(text)
    return Cited(
        text=plain_prose(prose, shown.text),
        evidence=list(dict.fromkeys(ids)),
        working=[Working(figure=figure, formula=formula) for figure, formula in working],
    )
