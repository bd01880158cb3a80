"""A file as the index holds it, and a query as the index is asked it."""

import hashlib
import re
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from app.documents.content import Content
from app.documents.files import read_file
from app.domain.sources import MAX_SOURCE_CHARS, Span
from app.store.document_tables import Entry, Part, Section
from app.store.document_terms import Word
from app.text.language import detect_language
from app.text.terms import terms

# Raise it when the readers or `terms` change what they give. Folders are then read again, and uploads,
# whose files are not kept, are indexed again from their stored text.
INDEX_VERSION = 3

PART_CHARS = 200_000
SECTION_CHARS = 1_500
SHORTEST_SECTION = 300
TITLE_WEIGHT = 2
MAX_QUERY_CHARS = 2_000

_TOPIC_START = re.compile(r"\n(?=#{1,6} |\n)")  # a heading, a definition, a table or a page


def digest_of(data: bytes) -> str:
    return f"{INDEX_VERSION}:{hashlib.sha256(data).hexdigest()}"


def index_file(name: str, data: bytes, stamp: str) -> Entry:
    """Raises UnreadableFile or TooLarge."""
    content = read_file(name, data)
    entry = Entry(
        name,
        len(data),
        digest_of(data),
        stamp,
        title=content.title or PurePosixPath(name).stem,
        language=detect_language(content.text),
        published_at=content.published_at,
        parts=list(_parts(content)),
    )
    return with_sections(entry)


def with_sections(entry: Entry) -> Entry:
    """The entry with its text cut up and counted, which needs no file."""
    language = entry.language
    named = terms(PurePosixPath(entry.name).stem, language)
    titled = dict.fromkeys(named, 1) | dict.fromkeys(terms(entry.title, language), TITLE_WEIGHT)
    return replace(entry, sections=[each for part in entry.parts for each in _sections(part, titled, language)])


def query_words(query: str, languages: Sequence[str]) -> list[Word]:
    """A few keywords do not show their language, so each word is stemmed in every language of the collection."""
    query = query[:MAX_QUERY_CHARS]
    detected = detect_language(query)
    likeliest = detected if detected in languages else languages[0]
    words: list[Word] = []
    for typed in query.split():
        meant = terms(typed, likeliest)
        readings = [reading for language in languages if len(reading := terms(typed, language)) == len(meant)]
        words += (frozenset(map(_hashed, spellings)) for spellings in zip(*readings, strict=True))
    return words


def _parts(content: Content) -> Iterator[Part]:
    text, starts = content.text, content.page_starts
    if len(text) <= MAX_SOURCE_CHARS:
        yield Part(1, text, 1, starts)
        return
    header = ""
    for number, (start, end) in enumerate(_cut(text, Span(0, len(text)), PART_CHARS), 1):
        lead = header if text.startswith("|", start) else ""
        first_page = max(bisect_right(starts, start), 1)
        within = starts[first_page - 1 : bisect_left(starts, end)]
        part = Part(number, lead + text[start:end], first_page, [max(at - start + len(lead), 0) for at in within])
        header = _open_table_header(part.text)
        yield part


def _open_table_header(text: str) -> str:
    """The header row of the table that the text ends in, for the next part to repeat."""
    header = ""
    for line in reversed(text.splitlines()):
        if not line.startswith("|"):
            break
        header = line[:SECTION_CHARS] + "\n"
    return header


def _sections(part: Part, titled: dict[str, int], language: str) -> Iterator[Section]:
    """Each also counts the document's title and the heading above it, which its own words seldom repeat."""
    heading: list[str] = []
    for topic in _topics(part.text):
        for start, end in _cut(part.text, topic, SECTION_CHARS):
            text = part.text[start:end]
            own = terms(text, language)
            if text.startswith("#"):
                heading = terms(text.partition("\n")[0][:200], language)
            counts = Counter(own + heading)
            counts.update(titled)
            yield Section(part.number, len(own), {_hashed(term): count for term, count in counts.items()})
            if (inner := text.rfind("\n#")) >= 0:
                heading = terms(text[inner + 1 :].partition("\n")[0][:200], language)


def _topics(text: str) -> Iterator[Span]:
    start = 0
    for boundary in _TOPIC_START.finditer(text):
        if boundary.end() - start >= SHORTEST_SECTION:
            yield Span(start, boundary.end())
            start = boundary.end()
    yield Span(start, len(text))


def _cut(text: str, span: Span, size: int) -> Iterator[Span]:
    """Pieces of about equal length, at most `size`, that end with a line where they can, else with a word."""
    start, end = span
    while end - start > size:
        even = (end - start) // ((end - start) // size + 1)
        window = (start + even * 3 // 4, start + min(even * 5 // 4, size))
        cut = text.rfind("\n", *window) + 1 or text.rfind(" ", *window) + 1 or start + even
        yield Span(start, cut)
        start = cut
    yield Span(start, end)


@lru_cache(maxsize=50_000)
def _hashed(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace")) >> 1
