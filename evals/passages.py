"""Passage hit: does the ranker keep the labelled spans of a page within 1,500 characters?"""

import time
from collections.abc import Sequence

from app.domain.sources import Candidate, Page, Span
from app.text.ranking import pick_passages
from evals.datasets import InputFile, OutputFile, QueriedPage, read_rows, require_distinct, share, write_rows

BUDGET = 1_500


def main(file: InputFile, out: OutputFile = None) -> None:
    """For each query of a *-pages file, the spans that the ranker keeps; with labels, also the scores."""
    asked = [(page.text, query) for page in read_rows(file, QueriedPage) for query in page.queries]
    require_distinct((query.id for _, query in asked), file)
    started = time.process_time()
    kept = {query.id: _keep(text, query.query) for text, query in asked}
    seconds = time.process_time() - started
    write_rows(out, ({"id": key, "spans": spans} for key, spans in kept.items()))

    size = sum(len(text.encode(errors="replace")) for text, _ in asked)
    print(f"Queries: {len(asked)}, at {1e8 * seconds / max(size, 1):.0f} ms of CPU per 100 kB")
    found = [
        [[_is_kept(text, span, kept[query.id]) for span in spans] for spans in query.gold if spans]
        for text, query in asked
        if query.gold
    ]
    if found:
        print(f"Passage hit: {share([any(map(all, sets)) for sets in found])}")
        print(f"Any span: {share([any(map(any, sets)) for sets in found])}")


def _keep(text: str, query: str) -> list[Span]:
    page = Page(url="", title="", text=text, provider="")
    return sorted(pick.span for pick in pick_passages(query, [Candidate(page, query)], BUDGET))


def _is_kept(text: str, gold: tuple[int, int], kept: Sequence[Span]) -> bool:
    lost = set(range(*gold)).difference(*(range(*span) for span in kept))
    return all(text[offset : offset + 1].isspace() for offset in lost)
