import json
import subprocess
import sys

from evals.harness import ROOT
from evals.harness.process import clean_environment


def test_a_draw_of_questions_is_answered_beside_the_published_answers(embedded, tmp_path):
    questions, out = tmp_path / "questions.jsonl", tmp_path / "answers.jsonl"
    asked = {"question": "Which setting aborts a statement that waits for a lock?", "answer": "lock_timeout"}
    questions.write_text("".join(json.dumps(asked | {"id": number}) + "\n" for number in range(5)))
    arguments = [questions, "--docs", ROOT / "evals/standin/pages", "--out", out, "--count", "2"]

    command = [sys.executable, "-m", "evals", "answers", *arguments]
    subprocess.run(command, cwd=ROOT, env=clean_environment(embedded.environment), check=True)

    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(row["published"], row["model_calls"]) for row in rows] == [("lock_timeout", 3)] * 2
    assert rows[0]["claims"][0]["support"] == "supported"
    assert rows[0]["claims"][0]["cited"][0]["document"] == "postgres-timeouts.html"
