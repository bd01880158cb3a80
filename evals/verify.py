"""Verify: how many planted errors are found in some texts, and how many of their other claims are faulted."""

import asyncio
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

import typer
from pydantic import BaseModel, model_validator

from app.domain.errors import ResearchError
from app.domain.report import Claim
from app.domain.thread import FINAL_STATUSES, Thread
from app.domain.verification import VerifyRequest
from app.settings import load_settings
from app.text.given.admission import as_run
from app.wiring import open_service
from evals.datasets import InputFile, OutputFile, fail, read_rows, require_distinct, share, write_rows

TENANT = "default"


class PlantedError(BaseModel):
    start: int
    end: int
    kind: str

    def is_in(self, claim: Claim) -> bool:
        return self.start < (claim.end or 0) and (claim.start or 0) < self.end


class PlantedText(BaseModel):
    id: str | int
    text: str
    errors: list[PlantedError]
    folder: str = ""  # of its documents, within the one that is given

    @model_validator(mode="after")
    def _errors_are_in_the_text(self) -> Self:
        if not all(0 <= each.start < each.end <= len(self.text) for each in self.errors):
            raise ValueError("an error's offsets lie outside the text")
        return self


def main(
    file: InputFile,
    docs: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder of documents.")],
    out: OutputFile = None,
    show: Annotated[bool, typer.Option(help="List each error that was missed, and each other claim faulted.")] = False,
) -> None:
    """Verify each text against the documents, with the model that is configured. This costs money."""
    texts = read_rows(file, PlantedText)
    require_distinct((each.id for each in texts), file)
    try:
        threads = [asyncio.run(_verified(each, docs / each.folder)) for each in texts]
    except ResearchError as error:
        fail(error.message)
    write_rows(
        out, ({"id": each.id, **done.model_dump(mode="json")} for each, done in zip(texts, threads, strict=True))
    )
    pairs = [(each, done.report.claims if done.report else []) for each, done in zip(texts, threads, strict=True)]
    errors = [(error, list(filter(error.is_in, claims))) for each, claims in pairs for error in each.errors]
    untouched = [claim for each, claims in pairs for claim in claims if not any(x.is_in(claim) for x in each.errors)]
    print(f"Errors found: {share([_is_found(claims) for _, claims in errors])}")
    for kind in dict.fromkeys(error.kind for error, _ in errors):
        print(f"  {kind}: {share([_is_found(claims) for error, claims in errors if error.kind == kind])}")
    print(f"Untouched claims faulted: {share([claim.has_failed for claim in untouched])}")
    print(f"Untouched claims left unchecked: {share([claim.support == 'unchecked' for claim in untouched])}")
    print(f"Tokens: {sum(done.usage.input_tokens + done.usage.output_tokens for done in threads):,}")
    for line in (line for each, claims in pairs for line in _disagreements(each, claims)) if show else ():
        print(line)


async def _verified(planted: PlantedText, docs: Path) -> Thread:
    request, task = as_run(VerifyRequest(text=planted.text, providers=["docs"]))
    async with open_service(load_settings(docs_dir=docs, database_url=None, redis_url=None), "ask") as service:
        thread = await service.threads.start(TENANT, request, task=task)
        while thread.status not in FINAL_STATUSES:
            thread = await service.threads.get(TENANT, thread.thread_id, wait=60)
    print(planted.id, thread.status, thread.error.message if thread.error else "", file=sys.stderr)
    return thread


def _is_found(claims: list[Claim]) -> bool:
    return any(claim.has_failed for claim in claims)


def _disagreements(planted: PlantedText, claims: list[Claim]) -> Iterator[str]:
    for error in planted.errors:
        if not _is_found(list(filter(error.is_in, claims))):
            yield f"Missed in {planted.id}, {error.kind}: {planted.text[max(error.start - 60, 0) : error.end + 20]!r}"
    for claim in claims:
        if claim.has_failed and not any(error.is_in(claim) for error in planted.errors):
            yield f"Faulted in {planted.id}, {claim.verdict}: {claim.text!r} {claim.reason}"
