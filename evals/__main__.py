"""Runs one evaluation. Each is a module with a `main`, imported only when it is asked for."""

import importlib
import sys

import typer

COMMANDS = {
    "passages": "What the ranker keeps of a page, against labelled spans",
    "reach": "Whether a first look at a folder holds the evidence, through the API",
    "support": "The claim check, against labelled claims",
    "numbers": "The number check: altered numbers caught, and false alarms",
    "multihop": "Questions that need several documents, through the API",
    "answers": "Short answers to questions on a folder, beside the published ones",
    "verify": "Planted errors that a verification finds, and sound claims that it faults",
    "reports": "A file of requests, as the JSON Lines that DeepResearch Bench scores",
    "local-model": "One run against a small real model on llama.cpp",
    "index": "Time and memory to index and search a folder",
    "reading": "Time and memory to index a folder or a large workbook, on all cores",
    "rows": "Numeric rows of PDFs kept whole, as against pdftotext",
    "webpages": "The content and dates kept of fetched pages, against labels",
    "benchmark": "Time, tokens, CPU and memory of one standard run",
    "refresh": "What a refresh costs and tells, as the pages change",
    "verify-speed": "Time, tokens and CPU to verify a text of 5,000 words",
    "scale": "Many runs, streams, pages and threads",
    "table": "A table of 1,000 rows on two workers, through a kill and beside another tenant",
    "quota": "Ten runs at once under a limit on tokens",
    "chaos": "Runs that must survive killed processes, restarted servers, quotas and outages",
}


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if name not in COMMANDS:
        print("Usage: python -m evals COMMAND [--help]\n", *(f"  {k:12} {v}" for k, v in COMMANDS.items()), sep="\n")
        sys.exit(0 if name in ("", "--help") else f"\nNo such command: {name}")
    command = typer.Typer(add_completion=False)
    command.command()(importlib.import_module(f"evals.{name.replace('-', '_')}").main)
    command(sys.argv[2:], prog_name=f"python -m evals {name}")


if __name__ == "__main__":
    main()
