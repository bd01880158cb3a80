"""The links that a reader may choose to follow."""

from collections.abc import Iterable

from app.domain.request import ResearchRequest
from app.domain.sources import Link, Source
from app.research.state import Inquiry
from app.text.ranking import relevance
from app.text.urls import source_id, within

LINKS_SHOWN = 8


def promising_links(sources: Iterable[Source], inquiry: Inquiry, request: ResearchRequest) -> list[Link]:
    """Those whose label is about the sub-question, that the request allows, and that lead somewhere new."""
    if request.providers == []:
        return []
    links = list({link.url: link for source in sources for link in source.links}.values())
    scores = relevance(" ".join([inquiry.sub_question.question, *inquiry.tried]), [link.label for link in links])
    ranked = sorted(zip(scores, links, strict=True), key=lambda pair: -pair[0])
    read = {key.partition("-")[0] for key in inquiry.met}
    fitting = (link for score, link in ranked[: 5 * LINKS_SHOWN] if score > 0 and is_allowed(link.url, request))
    return [link for link in fitting if source_id(link.url) not in read][:LINKS_SHOWN]


def is_allowed(url: str, request: ResearchRequest) -> bool:
    if within(url, request.excluded_domains):
        return False
    return not request.allowed_domains or within(url, request.allowed_domains)
