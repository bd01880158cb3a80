"""Short answers to questions on a folder, written beside the published ones for a reader to judge."""

import asyncio
import random
import statistics
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from app.domain.errors import ResearchError
from app.domain.report import Claim, Report
from app.domain.request import Prose, ResearchRequest
from app.domain.thread import Thread
from app.runs.logs import configure_logging
from app.settings import Settings, load_settings
from app.text.cards import name_of
from app.wiring import open_service
from evals.datasets import InputFile, fail, read_rows, require_distinct, write_rows
from evals.reports import research


class AnsweredQuestion(BaseModel):
    id: str | int
    question: Prose
    answer: Any = None
    document: str | None = None


def main(
    file: InputFile,
    docs: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder of documents.")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="Where to write the answers, as JSON Lines.")],
    count: Annotated[int | None, typer.Option(min=1, help="Draw this many questions. Default: all.")] = None,
    seed: Annotated[int, typer.Option(help="Of the draw.")] = 0,
    parallel: Annotated[int, typer.Option(min=1, help="Answers at once.")] = 4,
) -> None:
    """Answer each row's `question` with the model that is configured. This costs money."""
    questions = read_rows(file, AnsweredQuestion)
    require_distinct((each.id for each in questions), file)
    drawn = random.Random(seed).sample(questions, min(count, len(questions))) if count else questions
    write_rows(out, [])
    try:
        settings = load_settings(docs_dir=docs, worker_slots=parallel, tenant_runs=parallel, log_level="error")
        rows = asyncio.run(_answer(drawn, settings, out))
    except ResearchError as error:
        fail(error.message)
    for row in rows:
        print(f"{row['id']}: {row['question']}\n  Published: {row['published']}\n  Status: {row['status']}")
        print(*(f"  [{each['support']}] {each['text']}" for each in row["sentences"]), "", sep="\n")
    for name in ("model_calls", "tokens", "seconds"):
        values = [row[name] for row in rows]
        print(f"{name}: median {statistics.median(values):,.1f}, most {max(values):,.1f}")


async def _answer(questions: list[AnsweredQuestion], settings: Settings, out: Path) -> list[dict[str, Any]]:
    configure_logging(settings)
    slots = asyncio.Semaphore(settings.worker_slots)
    rows: dict[str | int, dict[str, Any]] = {}

    async def answer(asked: AnsweredQuestion) -> None:
        async with slots:
            started = time.perf_counter()
            thread = await research(
                service.threads, ResearchRequest(query=asked.question, mode="answer", providers=["docs"])
            )
        rows[asked.id] = _row(asked, thread) | {"seconds": round(time.perf_counter() - started, 1)}
        write_rows(out, (rows[each.id] for each in questions if each.id in rows))
        print(f"{len(rows)} of {len(questions)}: {asked.id} {thread.status}", file=sys.stderr)

    async with open_service(settings, "ask") as service:
        print(service.describe(), file=sys.stderr)
        await service.library.refresh(lambda *_: None)
        await asyncio.gather(*map(answer, questions))
    return [rows[each.id] for each in questions]


def _row(asked: AnsweredQuestion, thread: Thread) -> dict[str, Any]:
    report = thread.report
    sentences = [each for section in report.sections for each in section.sentences] if report else []
    return {
        "id": asked.id,
        "question": asked.question,
        "published": asked.answer,
        "document": asked.document,
        "status": thread.status,
        "answer": report.markdown if report else thread.error and thread.error.message,
        "sentences": [
            {"text": each.text, "support": "own words" if each.kind == "remark" else each.support} for each in sentences
        ],
        "claims": [_claim(claim, report) for claim in report.claims] if report else [],
        "model_calls": thread.usage.model_calls,
        "tokens": thread.usage.input_tokens + thread.usage.output_tokens,
    }


def _claim(claim: Claim, report: Report) -> dict[str, Any]:
    names = {source.id: name_of(source.url) for source in report.sources}
    cited = [
        {"document": names[each.source_id], "page": each.page} for each in report.evidence if each.id in claim.evidence
    ]
    return claim.model_dump(include={"text", "support", "reason", "working"}) | {"cited": cited}
