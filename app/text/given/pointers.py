"""Where a citation points: to a link or a file, and to pages or sections of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import unescape
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from app.text.inline import one_line
from app.text.length import count_words, shorten
from app.text.scripts import CJK

WRITTEN_CHARS = 300
MOST_PAGES = 40

# It ends before punctuation, and takes in only the brackets that it opens.
URL = rf"(?:https?://|(?<![\w./])www\.)(?:[^\s<>\"`|()\[\]\u3000-\u303f\uff00-\uffef“”{CJK}]|(?<=[/=])[{CJK}]+|\([^\s()]*\))+"
LINK = (
    r"\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,100}\]){0,500})\]\(\s*"
    r"(?P<target><[^<>]{1,2000}>|(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?:\s+[\"'][^\"]{0,300}[\"'])?\s*\)"
)
_SUFFIXES = "pdf|doc[xm]?|odt|rtf|xls[xm]?|ods|[ct]sv|pptx|x?html?|md|markdown|mdx|rst|txt|jsonl?|ipynb|epub|eml|msg"
_FILE = rf"(?<![\w./\\-])[\w./\\&()+-]{{1,200}}\.(?:{_SUFFIXES})(?![a-z0-9]|\.\w)"
_TARGET = re.compile(
    rf"{LINK}|(?P<url>{URL})|\b(?P<doi>10\.\d{{4,9}}/[^\s\"<>]+)|\barXiv: ?(?P<arxiv>\d{{4}}\.\d{{4,5}})"
    rf"|(?P<file>{_FILE})",
    re.IGNORECASE,
)
_RANGE = r"\d{1,5}(?: ?[-–—~] ?\d{1,5})?(?![\d-]|\.\d)"
_RANGES = rf"{_RANGE}(?: ?(?:[,，、&]|and) ?{_RANGE}){{0,20}}"
PAGES = re.compile(
    rf"(?<![a-z])(?:pp?|pgs?|pages?|págs?|slides?)(?:\. ?|[ =])({_RANGES})|第 ?({_RANGES}) ?[页頁]", re.I
)
_SITE = re.compile(" [|–—-] ")  # what stands between a page's title and its site's
_LEAST_TITLE_WORDS = 3
_EDGES = " ,;:.，；：。、—–-<>"


@dataclass(frozen=True)
class Pointer:
    """With neither a `url` nor a `file`, it is a work that is known only by its title."""

    written: str  # as the text has it
    url: str = ""
    file: str = ""  # words that end in its name, which may have spaces in it
    pages: tuple[int, ...] = ()
    place: str = ""  # words that may name sections
    is_unlisted: bool = False  # a mark that the source list lacks
    is_passing: bool = False  # a file's name that is a citation only if there is such a file

    @property
    def work(self) -> str:
        """The same for all places in one source."""
        return self.url or self.file or self.written

    @property
    def file_name(self) -> str:
        return re.split(r"[\s/\\]", self.file)[-1]

    def names(self, url: str, title: str) -> bool:
        """Whether a page is the file or the work that it stands for."""
        if self.file:
            return unquote(urlsplit(url).path).casefold().endswith(f"/{self.file_name.casefold()}")
        own, cited = (" ".join(re.findall(r"\w+", each.casefold())) for each in (_SITE.split(title)[0], self.written))
        return count_words(own) >= _LEAST_TITLE_WORDS and own in cited

    def at(self, place: str) -> "Pointer":
        """Narrowed to what a mark says, as in `[3, p. 12]`."""
        if not place:
            return self
        return replace(self, written=f"{self.written} ({place})", pages=pages_in(place), place=PAGES.sub("", place))


def pointers_in(words: str) -> list[Pointer]:
    """One for each link or file, with the place that follows it."""
    targets = list(_TARGET.finditer(words))
    if any(not each["file"] for each in targets):  # a file's name is then the link's title
        targets = [each for each in targets if not each["file"]]
    starts = [0, *(_start_of(each, before) for before, each in pairwise(targets)), len(words)]
    return [_pointer(each, starts[number], starts[number + 1]) for number, each in enumerate(targets)]


def to_link(target: str) -> list[Pointer]:
    """Nothing for a link that leads to no source, such as an e-mail address or a place in the text itself."""
    target = unescape(target.strip("<>")).replace("\\_", "_")
    address, _, fragment = target.partition("#")
    place = re.sub(r"[-_]|^:~:text=", " ", unquote(fragment))
    if re.match(r"https?://|www\.", address, re.IGNORECASE):
        url = f"https://{address}" if address.lower().startswith("www.") else address
        return [Pointer(target, url=target if re.match("!?/.", fragment) else url, pages=pages_in(place), place=place)]
    if re.search(rf"\.(?:{_SUFFIXES})$", address, re.IGNORECASE):
        return [Pointer(target, file=unquote(address), pages=pages_in(place), place=place)]
    return []


def to_title(words: str) -> Pointer:
    return Pointer(_as_written(words), pages=pages_in(words))


def bare_url(found: str) -> str:
    return found.rstrip(".,;:!?'’*_")


def without_targets(words: str) -> str:
    return PAGES.sub("", _TARGET.sub("", words))


def pages_in(words: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(_pages(words)))[:MOST_PAGES]


def _pages(words: str) -> Iterator[int]:
    for found in PAGES.finditer(words):
        for first, last in re.findall(r"(\d+)(?: ?[-–—~] ?(\d+))?", found[1] or found[2]):
            end = int(first[: max(len(first) - len(last), 0)] + last)  # 123–5 ends at 125
            yield from range(int(first), min(max(end, int(first)), int(first) + MOST_PAGES) + 1)


def _start_of(target: re.Match[str], before: re.Match[str]) -> int:
    """What stands between two targets belongs to the first, up to the last semicolon."""
    joint = max(target.string.rfind(mark, before.end(), target.start()) for mark in ";；")
    return joint + 1 if joint >= 0 else target.start()


def _pointer(target: re.Match[str], start: int, end: int) -> Pointer:
    words = target.string
    written, after = _as_written(words[start:end]), _as_written(words[target.end() : end], 2 * WRITTEN_CHARS)
    pages, place = pages_in(f"{words[start : target.start()]} {after}"), PAGES.sub("", after).strip(_EDGES)
    if target["file"]:
        return Pointer(
            written, file=_as_written(words[start : target.end()][-WRITTEN_CHARS:]), pages=pages, place=place
        )
    address = target["target"] or bare_url(target["url"] or "")
    address = address or (f"https://doi.org/{bare_url(target['doi'])}" if target["doi"] else "")
    link = next(iter(to_link(address or f"https://arxiv.org/abs/{target['arxiv']}")), to_title(words[start:end]))
    return replace(link, written=written, pages=pages or link.pages, place=f"{place}; {link.place}".strip(_EDGES))


def _as_written(words: str, chars: int = WRITTEN_CHARS) -> str:
    plain = re.sub(LINK, lambda link: " ".join(dict.fromkeys([link["label"], link["target"].strip("<>")])), words)
    return shorten(one_line(unescape(re.sub(r"[`*]|\\(?=\W|_)", "", plain))).strip(_EDGES), chars)
