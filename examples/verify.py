"""Verify a draft, print each claim that did not hold with its source's words, and exit with 1 if there is one.

python examples/verify.py draft.docx
"""

import os
import sys
from pathlib import Path

import httpx

client = httpx.Client(
    base_url=os.environ.get("RESEARCH_SERVER", "http://127.0.0.1:8000"),
    headers={"Authorization": f"Bearer {os.environ.get('RESEARCH_API_KEY', 'none')}"},
    timeout=90,
)

draft = Path(sys.argv[1])
thread = client.post("/verify", files={"file": (draft.name, draft.read_bytes())}).raise_for_status().json()
while thread["status"] in ("queued", "running"):
    thread = client.get(f"/threads/{thread['thread_id']}", params={"wait": 60}).raise_for_status().json()

report = thread["report"] or sys.exit(thread["error"]["message"] if thread["error"] else thread["status"])
for warning in thread["warnings"]:
    print(warning["message"], file=sys.stderr)
faults = [claim for claim in report["claims"] if claim["verdict"] != "supported"]
for claim in faults:
    print(f"{claim['start']}-{claim['end']} {claim['verdict']}: {claim['text']}\n  {claim['reason']}")
print(f"{len(report['claims']) - len(faults)} of {len(report['claims'])} claims are supported.")
sys.exit(bool(faults))
