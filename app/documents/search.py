"""Stored documents as a provider."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from fnmatch import translate
from functools import partial
from unicodedata import normalize

from app.documents.files import is_supported
from app.documents.indexing import query_words
from app.domain.sources import Page, Query, Results
from app.store.document_tables import Entry
from app.store.documents import DocumentStore
from app.text.cards import OPENING_CHARS, name_of
from app.text.length import count_words

# A document that scores this much less than the best fits e times less well.
SCORE_SCALE = 2.3
MOST_NAMESAKES = 3
_WORD = re.compile(r"[^\W\d_]+|\d+")
_FILE_NAME = re.compile(r"\w\.\w{2,8}\b")


class DocumentSearch:
    def __init__(self, store: DocumentStore, provider: str, base_url: str) -> None:
        self._store = store
        self._provider = provider
        self._base_url = base_url

    async def keep_current(self) -> None:
        """Brings the index up to date."""
        raise NotImplementedError

    async def names(self) -> list[str]:
        return await self._store.names()

    async def search(self, query: Query) -> Results:
        return await self._search(query, None)

    async def openings(self, query: Query) -> list[Page]:
        """The best documents, each with only as much text as its card is made from."""
        return (await self._search(query, OPENING_CHARS)).pages

    async def stored_since(self, moment: datetime, patterns: Sequence[str]) -> dict[str, datetime]:
        await self.keep_current()
        stored = await self._store.stored_since(moment)
        return {self.url_of(name): stored[name] for name in matching(patterns, list(stored))}

    def owns(self, url: str) -> bool:
        return url.startswith(f"{self._base_url}/")

    async def open(self, url: str) -> Page | None:
        """The document as it is now; None if it is gone."""
        await self.keep_current()
        entries = await self._store.entries([self._store.id_of(name_of(url))])
        return next(map(self._page, entries.values()), None)

    async def named_in(self, words: str, patterns: Sequence[str]) -> list[Page]:
        """The documents that a citation names: by their file's name, or else by that name's words or their title."""
        await self.keep_current()
        names = _named(words, matching(patterns, await self.names()))
        if not names and not is_supported(words):
            cited, found = _words_of(words), await self.openings(Query(words, documents=tuple(patterns)))
            titled = (page for page in found if count_words(page.title) > 2 and _words_of(page.title) in cited)
            names = [name_of(page.url) for page in titled]
        entries = await self._store.entries([self._store.id_of(name) for name in names[:MOST_NAMESAKES]])
        return list(map(self._page, entries.values()))

    def url_of(self, name: str) -> str:
        return f"{self._base_url}/{name}"

    async def _search(self, query: Query, chars: int | None) -> Results:
        await self.keep_current()
        names = await self._narrowed(query)
        words = partial(query_words, query.text, query.question)
        scores = await self._store.search(words, query.limit, names, query.published_after)
        entries = await self._store.entries(list(scores), chars)
        best = max(scores.values(), default=0)
        pages = {key: self._page(entries[key]) for key in scores if key in entries}
        fits = {page.url: math.exp((scores[key] - best) / SCORE_SCALE) for key, page in pages.items()}
        return Results(list(pages.values()), fits=fits)

    async def _narrowed(self, query: Query) -> list[str] | None:
        """The files that the request allows and, if the query spells some out with their suffix, only those."""
        mentions_a_file = any(map(is_supported, _FILE_NAME.findall(query.text)))
        if not query.documents and not mentions_a_file:
            return None
        allowed = matching(query.documents, await self._store.names())
        return (_spelled_out(query.text, allowed) if mentions_a_file else []) or allowed

    def _page(self, entry: Entry) -> Page:
        return Page(
            url=self.url_of(entry.name),
            title=entry.title,
            text=entry.text,
            provider=self._provider,
            published_at=entry.published_at,
            page_starts=entry.page_starts,
        )


def matching(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    """In any case, a pattern fits a file's path or its name, with or without the suffix, or a folder that it is in."""
    if not patterns:
        return list(names)
    wanted = list(map(_pattern, patterns))
    # Brackets are as likely to be part of a name as a glob's.
    glob = re.compile("|".join(translate(each) for each in wanted if _is_glob(each)) or "(?!)")
    exact = set(wanted)
    return [name for name in names if any(form in exact or glob.match(form) for form in _forms(_plain(name)))]


def unmatched(patterns: Sequence[str], names: Sequence[str]) -> Iterator[str]:
    forms = {form for name in names for form in _forms(_plain(name))}
    for pattern in patterns:
        wanted = _pattern(pattern)
        if wanted not in forms and not (_is_glob(wanted) and any(map(re.compile(translate(wanted)).match, forms))):
            yield pattern


def _pattern(given: str) -> str:
    return _plain(name_of(given)).replace("\\", "/").removeprefix("./").strip("/")


def _is_glob(pattern: str) -> bool:
    return not set("*?[").isdisjoint(pattern)


def _forms(path: str) -> list[str]:
    *folders, name = path.split("/")
    above = ("/".join(folders[:depth]) for depth in range(1, len(folders) + 1))
    return [path, name, path.rpartition(".")[0], name.rpartition(".")[0], *above]


def _spelled_out(text: str, names: Sequence[str]) -> list[str]:
    """By their paths, or else by their names alone."""
    text = _plain(text)

    def stands(name: str) -> bool:
        return name in text and bool(re.search(rf"(?<![\w/-]){re.escape(name)}\b", text))

    by_path = [name for name in names if stands(_plain(name))]
    return by_path or [name for name in names if stands(_plain(name).rpartition("/")[2])]


def _named(words: str, names: Sequence[str]) -> list[str]:
    """Those whose path, or failing that whose name without its suffix, has the most of its end in the words."""
    cited = _plain(words).replace("\\", "/")

    def fit(name: str) -> tuple[bool, int]:
        parts = _plain(name).split("/")
        if parts[-1] in cited:
            ends = ("/".join(parts[depth:]) for depth in range(len(parts)))
            return True, next((len(end) for end in ends if re.search(rf"(?<![\w-]){re.escape(end)}\b", cited)), 0)
        stem = _words_of(name.rpartition("/")[2].rpartition(".")[0])
        is_named = stem == bare or (stem.count(" ") > 2 and stem in spelled and not is_supported(words))
        return False, len(stem) * is_named

    spelled, bare = _words_of(words), _words_of(words.rpartition(".")[0] if is_supported(words) else words)
    fits = {name: found for name in names if (found := fit(name))[1]}
    best = max(fits.values(), default=None)
    return [name for name, found in fits.items() if found == best]


def _words_of(name: str) -> str:
    return f" {' '.join(_WORD.findall(_plain(name)))} "


def _plain(name: str) -> str:
    return normalize("NFC", name).casefold()
