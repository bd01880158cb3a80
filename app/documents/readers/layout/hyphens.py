"""Whether a hyphen at a line's end belongs to the word, as the rest of the document spells it."""

import re
import unicodedata
from collections.abc import Iterable

SOFT_HYPHEN = "\xad"
_BREAK = "\x02"  # stands for a hyphen in doubt, until the whole document is known

_BROKEN = re.compile(rf"(?<![^\W\d_])([^\W\d_]*+){_BREAK}(?=([^\W\d_]+))")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
_CONJUNCTIONS = ("and ", "or ", "to ", "und ", "oder ", "bzw", "en ", "och ", "og ")
# English compounds, for a word that the document uses only once.
_FIRSTS = """self well non ex long short high low full half cross third first second two three four five six seven eight
    nine ten twenty thirty forty fifty sixty seventy eighty ninety year so all ill large small real open world
    vice cost state family energy"""
_LASTS = """based term related known owned year years time level wide free specific like scale up off party making
    driven oriented friendly sized end month week day old line use art the of run made built funded led
    effective efficient intensive"""
_COMPOUND_FIRSTS, _COMPOUND_LASTS = frozenset(_FIRSTS.split()), frozenset(_LASTS.split())
_ENDING = re.compile(
    r"(?:[a-z]{0,2}(?:ing|ed|ers?|est|ions?|ity|ive|al|ly|ous|ents?|[ae]nce|[ai]ble|ures?|ary|ies|ic|ates?)"
    r"|[a-z]{0,3}(?:[ts]ions?|ments?|tures?)|ness|ship|less|teen|ful)"
)


def unwrapped(lines: Iterable[str]) -> str:
    """Lines as one. `Spelling.mend` must see the result before anyone else does."""
    parts: list[str] = []
    for line in filter(None, lines):
        if parts:
            parts[-1] = ending(parts[-1], line)
        parts.append(line)
    return "".join(parts)


def ending(above: str, below: str) -> str:
    """The upper line, ready for the lower to be added."""
    last, before = above[-1], above[-2:-1]
    if last == SOFT_HYPHEN:
        return above[:-1]
    if last in "-‐" and before.isalpha() and below.startswith(_CONJUNCTIONS):
        return above + " "
    if last in "-‐" and before.isalpha() and (below[0].islower() or (before.isupper() and below[:2].isalpha())):
        return above[:-1] + _BREAK
    if (last in "-‐–—/" and before.strip()) or (_is_unspaced(last) and _is_unspaced(below[0])):
        return above
    return above + " "


def _is_unspaced(character: str) -> bool:
    """Chinese and Japanese put no space between words. Korean does."""
    return unicodedata.east_asian_width(character) in "WF" and not "가" <= character <= "힣"


class Spelling:
    def __init__(self, texts: list[str]) -> None:
        broken = [text for text in texts if _BREAK in text]
        tokens = {token for text in texts for token in text.lower().split()} if broken else set()
        self._words = {token.strip(_PUNCTUATION) for token in tokens}
        halves = [each for text in broken for each in _BROKEN.findall(text)]
        known = [self._as_spelt(*each) for each in halves]
        # Browsers and word processors break a line only at a hyphen that is there already, and in English most
        # files come from those. Other languages seldom have a hyphen between two small letters.
        is_shown = "" in known or sum(bool(_ENDING.fullmatch(last)) for _, last in halves) > 2
        self._breaks_words = (is_shown or "the" not in self._words) and known.count("") >= known.count("-") // 2

    def mend(self, text: str) -> str:
        if _BREAK in text:
            text = _BROKEN.sub(lambda found: found[1] + self._hyphen(found[1], found[2]), text)
        return text.replace(_BREAK, "-").replace(SOFT_HYPHEN, "")

    def _as_spelt(self, first: str, last: str) -> str | None:
        if f"{first}-{last}".lower() in self._words:
            return "-"
        return "" if f"{first}{last}".lower() in self._words else None

    def _hyphen(self, first: str, last: str) -> str:
        if (known := self._as_spelt(first, last)) is not None:
            return known
        if (
            len(first) == 1
            or first.isupper()
            or (first[-1:] == last[0] and first.lower() in ("co", "re", "pre", "anti"))
        ):
            return "-"
        if _ENDING.fullmatch(last) and last not in _COMPOUND_LASTS:
            return ""
        if not self._breaks_words:
            return "-"
        first = first.lower()
        are_words = min(len(first), len(last)) > 3 and first in self._words and last in self._words
        return "-" if are_words or first in _COMPOUND_FIRSTS or last in _COMPOUND_LASTS else ""
