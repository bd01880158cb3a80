"""A source's card: what it is called, and what it says of its own date, status and version."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date
from itertools import takewhile
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from app.domain.sources import Page
from app.text.dates import take_dates
from app.text.length import shorten
from app.text.terms import fold
from app.text.urls import host_of

OPENING_CHARS = 4_000
SAMPLE_CHARS = 500_000
TITLE_CHARS = 200
COVER_LINE_CHARS = 90
VALUE_CHARS = 40
MOST_DECLARED = 4
RECURRING = 10
ARTICLE_CHARS = 3
CROWDED_HEADINGS = 2

_WORD = re.compile(r"[^\W_]+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DAY_AFTER_YEAR = re.compile(r"(?<=\d{4})-\d\d-\d\d")
_FIELD = re.compile(r"([^\W\d][\w -]{0,24}?) ?(?::\s+|：)(\S.*)")
_TITLE_KEY = re.compile(r"title|subject|titulo|titre|titel|titolo|asunto|assunto|objet|betreff|标题|標題|主题|件名")
_DATE_KEY = re.compile(
    r"(?:\w+ )?dated?(?: \w+)?|created|published|issued|sent|fecha|data|datum|publicado|\w{0,2}(?:日期|日付)"
)
_DECLARING_KEY = re.compile(
    r"status|statut|stato|estado|状态|狀態|vers(?:ion|ao)|revis|版本|supersed|replace|obsolet|effective|expire|valid"
)
_STAMP = re.compile(
    r"draft|superseded|withdrawn|obsolete|deprecated|borrador|rascunho|minuta|entwurf|brouillon|bozza|草案|草稿"
    r"|(?:version|versao|revision|rev\.?|版本) ?v?\d[\w.]*"
)
_SAYS_NOTHING = re.compile(
    r"(?:\d+(?:\.\d+)*\.? )?(?:abstract|introduction|summary|overview|background|preface|(?:table of )?contents|index"
    r"|untitled|unknown|title|document|documento|dokument|presentation|(?:sheet|slide|page|book)|resumen?|resumo|sumario"
    r"|indice|introduccion|introducao|inhalt|einleitung|sommaire|摘要|目录|目錄|前言|引言|无标题)(?: document)? ?\d*"
    r"|[\W\d_]*|[\da-f-]{16,}|https?://\S+|microsoft \w+ - .*|\S+\.(?:pdf|docx?|xlsx?|pptx?|indd|dvi|tex|qxd)"
)
_DATELINE = re.compile(r"(?:^|[(,–—-] ?);+ ?(?:$|[)/–—-])")
_SIGNED = re.compile(r"\n(?:\| )?(?:Dated?|Fecha|Data|Datum|日期) ?[:：][ |]*([^\n]{6,30})")
_NAME_JOINT = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=\d{4})(?=\D)|(?<=[^\W\d_]{2})(?=\d)")


def with_card(page: Page) -> Page:
    """A web page, with the title and the date that its text gives where those that it came with say nothing."""
    name = name_of(page.url)
    title = titled(name, page.title, page.text, bool(page.page_starts))
    is_nameless = title == PurePosixPath(name).stem and not page.page_starts
    return page.model_copy(
        update={
            "title": name if is_nameless and title != page.title else title,
            "published_at": page.published_at or dated(page.text),
        }
    )


def titled(name: str, given: str, text: str, has_pages: bool) -> str:
    """The title in its header, else the one it came with or its first heading, else the file's name."""
    stem = PurePosixPath(name).stem
    fields = _fields(text)
    if declared := next((value for key, value in fields if _TITLE_KEY.fullmatch(fold(key))), None):
        return shorten(_in_series(fields[0], stem) + declared, TITLE_CHARS)
    candidates = (given if given != stem else "", _top_heading(text))
    title = next((each for each in candidates if _says_what_it_is(fold(each.strip()))), "")
    return shorten((_from_cover(stem, title, text) if has_pages else title) or stem, TITLE_CHARS)


def dated(text: str) -> date | None:
    """The date in its header, on a line of its own at the top or in a dateline, or the one that it is signed with."""
    stated = (value for key, value in _fields(text) if _DATE_KEY.fullmatch(fold(key)))
    lines = (line[:100] for line in _opening_lines(text)[:12] if re.search(r"\d{4}", line[:100]) and line[0] != "|")
    set_off = (line for line in lines if _DATELINE.search(take_dates(line)[1]))
    if day := next(filter(None, map(_day_in, (*stated, *set_off))), None):
        return day
    signed = Counter(filter(None, map(_day_in, _SIGNED.findall(text)[-20:])))
    return next((day for day, times in signed.items() if 2 * times > signed.total()), None)


def declared(text: str) -> list[str]:
    """Such as "Status: Rejected", "Version 2.1" or "DRAFT"."""
    fields = [
        f"{key}: {shorten(value, VALUE_CHARS)}" for key, value in _fields(text) if _DECLARING_KEY.search(fold(key))
    ]
    stamps = [line for line in _opening_lines(text)[:12] if _STAMP.fullmatch(fold(line))]
    return [*fields, *(stamp for stamp in stamps if fold(stamp) not in fold(" ".join(fields)))][:MOST_DECLARED]


def name_of(url: str) -> str:
    """A document's path in its folder or collection, or a page's address without its scheme."""
    if host_of(url):
        parts = urlsplit(url.strip())
        return f"{host_of(url).removeprefix('www.')}{unquote(parts.path)}".rstrip("/")
    return re.sub(r"^docs://(?:folder|collections/[^/]+)/(?:\.part-\d+/)?", "", url)


