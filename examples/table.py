"""Fill a table, print each row as it ends, and save the workbook.

python examples/table.py "Which setting limits {wait}?"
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

request = {
    "query": sys.argv[1],
    "rows": [{"input": {"wait": "the wait for a lock"}}, {"input": {"wait": "an idle transaction"}}],
    "columns": {"setting": {"type": "string", "description": "The name of the PostgreSQL setting"}},
    "budget": {"max_tokens": 200_000},
}
table = client.post("/tables", json=request).raise_for_status().json()
path, printed = f"/tables/{table['table_id']}", set()

while len(printed) < len(table["rows"]):
    table = client.get(path, params={"wait": 2}).raise_for_status().json()
    for number, row in enumerate(table["rows"]):
        if number not in printed and row["status"] not in ("queued", "running"):
            printed.add(number)
            cell = row["cells"]["setting"]
            grounds = [f"{each['quote']} ({each['url']})" for each in cell["evidence"]] or [cell["reason"]]
            print(f"{row['input']['wait']}: {cell['value']}", *grounds, sep="\n  ")

Path("table.xlsx").write_bytes(client.get(path, params={"format": "xlsx"}).raise_for_status().content)
