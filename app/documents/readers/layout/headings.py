"""Which paragraphs are headings, by the bookmarks or else by how they stand out, and how they nest."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from app.documents.readers.layout.page import PrintedBlock
from app.documents.readers.layout.prose import UNFINISHED
from app.documents.readers.layout.words import UNIT, has_words

_LONGEST = 180
_MOST_IN_A_ROW = 4
_SHORT_PAGES = 20
_BOOKMARKED = 100  # more prominent than anything that type can make a heading
_PART = re.compile(
    r"(?:(part|chapter|appendix|annex|exhibit|schedule)|item|article|section|note) +(?:\d+[A-Z]?|[IVX]+|[A-Z])\b", re.I
)
_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.? ")
_NOT_A_HEADING = re.compile(
    r"\(.*\)$|.*[,;]$|(?:figure|fig\.|table|chart|source|by|dated?)[ :]+(?:\d|/s/)|.*(?:[☐☒☑=@]|://)|/s/|[$*¹²³⁴-⁹]"
    r"|(?:\w+ ){0,3}in (?:thousands|millions|billions)|see (?:accompanying|notes)|the accompanying|table of contents$",
    re.IGNORECASE,
)


def body_size(blocks: Iterable[PrintedBlock]) -> float:
    """The size of most of the running text."""
    sizes: Counter[float] = Counter()
    for block in blocks:
        if block.kind == "table":
            sizes[round(block.size, 1)] += 5 * len(block.rows)
        elif block.kind != "aside":
            sizes[round(block.size, 1)] += len(block.text)
    return max(sizes, key=lambda size: (sizes[size], -size), default=0)


def mark_headings(pages: Sequence[tuple[list[PrintedBlock], Mapping[str, int]]]) -> None:
    """Sets the level of each heading, given each page's blocks and bookmarks."""
    usual = body_size(block for blocks, _ in pages for block in blocks)
    found = [list(_headings(blocks, bookmarks, usual)) for blocks, bookmarks in pages]
    pages_with = Counter(prominence for headings in found for prominence in {each for _, each in headings})
    above: list[float] = []  # the prominence of each heading that is still open
    for headings in found:
        if len(pages) > _SHORT_PAGES:  # the many sizes on a cover would push all the rest down
            above = [prominence for prominence in above if pages_with[prominence] > 2 or prominence > _BOOKMARKED / 2]
        for block, prominence in headings:
            while above and above[-1] <= prominence:
                above.pop()
            above.append(prominence)
            block.level = len(above)


def _headings(
    blocks: list[PrintedBlock], bookmarks: Mapping[str, int], usual: float
) -> Iterable[tuple[PrintedBlock, float]]:
    # An appendix or an exhibit may be set in a size of its own, and a page's only prose may be its notes.
    prose = [block for block in blocks if len(block.text) > _LONGEST]
    size = body_size(prose) if sum(len(block.text) for block in prose) > 500 else usual
    size = size if size > 0.9 * usual else usual
    least = 0.85 * min(body_size(blocks), usual)
    titles = {_letters(title): depth for title, depth in bookmarks.items()}
    rated = [
        (block, _bookmarked(block, titles) or (_prominence(block, following, size) if block.size >= least else 0))
        for block, following in zip(blocks, [*blocks[1:], None], strict=False)
    ]
    for stands_out, group in groupby(rated, lambda each: each[1] > 0):
        run = list(group)
        if stands_out and len(run) > _MOST_IN_A_ROW:  # a cover, or a page set all in bold
            largest = max(run, key=lambda each: each[0].size)
            run = [each for each in run if each is largest or each is run[-1] or each[1] > _BOOKMARKED / 2]
        yield from run if stands_out else []


def _bookmarked(block: PrintedBlock, titles: Mapping[str, int]) -> float:
    if not titles or block.kind not in ("paragraph", "aside") or len(block.text) > _LONGEST:
        return 0
    depth = titles.get(_letters(block.text))
    return 0 if depth is None else _BOOKMARKED - min(depth, 10)


def _letters(title: str) -> str:
    """A bookmark often leaves out its heading's number."""
    return "".join(filter(str.isalnum, title.casefold())).lstrip("0123456789") or title


def _prominence(block: PrintedBlock, following: PrintedBlock | None, body: float) -> float:
    """0 for what is no heading."""
    text, scale = block.text, block.size / max(body, 1)
    if block.kind != "paragraph" or len(text) > _LONGEST or block.lines > 4:
        return 0
    part, number = _PART.match(text), _SECTION_NUMBER.match(text)
    if (
        not has_words(text[number.end() :] if number else text)
        or _NOT_A_HEADING.match(text)
        or UNFINISHED.search(text[-8:])
    ):
        return 0
    is_sentence = text[-1] in ".。" and not part and (text.count(" ") > 6 or not (block.bold or number))
    if is_sentence or (text[0].islower() and scale < 1.15):
        return 0
    if not (block.bold or scale > 1.15 or _introduces(block, following, body)):
        return 0
    rank = 3 if part and part[1] else 2 if part else 1 - number[1].count(".") / 4 if number else 0
    style = 0.4 * block.bold + 0.2 * text.isupper() + 0.1 * block.centred - 0.05 * block.italic
    return 1 + rank + min(max(round((scale - 1) * 8), 0), 20) + style


def _introduces(block: PrintedBlock, following: PrintedBlock | None, body: float) -> bool:
    """A short line that stands out only a little is a heading only if running text or a table comes next."""
    if following and block.centred and following.text[:1] == "(" and UNIT.search(following.text):
        return True  # a statement's title, over its unit
    is_marked = (
        block.italic
        or block.underlined
        or block.size > 1.07 * body
        or (block.text.isupper() and len(block.text) > 5)
        or _PART.match(block.text)
    )
    if not is_marked or not following or len(block.text) > 90 or block.text[-1] in ".:":
        return False
    is_running = len(following.text) > 100 or (len(following.text) > 30 and following.text[-1] in ".:")
    return following.kind == "table" or (is_running and not following.italic)
