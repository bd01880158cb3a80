"""One run against a small real model. Its prose will be poor; the run must still end honestly and invent nothing."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import httpx
import typer

from app.domain.report import Report
from app.domain.thread import Thread
from evals.harness import Deployment, Process, free_port
from evals.standin import PAGES

QUESTION = "Which setting aborts a statement that waits too long for a lock?"
SECONDS_FOR_A_CALL = 1800


class LlamaServer(Process):
    def __init__(self, program: str, model: Path, threads: int, window: int, log: Path) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/v1"
        options = f"--host 127.0.0.1 --port {port} --ctx-size {window} --parallel 1 --threads {threads} --seed 1"
        super().__init__([program, "--model", str(model.resolve()), *options.split()], log, {})

    def is_ready(self) -> bool:
        try:
            return httpx.get(f"{self.url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False


def main(
    model: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, help="A GGUF file to serve.")] = None,
    llama_server: Annotated[str, typer.Option(help="The program that serves it.")] = "llama-server",
    threads: Annotated[int, typer.Option(min=1)] = 2,
    window: Annotated[int, typer.Option(min=2048, help="The model's context window, in tokens.")] = 4096,
    output_tokens: Annotated[int | None, typer.Option(min=64, help="A limit on each reply.")] = None,
    base_url: Annotated[str | None, typer.Option(help="A running server with one model, instead of a file.")] = None,
    question: str = QUESTION,
    docs: Annotated[Path, typer.Option(exists=True, file_okay=False, show_default="twelve short pages")] = PAGES,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Where to keep the thread, as JSON.")] = None,
) -> None:
    """Research one question in a folder, at depth quick, and check the status and every citation."""
    if (model is None) == (base_url is None):
        raise typer.BadParameter("Give either a model file or --base-url.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        if model:
            server = LlamaServer(_found(llama_server), model, threads, window, folder / "llama.log")
            base_url = stack.enter_context(server).url
        api = stack.enter_context(Deployment(folder, _environment(str(base_url), docs, window, output_tokens))).start()
        started = time.monotonic()
        thread, texts = _research(stack.enter_context(_client(api.url)), question)
        print(_summary(thread, time.monotonic() - started))
    if out:
        out.write_text(thread.model_dump_json(indent=2), encoding="utf-8")
    found = list(problems(thread, texts))
    print(*(f"FAILED: {problem}" for problem in found) if found else ["An honest status; nothing invented."], sep="\n")
    raise typer.Exit(bool(found))


def problems(thread: Thread, texts: Mapping[str, str]) -> Iterator[str]:
    """`texts` holds the stored text of each source, by its id."""
    if thread.status == "failed":
        # Finding nothing is an honest end. A server that never answered, or a crash, has tested nothing.
        if not thread.error or thread.error.code not in ("no_evidence", "model_failed"):
            yield f"the run failed for another reason than the model's weakness: {thread.error}"
        if thread.report:
            yield "a failed run has a report"
    elif thread.report is None:
        yield f"the run is {thread.status}, with no report"
    else:
        yield from _inventions(thread.report, texts)
    if thread.status == "incomplete" and not thread.warnings:
        yield "the run is incomplete, and no warning says why"
    if not thread.usage.model_calls:
        yield "the model never replied"


def _inventions(report: Report, texts: Mapping[str, str]) -> Iterator[str]:
    for evidence in report.evidence:
        if not evidence.quote or texts.get(evidence.source_id, "")[evidence.start : evidence.end] != evidence.quote:
            yield f"the quote of {evidence.id} is not its source's span"
    positions = [position for conflict in report.conflicts for position in conflict.positions]
    cited = [each.evidence for group in (report.claims, report.facts, positions) for each in group]
    for missing in sorted(set().union(*cited) - {evidence.id for evidence in report.evidence}):
        yield f"{missing} is cited, and is no evidence"
    for claim in report.claims:
        if claim.support == "supported" and not claim.evidence:
            yield f"a claim is supported by nothing: {claim.text}"
    for number in set(map(int, re.findall(r"\[\^?(\d+)\]", report.markdown))) - {s.number for s in report.sources}:
        yield f"the mark [{number}] has no source"
    known = "\n".join([*texts.values(), *(source.url for source in report.sources)])
    for url in re.findall(r"https?://[^\s)>\]]*[\w/]", report.markdown):
        if url not in known:
            yield f"{url} is in no source"


def _found(program: str) -> str:
    if path := shutil.which(program):
        return str(Path(path).absolute())
    raise typer.BadParameter(f"{program} was not found. Install llama.cpp, or give its path with --llama-server.")


def _environment(base_url: str, docs: Path, window: int, output_tokens: int | None) -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": base_url,
        "RESEARCH_CONTEXT_WINDOW": str(window),
        "RESEARCH_CONCURRENCY": "1",
        **({"RESEARCH_MAX_OUTPUT_TOKENS": str(output_tokens)} if output_tokens else {}),
        # A tiny model repeats itself, and llama.cpp's DRY sampler ends its strings.
        "RESEARCH_EXTRA_BODY": '{"dry_multiplier": 0.8, "temperature": 0.5}',
        "RESEARCH_TIMEOUT": str(SECONDS_FOR_A_CALL),
        "RESEARCH_DOCS_DIR": str(docs.resolve()),
    }


def _client(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=120, trust_env=False)


def _research(api: httpx.Client, question: str) -> tuple[Thread, dict[str, str]]:
    request = {"query": question, "depth": "quick", "clarify": False, "providers": ["docs"]}
    thread = Thread.model_validate(api.post("/research", json=request).raise_for_status().json())
    path = f"/threads/{thread.thread_id}"
    while thread.status in ("queued", "running"):
        thread = Thread.model_validate(api.get(path, params={"wait": 30}).raise_for_status().json())
        typer.echo(f"{thread.phase}: {thread.usage.model_calls} model calls", err=True)
    ids = [source.id for source in thread.report.sources] if thread.report else []
    return thread, {each: api.get(f"{path}/sources/{each}").raise_for_status().json()["text"] for each in ids}


def _summary(thread: Thread, seconds: float) -> str:
    usage = thread.usage
    lines = [
        f"{thread.status} after {seconds:.0f} s and {usage.model_calls} model calls, "
        f"with {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out",
        *(f"{notice.code}: {notice.message}" for notice in (*thread.warnings, thread.error) if notice),
    ]
    if report := thread.report:
        claims = dict(Counter(claim.support for claim in report.claims))
        lines = [report.markdown, *lines, f"{len(report.evidence)} quotes; claims: {claims}"]
    return "\n".join(lines)
