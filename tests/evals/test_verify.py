import json
import subprocess
import sys

from evals.harness import ROOT
from evals.harness.process import clean_environment


def test_planted_errors_are_counted_apart_from_other_faults(embedded, tmp_path):
    text = "Zero does not turn the limit off. The lock_timeout setting aborts any statement. Zebras roam Patagonia."
    errors = [{"start": 5, "end": 13, "kind": "negation"}, {"start": 38, "end": 50, "kind": "wrong subject"}]
    texts = tmp_path / "texts.jsonl"
    texts.write_text(json.dumps({"id": 1, "text": text, "errors": errors}))

    command = [sys.executable, "-m", "evals", "verify", texts, "--docs", ROOT / "evals/standin/pages"]
    printed = subprocess.check_output(command, cwd=ROOT, env=clean_environment(embedded.environment), text=True)

    shares = dict(line.strip().split(": ") for line in printed.splitlines()[-6:])
    assert shares["Errors found"].endswith("(1 of 2)")
    assert shares["negation"].endswith("(1 of 1)")
    assert shares["Untouched claims faulted"].endswith("(1 of 1)")
