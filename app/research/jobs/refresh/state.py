"""What a refresh remembers besides a report's state, and what it has weighed and let go."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from hashlib import blake2s
from typing import Self

from pydantic import BaseModel, Field

from app.domain.judgements import Evaluation
from app.domain.notice import Failure
from app.domain.refresh import Watch, Weight
from app.domain.report import Change, Report
from app.domain.thread import Job
from app.research.state import Passage, State
from app.text.differences import wording_of, wordings_in
from app.text.language import detect_language
from app.text.terms import terms

MOST_DIGESTS = 3_000
MOST_SEEN = 2_000


class Sighting(BaseModel):
    """A difference in a source that code could not dismiss."""

    before: Passage | None = None
    after: Passage | None = None
    passage: Passage | None = None  # the whole of what `after` stands in
    evidence: list[str] = []  # the report's evidence that `before` is part of
    note: str = ""


class RefreshState(State):
    watch: Watch
    # Looking.
    stored: dict[str, datetime] = Field({})  # documents that are new or were replaced, by URL
    current: dict[str, str | None] = Field({})  # each address's snapshot as of now; None if it is gone
    unreachable: dict[str, str] = Field({})  # why an address could not be read at first hand
    found: dict[str, list[str]] = Field({})  # the snapshots that each query found
    cut_short: Failure | None = None  # what kept it from searching or weighing all
    # Comparing.
    anchors: dict[str, Passage | None] = Field({})  # where the evidence is now; None if nothing is left of it
    unweighed: list[Sighting] = Field([])
    news: list[Sighting] = Field([])
    put_off: list[str] = Field([])  # snapshots with more that is new than one refresh reads
    # Updating.
    changes: list[Change] = Field([])
    touched: list[list[str]] = Field([])  # for each change, the earlier report's evidence that it touched

    @classmethod
    def starting(cls, job: Job) -> Self:
        earlier, watch, state = earlier_report(job), Watch.model_validate(job.task.input), State.starting(job)
        state.assignment = replace(state.assignment, brief=watch.brief)
        state.words, state.translations = job.request.words, watch.translations
        state.evaluation = Evaluation(coverage=earlier.coverage, next_queries=[], conflicts=earlier.conflicts)
        return cls(**dict(state), watch=watch)

    @property
    def to_work_in(self) -> list[Change]:
        return [*self.changes, *self.watch.owed]


def earlier_report(job: Job) -> Report:
    assert job.earlier, "a refresh is refused where there is no report"
    return job.earlier


class Memory:
    """Keeps what was let go from coming up again. Only digests are kept, and only so many."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._passed_over, self._noise = dict.fromkeys(watch.passed_over), dict.fromkeys(watch.noise)
        self._topic = " ".join([watch.brief, *(text for each in watch.sub_questions for text in each.queries)])

    def dismisses(self, before: str, after: str) -> bool:
        """Where noise stood, a counter with another figure or an advertisement for something else is noise too."""
        if _digest_of(before, after) in self._passed_over:
            self.keep(before, after, Weight("same"))
            return True
        was_noise = before and all(digest in self._noise for digest in _digests(before))
        is_noise = all(digest in self._noise for digest in _digests(after))
        if (is_noise and (was_noise or not before)) or (was_noise and not self._says_more(before, after)):
            self.keep(before, after, Weight("noise"))
            return True
        return False

    def keep(self, before: str, after: str, weight: Weight) -> None:
        if weight.kind == "same":
            _put_last(self._passed_over, [_digest_of(before, after)])
        elif weight.kind == "noise":
            _put_last(self._noise, [*_digests(before), *_digests(after)])

    def save(self) -> None:
        self._watch.passed_over = list(self._passed_over)[-MOST_DIGESTS:]
        self._watch.noise = list(self._noise)[-MOST_DIGESTS:]

    def is_on_topic(self, text: str) -> bool:
        """Whether it has a word of the question or of a query. Queries are in the sources' language."""
        language = detect_language(text)
        return not set(terms(text, language)).isdisjoint(terms(self._topic, language))

    def _says_more(self, before: str, after: str) -> bool:
        return re.sub(r"\d", "", wording_of(before)) != re.sub(r"\d", "", wording_of(after)) and self.is_on_topic(after)


def note_as_seen(watch: Watch, snapshots: dict[str, str]) -> None:
    others = [pair for pair in watch.seen.items() if pair[0] not in snapshots]
    watch.seen = dict([*others, *snapshots.items()][-MOST_SEEN:])
    watch.found_by = {address: query for address, query in watch.found_by.items() if address in watch.seen}


def _put_last(kept: dict[str, None], digests: Iterable[str]) -> None:
    for digest in digests:
        kept[digest] = kept.pop(digest, None)


def _digest_of(before: str, after: str) -> str:
    return _digest(f"{wording_of(before)}\n{wording_of(after)}")


def _digests(text: str) -> list[str]:
    return list(map(_digest, wordings_in(text)))


def _digest(wording: str) -> str:
    return blake2s(wording.encode(errors="replace"), digest_size=6).hexdigest()
