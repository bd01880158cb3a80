"""What a refresh of the standard workload costs, and what it tells, as the pages change under it."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.domain.report import Report
from app.domain.thread import Thread
from evals.datasets import fail
from evals.harness import Deployment
from evals.harness.client import Client
from evals.responder import WORKLOAD_QUERY
from evals.standin import Article, Corpus, StandIn
from evals.workload.pages import generated_corpus

MOST_SHARE = 0.25  # of the first run's tokens, where nothing changed
NEWS = "In PostgreSQL 19, statement_timeout and lock_timeout default to 30 seconds, which cancels a job that waits."
OFFERS = ("Walking boots are half price this week.", "Fly south this winter, with two bags free.")

Edit = Callable[[Article], Article]


def main(
    corpus: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Default: generated pages.")] = None,
    time_scale: Annotated[float, typer.Option(min=0, help="A factor on the stand-in's latencies.")] = 1,
    model: Annotated[bool, typer.Option(help="Off: no model, so only what is told can be compared.")] = True,
) -> None:
    """Run the workload once, and refresh it after each of a few edits. Fails if a change is missed or made up."""
    pages = Corpus.from_folder(corpus) if corpus else generated_corpus(1)
    with (
        TemporaryDirectory() as folder,
        StandIn(corpus=pages, time_scale=time_scale) as standin,
        Deployment(Path(folder), standin.environment | {"RESEARCH_ALLOW_HOSTS": "127.0.0.1"}) as deployment,
        Client((deployment if model else deployment.without_model()).start().url) as client,
    ):
        print(f"{'':28}{'changes':>8}{'calls':>7}{'tokens':>9}{'share':>7}{'searches':>10}{'seconds':>9}")
        first = _timed("First run", lambda: client.research(WORKLOAD_QUERY), None)
        assert first.report
        for name, edit, expected in _days(first.report):
            # The search's index stays as it was, as a real one would for a while.
            pages.articles = {key: edit(article) for key, article in pages.articles.items()}
            thread = _timed(name, lambda: client.refresh(first), first)
            told = [change.kind for change in thread.report.changes or ()] if thread.report else None
            if thread.status != "completed" or told != expected:
                fail(f"It ended {thread.status} and told of {told}, where {expected} was expected.")
            if not expected and _tokens(thread) > MOST_SHARE * _tokens(first):
                fail("It cost over a quarter of the first run.")


def _days(report: Report) -> Iterator[tuple[str, Edit, list[str]]]:
    yield "Nothing changed", lambda page: page, []
    yield "Nothing changed, again", lambda page: page, []
    yield "A date and an offer on each", lambda page: _with(page, f"Last updated: 3 May 2026</p><p>{OFFERS[0]}"), []
    yield "Another date and offer", lambda page: _swapped(_swapped(page, "3 May", "4 May"), *OFFERS), []
    cited = report.sources[0].url
    yield "A new passage", lambda page: _with(page, NEWS) if cited.endswith(f"/{page.name}") else page, ["added"]
    yield "A changed figure", lambda page: _swapped(page, NEWS, NEWS.replace("30", "45")), ["changed"]
    yield "Nothing changed since", lambda page: page, []


def _with(page: Article, paragraph: str) -> Article:
    """After its first paragraph."""
    return replace(page, html=page.markup().replace("</p>", f"</p><p>{paragraph}</p>", 1))


def _swapped(page: Article, old: str, new: str) -> Article:
    return replace(page, html=page.markup().replace(old, new))


def _timed(name: str, run: Callable[[], Thread], first: Thread | None) -> Thread:
    started, thread = time.monotonic(), run()
    changes, share = (
        len(thread.report.changes or ()) if thread.report else 0,
        _tokens(thread) / (_tokens(first or thread) or 1),
    )
    usage, seconds = thread.usage, time.monotonic() - started
    print(f"{name:28}{changes:8}{usage.model_calls:7}{_tokens(thread):9,}{share:7.0%}{usage.searches:10}{seconds:9.1f}")
    return thread


def _tokens(thread: Thread) -> int:
    return thread.usage.input_tokens + thread.usage.output_tokens
