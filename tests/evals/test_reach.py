import json

from evals import reach
from evals.standin import PAGES


def test_only_evidence_that_is_shown_from_the_right_document_counts(tmp_path, capsys):
    asked = {"question": "Which setting aborts a statement that waits for a lock?", "answers": ["lock_timeout"]}
    rows = [
        {"id": 1, "document": "postgres-timeouts.html", **asked},
        {"id": 2, "document": "asyncio-tasks.html", **asked},
        {"id": 3, "document": "postgres-timeouts.html", "evidence": ["the ferry sails at noon"], **asked},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    reach.main(tmp_path / "in.jsonl", PAGES)
    assert "Reach: 33.3% (1 of 3)" in capsys.readouterr().out
