"""Compare: code settles all that it can for nothing, and lists the rest for the analyst to weigh."""

import asyncio
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping

from app.domain.ports import Services
from app.domain.sources import Candidate, Source, Span
from app.research.effort import effort_for
from app.research.excerpts import sources_of
from app.research.jobs.refresh.state import Memory, RefreshState, Sighting
from app.research.state import Passage
from app.text.copies import are_copies
from app.text.differences import Comparison, Difference, is_label, wordings_in
from app.text.outline import outline_of
from app.text.ranking import relevance
from app.text.urls import source_id

LEAST_READING_CHARS = 18_000  # of what is new in known sources; new sources get as much again
MOST_CHARS = 1_500  # of differences that stand side by side, and are weighed as one


async def compare(state: RefreshState, services: Services) -> None:
    await services.events.enter("evaluating", "evaluating")
    seen = [state.watch.seen[address] for address in state.current if address in state.watch.seen]
    cited = await sources_of(state.evidence.values(), services)
    sources = cited | {
        each.id: each for each in await services.sources.get([*filter(None, state.current.values()), *seen])
    }
    chars = max(effort_for(services.job.request).reading_chars, LEAST_READING_CHARS)
    comparer = _Comparer(state, sources, list(cited.values()))
    strangers = await asyncio.to_thread(comparer.compare_known, chars)
    candidates = [
        Candidate(sources[key], query) for query, keys in state.found.items() for key in keys if key in strangers
    ]
    unsearched = strangers.difference(*state.found.values())
    candidates += [Candidate(sources[key], state.watch.brief, is_asked_for=True) for key in sorted(unsearched)]
    owners = [*(key for keys in state.found.values() for key in keys if key in strangers), *sorted(unsearched)]
    picks = await services.tools.ranker.pick(state.watch.brief, candidates, chars) if candidates else []
    await asyncio.to_thread(comparer.add_picks, [Passage(owners[number], *span) for number, span in picks])


class _Comparer:
    def __init__(self, state: RefreshState, sources: Mapping[str, Source], cited: list[Source]) -> None:
        self._state, self._sources, self._cited = state, sources, cited
        self._memory = Memory(state.watch)
        self._versions: dict[tuple[str, str], Versions] = {}
        self._quoted = {line for each in state.evidence.values() for line in wordings_in(self._text(each))}

    def compare_known(self, chars: int) -> set[str]:
        """Gives the snapshots that have no earlier version to be compared with."""
        state, strangers = self._state, set[str]()
        self._follow_moves()
        for cited in self._cited:
            self._compare_evidence(cited)
        self._quoted.update(*(wordings_in(self._text(each.after)) for each in state.unweighed if each.after))
        sightings: list[Sighting] = []
        for address, key in state.current.items():
            if key and (old := self._earlier_version(address, self._sources[key])):
                sightings += self._new_in(self._sources[key], old, address in state.watch.followed)
            elif key and address not in state.watch.seen:
                strangers.add(key)
        self._take_the_closest(sightings, chars)
        self._memory.save()
        return strangers

    def add_picks(self, picks: list[Passage]) -> None:
        for pick in picks:
            text = self._text(pick)
            is_about_it = self._memory.is_on_topic(f"{self._sources[pick.source_id].title}\n{text}")
            if is_about_it and self._is_unsaid(text) and not self._memory.dismisses("", text):
                self._state.unweighed.append(Sighting(after=pick, passage=pick))

    def _follow_moves(self) -> None:
        """A file that is gone, and a new one with nearly its text, are one source under a new name."""
        state = self._state
        for old in self._cited:
            if state.current.get(address := source_id(old.url), "") is None:
                new = (self._sources[key] for at, key in state.current.items() if key and at not in state.watch.seen)
                if heir := next((each for each in new if _are_copies(old, each)), None):
                    del state.current[next(at for at, key in state.current.items() if key == heir.id)]
                    state.current[address], state.watch.followed[address] = heir.id, heir.url

    def _compare_evidence(self, old: Source) -> None:
        state, key = self._state, self._state.current.get(source_id(old.url), old.id)
        evidence = {name: each for name, each in state.evidence.items() if each.source_id == old.id}
        if key is None:
            state.anchors |= dict.fromkeys(evidence)
            state.news += [Sighting(before=passage, evidence=[name]) for name, passage in evidence.items()]
        elif key != old.id and not old.is_snippet:
            versions = self._versions_of(old, self._sources[key])
            state.anchors |= {name: versions.follow(passage) for name, passage in evidence.items()}
            state.unweighed += versions.in_evidence(evidence, self._memory)

    def _earlier_version(self, address: str, new: Source) -> Source | None:
        """A new page that copies a cited one has news only where it differs from that."""
        if key := self._state.watch.seen.get(address):
            return None if self._sources[key].is_snippet else self._sources[key]
        return next((each for each in self._cited if _are_copies(each, new)), None)

    def _new_in(self, new: Source, old: Source, is_followed: bool) -> Iterator[Sighting]:
        if old.id == new.id:
            return
        state, is_a_copy = self._state, old.id not in self._state.watch.seen.values()
        taken = [each.after for each in state.unweighed if each.after]
        is_cited = any(source_id(each.url) == source_id(new.url) for each in self._cited)
        for sighting in self._versions_of(old, new).with_new_words(taken, self._memory):
            assert sighting.after
            assert sighting.passage
            is_of_interest = is_followed or is_cited or self._memory.is_on_topic(self._text(sighting.passage))
            if is_of_interest and self._is_unsaid(self._text(sighting.after)):
                yield sighting.model_copy(update={"before": None}) if is_a_copy else sighting

    def _take_the_closest(self, sightings: list[Sighting], chars: int) -> None:
        texts = [self._text(each.after) for each in sightings if each.after]
        scores = relevance(self._state.watch.brief, texts) if texts else []
        for _, text, sighting in sorted(zip(scores, texts, sightings, strict=True), key=lambda each: -each[0]):
            if (chars := chars - len(text)) >= 0:
                self._state.unweighed.append(sighting)
            elif sighting.after and sighting.after.source_id not in self._state.put_off:
                self._state.put_off.append(sighting.after.source_id)

    def _is_unsaid(self, text: str) -> bool:
        """Whether it has a sentence that is neither evidence nor on the list already. It then counts as on the list."""
        unsaid = set(wordings_in(text)) - self._quoted
        self._quoted |= unsaid
        return bool(unsaid)

    def _versions_of(self, old: Source, new: Source) -> "Versions":
        if (old.id, new.id) not in self._versions:
            self._versions[old.id, new.id] = Versions(old, new)
        return self._versions[old.id, new.id]

    def _text(self, passage: Passage) -> str:
        return self._sources[passage.source_id].text[passage.start : passage.end]


