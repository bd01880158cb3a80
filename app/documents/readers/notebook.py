"""Jupyter notebooks: their text, their code, and what the code printed."""

import json
from typing import Any

from app.documents.content import Content, code, joined, left_out, listed
from app.documents.readers.decoding import decode, normalized
from app.documents.readers.html.page import read_fragment
from app.documents.readers.markdown import read_markdown


def read(data: bytes) -> Content:
    notebook = json.loads(decode(data))
    blocks: list[str] = []
    pictures: list[str] = []
    for number, cell in enumerate(notebook["cells"], 1):
        source = _text(cell.get("source", ""))
        blocks += [read_markdown(source).text] if cell["cell_type"] == "markdown" else code(source)
        outputs = cell.get("outputs", [])
        blocks += [*(block for output in outputs for block in _output(output)), ""]
        pictures += [str(number)] if any(map(_is_picture, outputs)) else []
    warnings = [left_out(f"pictures were not read in cells {listed(pictures)}")] if pictures else []
    return Content(_text(notebook.get("metadata", {}).get("title", "")), joined(blocks), warnings=warnings)


def _output(output: dict[str, Any]) -> list[str]:
    forms = {kind: _text(value) for kind, value in output.get("data", {}).items() if kind.startswith("text/")}
    if "text/markdown" in forms:
        blocks = [read_markdown(forms["text/markdown"]).text]
    elif shown := read_fragment(forms.get("text/html", "")).text:
        blocks = ["", shown, ""] if shown.startswith("|") else [shown]
    elif "ename" in output:
        blocks = code(f"{output['ename']}: {output.get('evalue', '')}")
    else:
        blocks = [] if _is_picture(output) else code(forms.get("text/plain") or _text(output.get("text", "")))
    return ["Output:", *blocks] if blocks else []


def _is_picture(output: dict[str, Any]) -> bool:
    return any(kind.startswith("image/") for kind in output.get("data", {}))


def _text(lines: str | list[str]) -> str:
    return normalized("".join(lines))
