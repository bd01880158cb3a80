import json
import sys
from pathlib import Path

import pytest

from app.cli.ask import local
from app.domain.errors import ExportError
from evals.standin import PAGES, Article, Corpus
from tests.export.reports import hide_system_fonts

QUESTION = "Which setting aborts a statement that waits too long for a lock?"
ASK = ("ask", QUESTION, "--depth", "quick")
ESCAPE = "\x1b]0;owned\x07\x9b2J"


def test_folder_alone_is_searched_and_indexed_once_with_no_model(deepresearch, embedded, standin):
    embedded.without_model()

    first, second = deepresearch(*ASK, "--docs", PAGES), deepresearch(*ASK, "--docs", PAGES)

    assert first.code == 0
    assert "lock_timeout" in first.out
    assert "[1]" in first.out
    assert first.out.startswith("# ")
    assert "Providers: docs\n" in first.err
    assert "Indexing 12" in first.err
    assert "Indexing" not in second.err
    assert standin.meter.calls() == []


def test_progress_names_the_model_and_stays_off_stdout(deepresearch):
    finished = deepresearch(*ASK, "--format", "json", "--metadata", "job=a=1", DATABASE_URL="mysql://another/program")

    thread = json.loads(finished.out)
    assert (finished.code, thread["status"], thread["metadata"]) == (0, "completed", {"job": "a=1"})
    assert finished.err.startswith("Model: stand-in\nProviders: web (tavily)\n")
    assert 'Searched "' in finished.err
    assert "\x1b" not in finished.err


def test_without_a_terminal_it_never_asks(deepresearch):
    finished = deepresearch("ask", "How does XQZ handle lock timeouts?", "--depth", "quick", "--quiet")

    assert (finished.code, finished.err) == (0, "")
    assert "lock" in finished.out


def test_failed_run_exits_1_and_leaves_an_earlier_file_alone(deepresearch, standin):
    standin.script("search", body={"results": []})
    Path("report.md").write_text("earlier")

    finished = deepresearch(*ASK, "-o", "report.md")

    assert (finished.code, finished.out) == (1, "")
    assert "no_evidence" in finished.error
    assert Path("report.md").read_text() == "earlier"


def test_report_cut_short_exits_3_and_says_why(deepresearch):
    question = (
        "Compare how PostgreSQL and Python's asyncio handle concurrency, locking, cancellation and timeouts,"
        " and what that means for a job queue"
    )

    finished = deepresearch("ask", question, "--max-searches", 1)

    assert finished.code == 3
    assert finished.out.startswith("# ")
    assert "Warning: " in finished.err


@pytest.mark.parametrize(("name", "start"), [("r.PDF", b"%PDF"), ("r.docx", b"PK"), ("r.json", b"{"), ("r.txt", b"# ")])
def test_format_follows_the_suffix(deepresearch, name, start):
    finished = deepresearch(*ASK, "-o", name)

    assert (finished.code, finished.out) == (0, "")
    assert Path(name).read_bytes().startswith(start)


def test_failed_export_still_shows_the_report(deepresearch, monkeypatch):
    def no_font(*_):
        raise ExportError("No installed font has these characters.")

    monkeypatch.setattr(local, "export", no_font)

    finished = deepresearch(*ASK, "-o", "report.docx")

    assert finished.code == 1
    assert "No installed font" in finished.error
    assert "lock_timeout" in finished.out
    assert not Path("report.docx").exists()


def test_missing_pdf_extra_is_found_before_anything_is_paid(deepresearch, standin, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)

    assert "pdf extra" in deepresearch(*ASK, "-o", "report.pdf").error
    assert standin.meter.calls() == []


def test_missing_font_for_the_asked_language_is_found_before_anything_is_paid(deepresearch, standin, monkeypatch):
    hide_system_fonts(monkeypatch)

    assert "fonts-noto-cjk" in deepresearch(*ASK, "--language", "Chinese", "-o", "report.pdf").error
    assert standin.meter.calls() == []


def test_webhook_is_delivered_before_the_command_ends(deepresearch, standin):
    hook = standin.script("other", match="/hook", status=200)

    assert deepresearch(*ASK, "--webhook-url", f"{standin.url}/hook").code == 0
    assert [call.request["status"] for call in hook.taken] == ["completed"]


@pytest.mark.parametrize("streams", [(), ("stdin", "stderr", "stdout")], ids=["piped", "terminal"])
def test_text_from_pages_is_neither_markup_nor_an_escape(deepresearch, at_terminal, standin, streams):
    text = f"The lock_timeout setting {ESCAPE} aborts a statement that waits too long for a lock [/red] at once. " * 5
    standin.corpus = Corpus([Article("a", f"[/bold] Locks :smile: {ESCAPE}", text)])

    finished = at_terminal(*ASK, streams=streams) if streams else deepresearch(*ASK)

    shown = finished.err + finished.out
    assert finished.code == 0
    assert "[/bold] Locks :smile:" in shown
    assert not any(control in shown for control in ("\x1b]0", "\x07", "\x9b"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["  "], "query is empty"),
        (["x" * 20_001], "20000 characters"),
        ([QUESTION, "--docs", "nowhere"], "--docs: nowhere does not exist"),
        ([QUESTION, "--docs", PAGES, "--server", "127.0.0.1:1"], "collection"),
        ([QUESTION, "--server", "ftp://127.0.0.1"], "--server"),
        ([QUESTION, "--approve", "plan"], "needs a terminal"),
        ([QUESTION, "-o", "nowhere/report.md"], "cannot write nowhere/report.md"),
        ([QUESTION, "-o", "."], "it is a folder"),
        ([QUESTION, "--max-tokens", "0"], "--max-tokens"),
        ([QUESTION, "--published-after", "yesterday"], "--published-after"),
        ([QUESTION, "--output-schema", "{"], "not valid JSON"),
        ([QUESTION, "--output-schema", "none.json"], "cannot read none.json"),
        ([QUESTION, "--metadata", "label"], "KEY=VALUE"),
        ([QUESTION, "--provider", "bing"], "'bing' is unknown"),
        ([QUESTION, "--provider", "none"], "--url"),
    ],
)
def test_bad_input_is_named_before_anything_is_paid(deepresearch, standin, arguments, cause):
    finished = deepresearch("ask", *arguments)

    assert finished.code == 2
    assert cause in finished.error
    assert standin.meter.calls() == []


def test_data_folder_that_cannot_be_made_is_named(deepresearch):
    assert f"{__file__}/data" in deepresearch(*ASK, "--docs", PAGES, RESEARCH_DATA_DIR=f"{__file__}/data").error