def _are_copies(one: Source, other: Source) -> bool:
    return are_copies(outline_of(one).sketch, outline_of(other).sketch)


class Versions:
    """Two snapshots of a source, and those of their differences that may be news."""

    def __init__(self, old: Source, new: Source) -> None:
        self._old, self._new = old, new
        self._comparison = Comparison(old.text, new.text)

    def follow(self, passage: Passage) -> Passage | None:
        span = self._comparison.follow(passage.span)
        return Passage(self._new.id, *span) if span else None

    def in_evidence(self, evidence: Mapping[str, Passage], memory: Memory) -> Iterator[Sighting]:
        """A quote that is still there has no such difference, however the page around it has moved."""

        def touched(span: Span | None) -> list[str]:
            return [key for key, each in evidence.items() if span and each.overlaps(Passage(self._old.id, *span))]

        for difference in self._open((each for each in self._comparison.differences if touched(each.before)), memory):
            keys = touched(difference.before)
            sighting = self._sighting(difference).model_copy(update={"evidence": keys})
            now = self.follow(evidence[keys[0]])
            if now and (not sighting.after or now.start <= sighting.after.start < sighting.after.end <= now.end):
                sighting.passage = now
            yield sighting

    def with_new_words(self, taken: list[Passage], memory: Memory) -> Iterator[Sighting]:
        """Words that were no evidence can go unmissed, and a new heading alone says nothing."""
        new = (
            each
            for each in self._comparison.differences
            if each.after and not any(map(Passage(self._new.id, *each.after).overlaps, taken))
        )
        for difference in self._open(new, memory):
            if difference.before or not is_label(self._texts(difference)[1]):
                yield self._sighting(difference)

    def _open(self, differences: Iterable[Difference], memory: Memory) -> list[Difference]:
        """Memory is asked twice: an advertisement may now have news beside it, and neighbours were weighed as one."""
        is_one_reader = self._old.provider == self._new.provider
        real = (each for each in differences if is_one_reader or not self._comparison.is_layout(each))
        single = [each for each in real if not memory.dismisses(*self._texts(each))]
        return [each for each in self._joined(single) if not memory.dismisses(*self._texts(each))]

    def _joined(self, differences: list[Difference]) -> list[Difference]:
        joined: list[Difference] = []
        for each in sorted(differences, key=lambda each: (not each.before, each.before or each.after)):
            if joined and self._adjoin(joined[-1], each):
                joined[-1] = Difference(
                    *(a and b and Span(a.start, b.end) for a, b in zip(joined[-1], each, strict=True))
                )
            else:
                joined.append(each)
        return joined

    def _adjoin(self, first: Difference, second: Difference) -> bool:
        def adjoin(one: Span | None, other: Span | None, text: str) -> bool:
            if not (one and other):
                return one == other
            is_near = one.end <= other.start and other.end - one.start <= MOST_CHARS
            return is_near and not any(map(str.isalnum, text[one.end : other.start]))

        return adjoin(first.before, second.before, self._old.text) and adjoin(first.after, second.after, self._new.text)

    def _sighting(self, difference: Difference) -> Sighting:
        before, after = difference
        return Sighting(
            before=Passage(self._old.id, *before) if before else None,
            after=Passage(self._new.id, *after) if after else None,
            passage=self._passage_around(after) if after else None,
        )

    def _passage_around(self, span: Span) -> Passage:
        passages = outline_of(self._new).passages
        first = bisect_right(passages, span.start, key=lambda each: each.end)
        around = [span, *passages[first : bisect_left(passages, span.end, key=lambda each: each.start)]]
        return Passage(self._new.id, min(each.start for each in around), max(each.end for each in around))

    def _texts(self, difference: Difference) -> tuple[str, str]:
        before, after = difference
        return self._old.text[slice(*before)] if before else "", self._new.text[slice(*after)] if after else ""
