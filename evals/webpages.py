"""What is kept of fetched web pages, against labelled snippets and dates."""

import json
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from app.providers.pages.html import read_html


def main(
    labels: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="JSON Lines, beside the pages.")],
    show: Annotated[bool, typer.Option(help="Print each snippet of content that was lost.")] = False,
) -> None:
    """A line has a page's `file` and `url`, snippets to be `with` and `without`, and maybe its `date`."""
    counts: Counter[str] = Counter()
    started = time.process_time()
    for label in map(json.loads, labels.read_text(encoding="utf-8").splitlines()):
        page = read_html(label["url"], "text/html", (labels.parent / label["file"]).read_bytes())
        text = _unspaced(page.text)
        lost = [snippet for snippet in label["with"] if _unspaced(snippet) not in text]
        counts.update(pages=1, content=len(label["with"]), kept=len(label["with"]) - len(lost))
        counts.update(boilerplate=sum(_unspaced(snippet) in text for snippet in label["without"]))
        if label.get("date"):
            counts.update(dated=1, found=bool(page.published_at), right=str(page.published_at) == label["date"])
        for snippet in lost if show else ():
            print(f"{label['file']}: {snippet}")
    if not counts["kept"]:
        raise typer.BadParameter(f"no snippet of content in {labels} was found")
    print(f"Content kept: {counts['kept'] / counts['content']:.1%} of {counts['content']:,} snippets")
    print(f"Kept snippets that are content: {counts['kept'] / (counts['kept'] + counts['boilerplate']):.1%}")
    print(f"Dates: {counts['found']:,} found and {counts['right']:,} right, of {counts['dated']:,}")
    print(
        f"CPU: {1000 * (time.process_time() - started) / counts['pages']:.0f} ms for each of {counts['pages']:,} pages"
    )


def _unspaced(text: str) -> str:
    return "".join(text.split())
