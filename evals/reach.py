"""Reach: does a researcher's first look at a whole folder hold a question's evidence?"""

import re
import statistics
import time
import unicodedata
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer
from pydantic import BaseModel

from app.domain.search import SearchResults
from app.text.cards import name_of
from evals.datasets import InputFile, OutputFile, fail, read_rows, share, write_rows
from evals.harness import Deployment, Postgres, Redis
from evals.harness.client import Client
from evals.index import server_cpu_seconds

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


class ReachQuestion(BaseModel):
    """With `evidence`, which are pieces of the document, or else `answers`, which are phrases in it."""

    id: str | int
    question: str
    queries: list[str] = []
    document: str
    evidence: list[str] = []
    answers: list[str] = []


@dataclass(frozen=True)
class FirstLook:
    reached: bool
    right_chars: int
    chars: int
    seconds: float
    cpu_seconds: float


def main(
    file: InputFile,
    docs: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder of documents.")],
    database: Literal["sqlite", "postgres"] = "sqlite",
    data_dir: Annotated[Path | None, typer.Option(help="Keeps SQLite's index for the next time.")] = None,
    out: OutputFile = None,
) -> None:
    """Start a server on the folder, and put each question to `POST /search`."""
    questions = read_rows(file, ReachQuestion)
    if unusable := [each.id for each in questions if not (each.evidence or each.answers)]:
        fail(f"Question {unusable[0]} has neither `evidence` nor `answers`.")
    if missing := [each.document for each in questions if not (docs / each.document).is_file()]:
        fail(f"{docs} does not hold {missing[0]}.")
    variables = {"RESEARCH_DOCS_DIR": str(docs.resolve()), "RESEARCH_RATE_LIMIT": "0"}
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        if data_dir:
            variables["RESEARCH_DATA_DIR"] = str(data_dir.resolve())
        if database == "postgres":
            variables["DATABASE_URL"] = stack.enter_context(stack.enter_context(Postgres()).database())
            variables["REDIS_URL"] = stack.enter_context(Redis()).url()
        deployment = stack.enter_context(Deployment(Path(scratch), variables))
        client = stack.enter_context(Client(deployment.start(workers=0).url))
        client.post("/search", json={"query": "index", "providers": ["docs"]}, timeout=None).raise_for_status()
        looks = [_look(client, question) for question in questions]
    write_rows(out, ({"id": each.id, **vars(look)} for each, look in zip(questions, looks, strict=True)))
    shown = sum(look.chars for look in looks)
    print(f"Reach: {share([look.reached for look in looks])}")
    print(f"From the right document: {100 * sum(look.right_chars for look in looks) / max(shown, 1):.1f}%")
    print(f"Characters shown, mean: {shown / len(looks):,.0f}")
    print(f"Milliseconds, median: {1000 * statistics.median(look.seconds for look in looks):.0f}")
    print(f"Of the servers' CPU, median: {1000 * statistics.median(look.cpu_seconds for look in looks):.0f}")


def _look(client: Client, question: ReachQuestion) -> FirstLook:
    cpu, started = server_cpu_seconds(), time.perf_counter()
    asked = {"query": question.question, "queries": question.queries, "providers": ["docs"]}
    response = client.post("/search", json=asked).raise_for_status()
    cost = (time.perf_counter() - started, server_cpu_seconds() - cpu)
    passages = SearchResults.model_validate_json(response.content).passages
    right = [each.text for each in passages if name_of(each.url) == question.document]
    chars = sum(len(each.text) for each in passages)
    return FirstLook(_is_held(question, _tokens("\n".join(right))), sum(map(len, right)), chars, *cost)


def _is_held(question: ReachQuestion, shown: list[str]) -> bool:
    """At least half of the word pairs of each piece of evidence are shown, or else every answer."""
    if not question.evidence:
        return all(" ".join(["", *_tokens(each), ""]) in " ".join(["", *shown, ""]) for each in question.answers)
    pieces = (set(pairwise(_tokens(each))) for each in question.evidence)
    return all(len(piece.intersection(pairwise(shown))) >= len(piece) / 2 for piece in pieces)


def _tokens(text: str) -> list[str]:
    """Without punctuation, so that a table's layout does not count."""
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
