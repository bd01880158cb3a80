"""Where sentences start and end."""

import re
from collections.abc import Iterator

from app.domain.sources import Span
from app.text.length import shorten

QUOTABLE_CHARS = 600

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_CLOSERS = r"""["'”’»)\]」』）】》*_]"""
_STOP = re.compile(
    rf"[.!?…।؟。！？](?:(?<=[。！？])[。！？]*+{_CLOSERS}*+\s*"
    rf"|(?<![.!?…].)[.!?…]*+{_CLOSERS}*+(?:\[\d{{1,3}}\])*+(?:\s+|(?<=[!?])(?=[\u4e00-\u9fff])))"
)
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}|[A-ZÀ-Þ]")
_LIST_NUMBER = re.compile(r"[-*#\s]*(?:\d{1,3}(?:\.\d{1,3})*|[IVX]{1,4}|[a-z])")
# These come before what they belong to, so they never end a sentence.
_TITLES = """mr mrs ms dr dra drs prof profa sr sra srta sres st sto sta mt ft gen col lt sgt capt gov sen rep rev hon
    pres vs v cf e.g i.e approx aprox ca av avda exmo exma lic ing eng dña ud uds p.ej p.ex ej z.b bzw mme"""
# These may end one, but not before a figure or a bracket.
_SHORT_FORMS = """no nos nr n nº n.º núm num vol vols fig figs eq ch cap sec art arts p pp pág págs pag ed eds al op
    ref tab tel est inc ltd ltda co corp cia jr etc
    jan feb fev mar apr abr jun jul aug ago sep sept set oct out nov dec dez dic ene"""
_NEVER_LAST = frozenset(_TITLES.split())
_SELDOM_LAST = frozenset(_SHORT_FORMS.split())
_OPENER = re.compile(
    r"(?:The|This|That|These|It|In|He|She|They|We|But|However|El|La|Los|Las|En|Os|As|Em|Es[st][ae]|[AO](?= [a-z]))\s"
)
_WRAPPED_LINE_CHARS = 50
_THROUGH_LAST_CLAUSE = re.compile(r".{200,}(?:[;:,|](?=\s)|[；，、])", re.DOTALL)


def split_sentences(text: str) -> list[Span]:
    """In order, without the space around them. A heading or a table's row is one sentence, and a line ends one."""
    return [sentence for paragraph in _paragraphs(text) for sentence in _sentences(text, *paragraph)]


def short_sentences(text: str) -> Iterator[Span]:
    """The sentences. One that is too long to quote is cut between its clauses."""
    for start, end in split_sentences(text):
        while end - start > QUOTABLE_CHARS:
            window = text[start : start + QUOTABLE_CHARS + 1]
            clauses = _THROUGH_LAST_CLAUSE.match(window, 0, QUOTABLE_CHARS)
            cut = start + len(clauses[0] if clauses else shorten(window, QUOTABLE_CHARS))
            yield Span(start, cut)
            start = cut
            while text[start].isspace():
                start += 1
        yield Span(start, end)


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    start = end = 0
    for line in _LINE.finditer(text):
        if not end:
            start = line.start()
        elif not _is_wrapped(text, start, end, line.start()):
            yield start, end
            start = line.start()
        end = line.end()
    if end:
        yield start, end


def _is_wrapped(text: str, start: int, end: int, following: int) -> bool:
    """Whether a line breaks off in mid-sentence, as in plain text and PDFs."""
    return (
        text[following].islower()
        and (text[end - 1].isalpha() or text[end - 1] == ",")
        and end - start >= _WRAPPED_LINE_CHARS
        and text[start] not in "#|"
        and text.count("\n", end, following) == 1
    )


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    if text[start] not in "#|":
        for stop in _STOP.finditer(text, start, end):
            if stop.end() < end and _ends_sentence(text, start, stop):
                yield Span(start, stop.start() + len(stop[0].rstrip()))
                start = stop.end()
    yield Span(start, end)


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    following = text[stop.end()]
    if following in ",;，、；":
        return False
    if stop[0][0] in "。！？":
        return True
    if following.islower():
        # A sentence may start with an identifier or a name such as iPhone, but not with a plain word.
        word = text[stop.end() : stop.end() + 40].split(maxsplit=1)[0]
        if word.islower() and "_" not in word and "()" not in word:
            return False
    return stop[0].rstrip() != "." or not _is_abbreviation(text, start, stop)


def _is_abbreviation(text: str, start: int, stop: re.Match[str]) -> bool:
    word = text[max(start, stop.start() - 12) : stop.start()].rpartition(" ")[2].lstrip("([\"'“¿¡\n")
    if word in ("ms", "ft"):  # units, where Ms. and Ft. are titles
        return False
    if word.lower() in _NEVER_LAST and (len(word) == 1 or not word.isupper()):
        return True
    if word.lower() in _SELDOM_LAST:
        return not text[stop.end()].isalpha()
    if _INITIALS.fullmatch(word) or word in ("EE", "UU"):
        return not _OPENER.match(text, stop.end())
    return stop.start() - start < 12 and bool(_LIST_NUMBER.fullmatch(text, start, stop.start()))
