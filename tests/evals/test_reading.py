"""The measures of reading can tell a good result from a bad one."""

import asyncio
import json
import shutil
import sys

import psutil
import pytest
import typer

from evals import reading, rows, webpages
from tests.documents.pdfs import pdf, row


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="apt install poppler-utils")
@pytest.mark.parametrize(("colour", "whole", "code"), [("", 3, 0), ("1 g", 2, 1)])
def test_rows_counts_and_shows_a_row_that_only_pdftotext_has(tmp_path, capsys, colour, whole, code):
    table = [
        *row(100, "Ropes", "1,200", "340"),
        *row(115, "Nets", "560", "78"),
        *row(130, "Oars", "9", "10", state=colour),
    ]
    (tmp_path / "stock.PDF").write_bytes(pdf(table))

    with pytest.raises(typer.Exit) as ended:
        rows.main(tmp_path, show=True)

    printed = capsys.readouterr().out
    assert f"Rows kept whole: {whole} of 3" in printed
    assert ("stock.PDF:1: Oars  9  10" in printed, ended.value.exit_code) == (bool(code), code)


async def test_peak_memory_counts_a_child_process():
    script = "held = b'x' * 2**28; print(flush=True); input()"
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", script, stdin=pipe, stdout=pipe)

    peak = await reading.peak_memory(asyncio.create_task(child.stdout.readline()))

    await child.communicate(b"\n")
    assert peak > psutil.Process().memory_info().rss + 2**27


def test_webpages_counts_lost_content_kept_boilerplate_and_dates(tmp_path, capsys):
    (tmp_path / "a.html").write_text("<html><meta name=date content=2021-03-04><body><p>Tides rise. Buy now.</p>")
    label = {"file": "a.html", "url": "https://sea.example/", "date": "2021-03-04"}
    (tmp_path / "labels").write_text(
        json.dumps(label | {"with": ["Tides rise", "Ebb"], "without": ["Buy now", "Home"]})
    )

    webpages.main(tmp_path / "labels")

    assert capsys.readouterr().out.splitlines()[:3] == [
        "Content kept: 50.0% of 2 snippets",
        "Kept snippets that are content: 50.0%",
        "Dates: 1 found and 1 right, of 1",
    ]
