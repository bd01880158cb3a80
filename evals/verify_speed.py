"""Time, tokens and CPU to verify a long text, in the production deployment with its defaults."""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import psutil
import typer

from app.domain.thread import Thread
from app.text.prose import sentences_of
from evals.datasets import fail
from evals.harness.client import Client
from evals.standin import Corpus, StandIn
from evals.workload.pages import generated_corpus
from evals.workload.stage import production

SENTENCES_PER_PARAGRAPH = 5
SENTENCES_PER_ERROR = 10

_PLAIN_SENTENCE = re.compile(r"[A-Z][\w ,'()-]{60,200}\.")


def main(
    corpus: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Default: generated pages.")] = None,
    words: Annotated[int, typer.Option(min=100, help="The text's length.")] = 5_000,
    time_scale: Annotated[float, typer.Option(min=0, help="A factor on the stand-in's latencies.")] = 1,
) -> None:
    """Verify a text of the pages' own sentences on a warm worker: with a link on each sentence, and with none."""
    pages = Corpus.from_folder(corpus) if corpus else generated_corpus()
    with StandIn(corpus=pages, time_scale=time_scale) as standin, production(standin.environment) as (deployment, _, _):
        client, worker = Client(deployment.start().url), psutil.Process(deployment.workers[0].pid)
        _verify(client, "VACUUM reclaims the storage that dead rows occupy.")
        for seed, (name, site) in enumerate({"Linked": standin.url, "With no citation": None}.items()):
            text = "\n\n".join(_paragraphs(pages, words, site, random.Random(seed)))
            cpu, started = sum(worker.cpu_times()[:2]), time.monotonic()
            thread = _verify(client, text)
            seconds, cpu, usage = time.monotonic() - started, sum(worker.cpu_times()[:2]) - cpu, thread.usage
            verdicts = Counter(claim.verdict for claim in thread.report.claims) if thread.report else {}
            print(
                f"{name}: {seconds:.1f} s, {cpu:.1f} s of the worker's CPU, {usage.model_calls} model calls, ", end=""
            )
            print(f"{usage.input_tokens + usage.output_tokens:,} tokens, {usage.searches} searches; {dict(verdicts)}")


def _verify(client: Client, text: str) -> Thread:
    thread = client.ending(Thread(**client.post("/verify", json={"text": text}).raise_for_status().json()))
    if thread.status != "completed":
        fail(f"A verification ended {thread.status}: {thread.error or thread.warnings}")
    return thread


def _paragraphs(pages: Corpus, words: int, site: str | None, chance: random.Random) -> Iterator[str]:
    """Each is from another page. Every tenth sentence is an error: in turn a denial, and one that no page has."""
    written = 0
    for page in chance.sample(list(pages.articles.values()), len(pages.articles)):
        plain = list(filter(_PLAIN_SENTENCE.fullmatch, sentences_of(page.text)))
        paragraph = []
        for sentence in chance.sample(plain, min(len(plain), SENTENCES_PER_PARAGRAPH)):
            errors, rest = divmod(written := written + 1, SENTENCES_PER_ERROR)
            error = f"It is not so that {sentence}" if errors % 2 else f"Exactly {written} zebras roam Patagonia."
            paragraph.append((sentence if rest else error) + (f" [1]({site}/page/{page.name})" if site else ""))
            words -= len((sentence if rest else error).split())
        yield " ".join(paragraph)
        if words <= 0:
            return
    fail("The pages have too few sentences for a text of this length.")
