"""What one request chose to search: how it is described to an analyst, and how its documents are read again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, zip_longest

from app.documents.search import DocumentSearch, matching
from app.domain.sources import Holdings, Page, Query
from app.text.cards import card_of

CARDS_SHOWN = 15
NAMES_CHARS = 4_000


@dataclass(frozen=True)
class ChosenShelf:
    services: list[str]
    folders: Sequence[DocumentSearch]
    patterns: tuple[str, ...]

    async def stored_since(self, moment: datetime) -> dict[str, datetime]:
        found = [await folder.stored_since(moment, self.patterns) for folder in self.folders]
        return {url: stored for each in found for url, stored in each.items()}

    async def holdings(self, question: str) -> Holdings:
        names = [name for folder in self.folders for name in matching(self.patterns, await folder.names())]
        query = Query(question, limit=CARDS_SHOWN, documents=self.patterns)
        found = [await folder.openings(query) for folder in self.folders]
        best = list(filter(None, chain.from_iterable(zip_longest(*found))))[:CARDS_SHOWN]
        return Holdings(
            services=self.services,
            documents=len(names),
            cards=list(map(card_of, best)),
            names=names if sum(map(len, names)) <= NAMES_CHARS else [],
        )

    async def named_in(self, words: str) -> list[Page]:
        return [page for folder in self.folders for page in await folder.named_in(words, self.patterns)]

    async def reopen(self, url: str) -> Page | None:
        for folder in self.folders:
            if folder.owns(url):
                return await folder.open(url)
        return None
