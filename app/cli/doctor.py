"""Trying everything that a run depends on, side by side."""

import asyncio
from collections.abc import Awaitable
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import typer

from app.analysts.client import Models, probe
from app.cli.terminal import counted, one_line
from app.cli.trial import try_pdf
from app.documents.library import open_library
from app.documents.readers import ocr
from app.documents.scan import scan
from app.domain.errors import ExportError, ResearchError
from app.domain.ports import Provider
from app.domain.sources import Query
from app.domain.usage import ROLES, Role
from app.export.fonts import check_fonts
from app.providers.catalog import open_catalog
from app.runs.logs import configure_logging
from app.settings import Settings
from app.wiring import probe_database, probe_redis

PATIENCE_SECONDS = 45  # a local server may first have to load its model
TRIAL_QUERY = Query("world population", limit=1)

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@dataclass(frozen=True)
class Diagnosis:
    """A warning is about something optional: research works without it."""

    verdict: Literal["ok", "warn", "FAIL"]
    text: str


Checks = dict[str, Awaitable[Diagnosis | str]]  # a plain text says what answered


async def examine(settings: Settings) -> bool:
    """Print a line for each check. False if any failed."""
    configure_logging(settings.model_copy(update={"log_level": "error"}))
    async with AsyncExitStack() as stack:
        checks: Checks = {"database": probe_database(settings), "redis": probe_redis(settings)}
        checks |= await _model_checks(settings, stack)
        checks |= await _provider_checks(settings, stack)
        checks["pdf"] = asyncio.to_thread(_check_pdf, settings)
        checks["ocr"] = asyncio.to_thread(_check_ocr)
        running = {name: asyncio.create_task(_outcome(check)) for name, check in checks.items()}
        width = max(map(len, running))
        for name, task in running.items():
            finding = await task
            verdict = typer.style(f"{finding.verdict:4}", fg=_COLOURS[finding.verdict])
            typer.echo(f"{verdict}  {name:{width}}  {one_line(finding.text)}")
    return all(task.result().verdict != "FAIL" for task in running.values())


async def _outcome(check: Awaitable[Diagnosis | str]) -> Diagnosis:
    try:
        found = await asyncio.wait_for(check, PATIENCE_SECONDS)
    except ResearchError as error:
        return Diagnosis("FAIL", error.message)
    except TimeoutError:
        return Diagnosis("FAIL", f"No answer in {PATIENCE_SECONDS} s. Check its address, and any proxy on the way.")
    return Diagnosis("ok", found) if isinstance(found, str) else found


async def _model_checks(settings: Settings, stack: AsyncExitStack) -> Checks:
    """Roles that share a model share a call."""
    if not settings.has_model:
        return {"model": _no_model()}
    models = await stack.enter_async_context(aclosing(Models(settings)))
    sharing: dict[object, list[Role]] = {}
    for role in ROLES:
        sharing.setdefault((models.primary[role], models.fallback.get(role)), []).append(role)
    return {
        "model" if len(sharing) == 1 else f"model ({', '.join(roles)})": probe(models, roles[0])
        for roles in sharing.values()
    }


async def _no_model() -> Diagnosis:
    cure = "Set OPENAI_API_KEY, or OPENAI_BASE_URL and RESEARCH_MODEL."
    return Diagnosis("warn", f"None is set, so reports are digests of quotes. {cure}")


async def _provider_checks(settings: Settings, stack: AsyncExitStack) -> Checks:
    """On a scratch library, so that they do not depend on the database."""
    scratch = Path(stack.enter_context(TemporaryDirectory()))
    library = await stack.enter_async_context(open_library(settings, None, scratch))
    catalog = await stack.enter_async_context(open_catalog(settings, library))
    checks: Checks = {name: _try_search(provider) for name, provider in catalog.probes().items()}
    if settings.docs_dir:
        checks["docs"] = asyncio.to_thread(_check_folder, settings.docs_dir)
    return checks


async def _try_search(provider: Provider) -> str:
    return f"answered a search with {counted(len((await provider.search(TRIAL_QUERY)).pages), 'result')}"


def _check_folder(folder: Path) -> Diagnosis:
    found = scan(folder)
    if found.problems:
        return Diagnosis("warn", f"In {folder}, {min(found.problems.values())}")
    if not found.files:
        return Diagnosis("warn", f"{folder} holds no document. Add some, or change RESEARCH_DOCS_DIR.")
    return Diagnosis("ok", f"{counted(len(found.files), 'document')} in {folder}")


def _check_pdf(settings: Settings) -> Diagnosis:
    try:
        try_pdf("en", settings)
    except ExportError as error:
        return Diagnosis("warn", error.message)
    missing = check_fonts(settings)
    return Diagnosis("warn", missing) if missing else Diagnosis("ok", "exports work, and the fonts are there")


def _check_ocr() -> Diagnosis:
    if languages := ocr.languages():
        return Diagnosis("ok", f"Tesseract reads scans and images in {', '.join(languages)}")
    cure = "Install it: apt install tesseract-ocr, or brew install tesseract."
    return Diagnosis("warn", f"{ocr.MISSING}, so scanned pages and images are named but not read. {cure}")
