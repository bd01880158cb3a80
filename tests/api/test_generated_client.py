"""A client that openapi-python-client makes from the server's document."""

import io
import json
import shutil
import subprocess
from importlib import import_module

import pytest


@pytest.fixture
def generated(server, tmp_path, monkeypatch):
    """Its pins of typer and httpx exclude ours, so the generator is a program of its own."""
    program = shutil.which("openapi-python-client") or pytest.skip("Run: uv tool install openapi-python-client")
    (tmp_path / "openapi.json").write_text(server.client().get("/openapi.json").text)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = "--path openapi.json --config config.json --meta none --output-path generated --fail-on-warning"
    made = subprocess.run([program, "generate", *options.split()], cwd=tmp_path, capture_output=True, text=True)
    assert made.returncode == 0, made.stdout + made.stderr
    monkeypatch.syspath_prepend(tmp_path)
    return lambda name: import_module(f"generated.{name}")


def test_it_uploads_researches_and_reads_the_report_in_every_format(generated, server, key, api):
    models = generated("models")
    client = generated("client").AuthenticatedClient(server.url, key, raise_on_unexpected_status=True)

    def call(operation, *arguments, **options):
        return generated(f"api.{operation}").sync(*arguments, client=client, **options)

    file = generated("types").File(io.BytesIO(b"Our lock_timeout aborts a statement that waits for a lock."), "a.txt")
    upload = call("documents.upload_documents", "ops", body=models.BodyUploadDocuments(file=[file]))
    assert [document.name for document in upload.documents] == ["a.txt"]

    request = models.ResearchRequest(query=api.question, providers=["web", "ops"], max_rounds=1)
    thread_id = call("threads.start_research", body=request).thread_id
    assert call("threads.get_thread", thread_id, wait=60).status == "completed"
    report = call("reports.get_report", thread_id)
    files = {
        kind.value: call("reports.download_report", thread_id, format_=kind).payload.read()
        for kind in models.DownloadReportFormat
    }
    assert files["markdown"].decode() == json.loads(files["json"])["markdown"] == report.markdown
    assert (files["pdf"][:4], files["docx"][:2], b"<h1>" in files["html"]) == (b"%PDF", b"PK", True)

    assert "event: status" in call("threads.stream_events", thread_id)
    last = models.StatusEvent.from_dict(api.events(f"/threads/{thread_id}")[-1][2])
    assert (last.status, last.kind, last.additional_properties) == ("completed", "report", {})
    assert [thread.thread_id for thread in call("threads.list_threads").threads] == [thread_id]
    assert "<h1>" in call("shares.show_shared_report", call("shares.create_share", thread_id).url.rpartition("/")[2])
    assert call("operations.get_usage").usage[0].runs == 1
    assert call("threads.retry_thread", thread_id).code == "conflict"
    assert call("threads.get_thread", "nowhere").code == "not_found"
