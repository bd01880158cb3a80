"""Evidence and references. Quotes are cut from the stored text and sources are numbered here, never by a model."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from app.domain.judgements import Excerpt
from app.domain.report import Evidence, Reference, Section
from app.domain.sources import Source
from app.research.state import State
from app.text.ranking import relevance


def quotes(excerpts: list[Excerpt]) -> list[Evidence]:
    return [
        Evidence(
            id=each.id,
            source_id=each.source_id,
            quote=each.text,
            start=each.start,
            end=each.start + len(each.text),
            page=each.page,
            file=each.file,
            ocr=each.ocr,
            section=each.section or None,
        )
        for each in excerpts
    ]


def references(state: State, sections: list[Section], sources: Mapping[str, Source]) -> list[Reference]:
    """The cited sources in order of first use, then the others."""
    cited = (state.evidence[key].source_id for each in sections for line in each.sentences for key in line.evidence)
    numbers = {source_id: number for number, source_id in enumerate(dict.fromkeys(cited), 1)}
    scores = _relevance(state, sources)
    about = {"id", "url", "title", "type", "quality", "published_at", "retrieved_at"}
    return [
        Reference(number=numbers.get(key), relevance=scores[key], **sources[key].model_dump(include=about))
        for key in dict.fromkeys([*numbers, *sources])
    ]


def _relevance(state: State, sources: Mapping[str, Source]) -> dict[str, float]:
    """Half is how well its evidence matches the question and the queries, and half how many facts it gave."""
    quoted: dict[str, str] = defaultdict(str)
    for source_id, start, end in state.evidence.values():
        quoted[source_id] += sources[source_id].text[start:end] + "\n"
    asked = " ".join([state.assignment.query, *(query for inquiry in state.in_plan_order for query in inquiry.tried)])
    matches = relevance(asked, list(quoted.values()))
    facts = Counter(state.evidence[key].source_id for fact in state.facts for key in fact.evidence)
    best_match, most_facts = max(matches, default=0) or 1, max(facts.values(), default=1)
    return {
        key: round((match / best_match + facts[key] / most_facts) / 2, 2)
        for key, match in zip(quoted, matches, strict=True)
    }
