"""The marks within a paragraph of reStructuredText, as the words that they show."""

import re
from itertools import count

from app.documents.content import one_line, subscript, superscript

_BEFORE = r"""(?<![^\s\-:/'"<(\[{‘“«–—])"""
_AFTER = r"""(?![^\s\-.,:;!?\\/'")\]}>’”»–—])"""
_MARK = re.compile(
    r"(?=[\\`*:\[|_])(?:\\(?P<escaped>.)"
    rf"|(?<=[A-Za-z0-9])(?P<link>__?){_AFTER}"
    rf"|{_BEFORE}(?:``(?P<literal>\S.{{0,1000}}?)``"
    r"|(?::(?P<role>[\w:+.-]{1,60}):|_)?`(?P<text>[^`\s][^`]{0,1000}+)`_{0,2}"
    r"|(?P<stars>\*\*?)(?P<stressed>[^\s*'\")\]][^*]{0,1000}+)(?<!\s)(?P=stars)"
    r"|\[(?P<note>[#*]?[\w.-]{0,60})\]_"
    rf"|\|(?P<name>[^|\s][^|]{{0,60}})\|_{{0,2}}){_AFTER})"
)
_TARGET = re.compile(r"^ *\.\. +_`?([^:`\n]{1,200})`?:", re.MULTILINE)
_TITLE = re.compile(r"^(\w[\w.+-]{0,100})\n[=~^'-]{3}", re.MULTILINE)
_NOTE = re.compile(r"^ *\.\. +\[(#[\w.-]*|\d{1,9})\]", re.MULTILINE)
_SUBSTITUTION = re.compile(r"^ *\.\. +\|([^|\n]{1,60})\| +(replace|unicode):: +(.{1,500})", re.MULTILINE)
_CHARACTER = re.compile(r"(?:U\+|0x|\\[ux]|&#x)0*([0-9A-Fa-f]{1,5})\b")
_LAST_WORD = re.compile(r"\w[\w.+-]*$")
_NUMBERED = {"pep": "PEP", "rfc": "RFC", "issue": "issue", "cve": "CVE", "cwe": "CWE"}
_SCRIPTS = {"sup": superscript, "superscript": superscript, "sub": subscript, "subscript": subscript}


class Inline:
    def __init__(self, source: str) -> None:
        """`source` is the whole document, which defines the names that a paragraph may use."""
        self._targets = {name.lower() for name in (*_TARGET.findall(source), *_TITLE.findall(source))}
        self._substitutions = {
            name: value if kind == "replace" else "".join(chr(int(code, 16)) for code in _CHARACTER.findall(value))
            for name, kind, value in _SUBSTITUTION.findall(source)
        }
        labels = _NOTE.findall(source)
        taken = set(labels)
        free = (str(number) for number in count(1) if str(number) not in taken)
        numbers = [(label, next(free)) for label in labels if label.startswith("#")]
        self._numbers = dict(numbers)
        # Notes with no name go with their marks in the order of each.
        unnamed = [number for label, number in numbers if label == "#"]
        self._unnamed_marks, self._unnamed_notes = iter(unnamed), iter(unnamed)

    def __call__(self, text: str) -> str:
        return _MARK.sub(self._shown, one_line(text)).strip()

    def note(self, label: str) -> str:
        return f"[{next(self._unnamed_notes, label) if label == '#' else self._numbers.get(label, label)}]"

    def _shown(self, mark: re.Match[str]) -> str:
        match mark.lastgroup:
            case "escaped":
                return mark["escaped"].strip()
            case "link":  # a name in code may end in an underscore too
                word = _LAST_WORD.search(mark.string[max(mark.start() - 100, 0) : mark.start()])
                is_link = word and (word[0].lower() in self._targets or (mark[0] == "__" and "_" not in word[0]))
                return "" if is_link else mark[0]
            case "text":
                return _interpreted(mark["role"] or "", mark["text"], is_link=mark[0].endswith("_"))
            case "note":
                return f"[{next(self._unnamed_marks, '#')}]" if mark["note"] == "#" else self.note(mark["note"])
            case "name":
                return self._substitutions.get(mark["name"], mark[0]).replace("`", "")
            case _:
                return mark["literal"] or self(mark["stressed"])


def _interpreted(role: str, text: str, *, is_link: bool) -> str:
    label, bracket, target = text.rpartition("<")
    if (role or is_link) and role != "math" and bracket and text.endswith(">") and label[-1:] in ("", " "):
        if role in _NUMBERED and (number := target[:-1].partition("#")[0]) not in label:
            return f"{label}({_NUMBERED[role]} {number})"
        return label.strip() or (target[:-1] if is_link else text)
    if role in _NUMBERED:
        return f"{_NUMBERED[role]} {text.partition('#')[0]}"
    if role in _SCRIPTS:
        return _SCRIPTS[role](text)
    if role and text.startswith("~"):
        return text[1:].rpartition(".")[2]
    return text.removeprefix("!") if role else text
