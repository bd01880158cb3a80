"""Typst and its fonts. It prints a box for a character that none has, without complaint, so we ask it first."""

import json
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from babel import Locale

from app.domain.errors import ExportError
from app.settings.export import ExportSettings

MAX_LOST_SHARE = 0.2  # of the prose's letters; below it they are a foreign name or a quoted phrase
MAX_SPELLED = 3  # in one run
MAX_NAMED = 10

_TEMPLATES = Path(__file__).parent / "templates"
_SAMPLES = {
    "Chinese": "汉字",
    "Japanese": "かなカナ",
    "Korean": "한글",
    "Arabic": "عربي",
    "Hindi": "हिन्दी",
    "Thai": "ไทย",
}
_REPLACED = "No font here has these characters, so their code points stand in for them"
_CURE = "Install one (on Debian, fonts-noto-cjk or fonts-noto-core), or put one in RESEARCH_FONT_DIR"


class Typesetter:
    def __init__(self, settings: ExportSettings) -> None:
        try:
            import typst
        except ImportError:
            raise ExportError('PDF export needs the pdf extra: in the checkout, run pip install ".[pdf]"') from None
        folders = [settings.font_dir] if settings.font_dir else []
        self._compiler = typst.Compiler
        self._fonts = typst.Fonts(font_paths=[*folders])
        self._preferred = typst.Fonts(False, include_embedded_fonts=False, font_paths=[*folders]).families()

    def report(self, content: str) -> bytes:
        """The PDF of a report's JSON, with code points in place of the characters that no font has."""
        missing = self.missing(content)
        runs = groupby(content, missing.__contains__)
        inputs = {
            "report": "".join(_spelled(run) if is_missing else "".join(run) for is_missing, run in runs),
            "fonts": json.dumps(self._preferred),
            "replacements": _replacements(missing),
        }
        with TemporaryDirectory() as nothing_to_read:
            template = (_TEMPLATES / "report.typ").read_bytes()
            compiler = self._compiler(template, root=nothing_to_read, font_paths=self._fonts, sys_inputs=inputs)
            return cast(bytes, compiler.compile())

    def missing(self, text: str) -> set[str]:
        characters = "".join(each for each in set(text) if not each.isascii() and not each.isspace())
        template = (_TEMPLATES / "missing.typ").read_bytes()
        compiler = self._compiler(template, font_paths=self._fonts, sys_inputs={"characters": characters})
        return set(json.loads(compiler.query("<missing>", field="value", one=True)))

    def require_fonts(self, prose: str, locale: Locale) -> None:
        """Raises ExportError if no font has the language's own script, or much of the prose."""
        letters, own_name = list(filter(str.isalpha, prose)), locale.language_name or ""
        missing = self.missing(prose + own_name)
        lost = [letter for letter in letters if letter in missing]
        if lost and (missing.intersection(own_name) or len(lost) > MAX_LOST_SHARE * len(letters)):
            script, sample = unicodedata.name(lost[0], "these").split()[0], "".join(sorted(set(lost))[:5])
            raise ExportError(f"No installed font has {script} characters, such as {sample}. {_CURE}.")


def check_fonts(settings: ExportSettings) -> str | None:
    """Which widely used scripts a PDF cannot show here, and the cure. None if it can show them all."""
    missing = Typesetter(settings).missing("".join(_SAMPLES.values()))
    scripts = [script for script, sample in _SAMPLES.items() if missing.intersection(sample)]
    return f"No font for PDFs in {', '.join(scripts)}. {_CURE}." if scripts else None


def _replacements(missing: set[str]) -> str:
    """A note for the reader on what was spelled out; empty if nothing."""
    spelled = sorted(filter(_is_spelled, missing))
    names = [f"{_code_point(each)} {unicodedata.name(each, '')}".strip() for each in spelled[:MAX_NAMED]]
    more = f" and {len(spelled) - MAX_NAMED:,} more" if len(spelled) > MAX_NAMED else ""
    return f"{_REPLACED}: {', '.join(names)}{more}. The HTML export has them all." if names else ""


def _spelled(run: Iterable[str]) -> str:
    points = list(map(_code_point, filter(_is_spelled, run)))
    return f"({' '.join(points[:MAX_SPELLED])}{' …' if len(points) > MAX_SPELLED else ''})" if points else ""


def _is_spelled(character: str) -> bool:
    """Joiners, variation selectors and a site's private icons say nothing by themselves."""
    return unicodedata.category(character) not in ("Cc", "Cf", "Co", "Mn", "Me")


def _code_point(character: str) -> str:
    return f"U+{ord(character):04X}"
