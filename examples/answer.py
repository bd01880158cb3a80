"""Get a short answer, and print each sentence with the place of its evidence.

python examples/answer.py "Which setting aborts a statement that waits too long for a lock?"
"""

import os
import sys

import httpx

client = httpx.Client(
    base_url=os.environ.get("RESEARCH_SERVER", "http://127.0.0.1:8000"),
    headers={"Authorization": f"Bearer {os.environ.get('RESEARCH_API_KEY', 'none')}"},
    timeout=90,
)

thread = client.post("/research", json={"query": sys.argv[1], "mode": "answer"}).raise_for_status().json()
while thread["status"] in ("queued", "running"):
    thread = client.get(f"/threads/{thread['thread_id']}", params={"wait": 60}).raise_for_status().json()

report = thread["report"] or sys.exit(thread["error"]["message"] if thread["error"] else thread["status"])
for warning in thread["warnings"]:  # `not_found` says where it looked
    print(warning["message"], file=sys.stderr)
urls = {source["id"]: source["url"] for source in report["sources"]}
places = {each["id"]: urls[each["source_id"]] for each in report["evidence"]}
for claim in report["claims"]:
    print(f"{claim['text']} ({claim['support']})", *(places[key] for key in claim["evidence"]), sep="\n  ")