def card_of(page: Page) -> str:
    """On one line."""
    name = name_of(page.url)
    about = [
        "" if name == page.title else shorten(name, TITLE_CHARS // 2),
        str(page.published_at or ""),
        *declared(page.text),
    ]
    about += ["only a search result's snippet"] * page.is_snippet
    return " ".join(
        f"{shorten(page.title, TITLE_CHARS)} ({'; '.join(filter(None, about))})".removesuffix(" ()").split()
    )


def name_words(name: str) -> list[str]:
    """File names run words together and pad their numbers: `AcmeCorp_2024Q2-007` is Acme Corp 2024 Q2 7."""
    return [word.lstrip("0") or "0" for word in _NAME_JOINT.split(name) if word]


def _says_what_it_is(title: str) -> bool:
    field = _FIELD.fullmatch(title)
    is_declaration = field and (_DECLARING_KEY.match(field[1]) or _DATE_KEY.fullmatch(field[1]))
    return not (is_declaration or _SAYS_NOTHING.fullmatch(title) or _STAMP.fullmatch(title))


def _opening_lines(text: str) -> list[str]:
    return [line.lstrip("# ").strip() for line in text[:OPENING_CHARS].split("\n") if line.strip("# ")]


def _fields(text: str) -> list[tuple[str, str]]:
    """The "Key: value" lines at the top, which a title or a value's second line may interrupt."""
    fields: list[tuple[str, str]] = []
    others = 0
    for line in _opening_lines(text):
        if field := _FIELD.fullmatch(line.removeprefix("- ")):
            fields.append((field[1], field[2]))
            others = 0
        elif (others := others + 1) > 3:
            break
    return fields


def _in_series(first: tuple[str, str], stem: str) -> str:
    """A header that opens with "RFC: 2119" in `rfc2119.txt` gives the name that others cite it by."""
    key, number = first
    return f"{key} {number}: " if name_words(fold(stem)) == [fold(key), number] else ""


def _top_heading(text: str) -> str:
    """A heading that comes after a paragraph heads only a part."""
    found = re.match(r"(?:\s*+[^#\n][^\n]{0,90}+\n){0,3}\s*+#{1,6} (.+)", text[:OPENING_CHARS])
    return found[1] if found else ""


def _from_cover(stem: str, title: str, text: str) -> str:
    """A printed cover has many headings. The line that the file's name echoes is the one that tells it from others."""
    words = name_words(_DAY_AFTER_YEAR.sub("", stem))
    if not words or words[0].isdigit():
        return title
    # Unless the text keeps returning to it, the name's first word may be no more than the author's.
    subject = _as_the_text_spells(words[0], text)
    is_crowded = title == _top_heading(text) and text.count("\n#", 0, OPENING_CHARS // 4) >= CROWDED_HEADINGS
    if title and not subject and not is_crowded:
        return title
    # Reports in a series have the same cover but for their year and their kind.
    marks = [word for word in dict.fromkeys(words) if not word.isalpha() and len(word) > 1]
    # A declared title is often left over from another file.
    is_stale = _squashed(title) not in _squashed(text[:OPENING_CHARS]) and not all(_holds(title, m) for m in marks)
    lines = _cover_lines(text, words[0])
    echoes = (line for line in ([*lines, title] if is_stale else [title, *lines]) if _holds(line, words[0]))
    if echo := next((line for line in echoes if _has_words_of(line, subject)), None):
        rest = [mark for mark in marks if not _holds(echo, mark)]
        return f"{echo} · {' '.join(rest)}" if any(map(_YEAR.fullmatch, rest)) else echo
    if not subject:
        return " ".join(words) if any(map(_YEAR.fullmatch, words)) else title
    named = list(takewhile(str.isalpha, words)) or words[:1]
    subject = _as_the_text_spells("".join(named), text) or " ".join([subject, *named[1:]])
    return " · ".join(filter(None, (subject, " ".join(words[len(named) :]))))


def _as_the_text_spells(word: str, text: str) -> str:
    """Such as "Rolls-Royce" for ROLLSROYCE; nothing unless it recurs."""
    text = text[:SAMPLE_CHARS]
    spellings = Counter(re.findall("[ &-]{0,3}".join(map(re.escape, word)), text, re.IGNORECASE))
    if spellings.total() >= RECURRING:
        return str(spellings.most_common(1)[0][0])
    return word if _squashed(text).count(fold(word)) >= RECURRING else ""  # a file's name may drop the accents


def _cover_lines(text: str, name: str) -> list[str]:
    """Short lines, and the cells that open with the name: one that has it further on is likely an address."""
    lines = []
    for line in _opening_lines(text):
        cells = (cell.strip(" _").replace(" .", ".") for cell in line.split("|"))
        lines += [cell for cell in cells if line[0] != "|" or 0 <= _squashed(cell).find(fold(name)) <= ARTICLE_CHARS]
    return [line for line in lines if len(line) <= COVER_LINE_CHARS and len(re.findall(r"[,;:@/(]", line)) < 2]


def _holds(line: str, word: str) -> bool:
    if len(word) > 4:
        return fold(word) in _squashed(line)
    return fold(word) in _WORD.findall(fold(f"{line} {line.replace('-', '')}"))


def _has_words_of(line: str, subject: str) -> bool:
    """Small capitals may come out as "A CME R ESORTS"."""
    return all(word in fold(line) for word in _WORD.findall(fold(subject)))


def _squashed(text: str) -> str:
    return fold(text).replace(" ", "").replace("-", "")


def _day_in(text: str) -> date | None:
    """None where the day and the month could be each other."""
    for found in take_dates(text)[0]:
        (year, month, day), *others = dict.fromkeys(found.readings)
        if year and not others:
            with suppress(ValueError):
                return date(year, month, day or 1)
    return None
