"""What a researcher is first shown, by the researcher's own code, with no model, no thread and nothing stored."""

import asyncio
from datetime import UTC, datetime

from app.domain.errors import ProviderError
from app.domain.notice import Notice
from app.domain.ports import Provider, Ranker
from app.domain.search import FoundPassage, SearchRequest, SearchResults
from app.domain.sources import Candidate, Page, Results, Span
from app.research.researcher.rank import weight_of
from app.research.researcher.search import fits_of, query_for
from app.text.appraisal import quality
from app.text.outline import outline_of, place_of


async def first_look(request: SearchRequest, provider: Provider, ranker: Ranker) -> SearchResults:
    """Raises ProviderError when none of the searches could be made."""
    research, today = request.as_research(), datetime.now(UTC).date()
    queries = list(dict.fromkeys(request.queries)) or [request.query]
    searches = (provider.search(query_for(text, request.query, research)) for text in queries)
    found, warnings = _sorted_out(
        dict(zip(queries, await asyncio.gather(*searches, return_exceptions=True), strict=True))
    )
    candidates = [
        Candidate(page, text, weight)
        for text, results in found.items()
        for page, fit in zip(results.pages, fits_of(results), strict=True)
        if (weight := weight_of(page, fit, quality(page, today)))
    ]
    picks = await ranker.pick(request.query, candidates, request.max_chars)
    passages = await asyncio.to_thread(lambda: [_passage(candidates[number].page, span) for number, span in picks])
    return SearchResults(passages=passages, warnings=warnings)


def _sorted_out(outcomes: dict[str, Results | BaseException]) -> tuple[dict[str, Results], list[Notice]]:
    found = {text: outcome for text, outcome in outcomes.items() if isinstance(outcome, Results)}
    warnings = [warning for results in found.values() for warning in results.warnings]
    for error in (outcome for outcome in outcomes.values() if isinstance(outcome, BaseException)):
        if not found or not isinstance(error, ProviderError):
            raise error
        warnings.append(Notice(code=error.code, message=error.message))
    return found, list({warning.message: warning for warning in warnings}.values())


def _passage(page: Page, span: Span) -> FoundPassage:
    outline, place = outline_of(page), place_of(page, span)
    return FoundPassage(
        url=page.url,
        title=page.title,
        section=outline.section(span) or None,
        page=place.page,
        file=place.file,
        ocr=place.ocr,
        text=outline.with_lead(span),
    )
