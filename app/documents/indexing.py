"""A file as the index holds it, and a query as the index is asked it."""

import hashlib
import re
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from app.documents.files import MAX_FILE_BYTES, read_file
from app.store.document_search import SearchWord
from app.store.document_tables import PACKED_AS, TIMES_LIMIT, Entry, Posting
from app.text.cards import dated, name_words, titled
from app.text.language import detect_language
from app.text.outline import Outline
from app.text.scoring import Concordance
from app.text.terms import terms

# Raise it when the cards, the units or `terms` change what they give. Folders are then read again, and
# uploads, whose files are not kept, are indexed again from their stored text.
INDEX_VERSION = 4

MAX_QUERY_CHARS = 2_000
MOST_WORDS = 40
MOST_JOINED = 3
# Files of a series hold much the same words, and the year, version or number in their names is what tells them apart.
NUMBER_WEIGHT = 4


def digest_of(data: bytes) -> str:
    return f"{INDEX_VERSION}:{hashlib.sha256(data).hexdigest()}"


def index_file(name: str, data: bytes, stamp: str, max_bytes: int = MAX_FILE_BYTES) -> Entry:
    """Raises UnreadableFile or TooLarge."""
    content = read_file(name, data, max_bytes)
    entry = Entry(
        name,
        len(data),
        digest_of(data),
        stamp,
        title=content.title,
        language=detect_language(content.text),
        published_at=content.published_at,
        text=content.text,
        page_starts=content.page_starts,
        warnings=content.warnings,
    )
    return indexed(entry)


def indexed(entry: Entry) -> Entry:
    """The entry with its card and its postings, which need no file."""
    title = titled(entry.name, entry.title, entry.text, bool(entry.page_starts))
    # Earlier readers took the day on which a PDF or an Office file was made, which is not the day of its text.
    is_made = PurePosixPath(entry.name).suffix.lower() in (".pdf", ".docx")
    published_at = (None if is_made else entry.published_at) or dated(entry.text)
    path = str(PurePosixPath(entry.name).with_suffix(""))
    named = terms(" ".join([path, *name_words(path)]), entry.language)
    card = dict.fromkeys(map(_hashed, [*terms(title, entry.language), *named]), 1)
    card |= {_hashed(term): NUMBER_WEIGHT for term in named if any(map(str.isdigit, term))}
    outline = Outline(entry.text, entry.page_starts)
    postings = list(_postings(Concordance(outline, outline.passages), card))
    return replace(entry, title=title, published_at=published_at, passages=len(outline.passages), postings=postings)


def query_words(query: str, question: str, languages: Sequence[str]) -> list[SearchWord]:
    texts = (query[:MAX_QUERY_CHARS], question[:MAX_QUERY_CHARS])
    words: dict[frozenset[int], SearchWord] = {}
    for split in (_typed, _run_together):
        asked, wider = (_spellings(split(text), _likeliest(text, languages), languages) for text in texts)
        for each in (*asked, *wider):
            words.setdefault(each, SearchWord(each, each in asked, each in wider, only_in_cards=split is _run_together))
    return list(words.values())


def _postings(concordance: Concordance, card: Mapping[int, int]) -> Iterator[Posting]:
    """A passage also holds the headings above it, which its own words seldom repeat."""
    holders: dict[str, array[int]] = defaultdict(lambda: array(PACKED_AS))
    for number, (own, above) in enumerate(zip(concordance.own, concordance.above, strict=True)):
        for term, times in (dict.fromkeys(above.split(), 1) | Counter(own.split())).items():
            holders[term].append(number * TIMES_LIMIT + (times if times < TIMES_LIMIT else TIMES_LIMIT - 1))
    by_hash = {_hashed(term): term for term in sorted(holders, key=lambda term: len(holders[term]))}
    for hashed, term in by_hash.items():
        counts = [item % TIMES_LIMIT for item in holders[term]]
        yield Posting(hashed, card.get(hashed, 0), sum(counts), max(counts), holders[term].tobytes())
    yield from (Posting(hashed, card[hashed], 0, 0, b"") for hashed in card.keys() - by_hash.keys())


def _likeliest(text: str, languages: Sequence[str]) -> str:
    detected = detect_language(text)
    return detected if detected in languages else languages[0]


def _spellings(typed: Iterable[str], likeliest: str, languages: Sequence[str]) -> list[frozenset[int]]:
    """A few keywords do not show their language, so each word is stemmed in every language of the collection."""
    words: list[frozenset[int]] = []
    for each in typed:
        meant = terms(each, likeliest)
        readings = [reading for language in languages if len(reading := terms(each, language)) == len(meant)]
        words += (frozenset(map(_hashed, spellings)) for spellings in zip(*readings, strict=True))
    return words[: 2 * MOST_WORDS]


def _typed(text: str) -> Iterator[str]:
    return iter(text.split()[: 2 * MOST_WORDS])


def _run_together(text: str) -> Iterator[str]:
    """As file names have them: "Best Buy 10-K" may be `BESTBUY_10K`."""
    parts = re.findall(r"[a-zà-ÿ\d]+", text.lower())[:MOST_WORDS]
    for count in range(2, MOST_JOINED + 1):
        yield from ("".join(parts[start : start + count]) for start in range(len(parts) - count + 1))


def _hashed(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))
