"""What layout must know of words: which are figures, where a line's end broke one, and which way they run."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from app.documents.readers.layout.page import PrintedLine

_MARKS = r"[ *†‡⁽⁾⁰¹²³⁴-⁹ᵃ-ᶻ,]*"
_FIGURE = re.compile(
    r"[-–—−+±~<>( ]*(?:[A-Z]{0,2}\$|[€£¥₹₩])?[-–—−+( ]*(?:\.?\d[\d.,'’ ]*|[-–—−]|n/?[am]|N/?[AM])"
    rf"[ )]*(?:[%x×¢€]|bps?|pts?|pp|[kKmMB]|bn|[mb]illion)?[ )]*(?:\(\w\))?{_MARKS}"
)
_YEAR = re.compile(rf"(?:FY ?)?(?:19|20)\d\d(?: ?\(\w\))?{_MARKS}")
UNIT = re.compile(r"(?<!\d )\b(?:thousands?|millions?|billions?|lakhs?|crores?)\b|(?<![\d,.])000s?\b", re.IGNORECASE)
_LOOSE_SIGN = re.compile(r"(?<=[$€£¥(]) (?=[\d(.—–-])|(?<=[\d)]) (?=[)%])")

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

_LETTERS = "\u05be-\u05ff\u0608-\u064a\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")

_OTHER_LETTER = rf"[^\W\d_{_LETTERS}]"
_NUMBER = r"[$€£]?\d+(?:[.,:/٫٬]\d+)*%?"
_WORDS = rf"{_OTHER_LETTER}(?:[^{_LETTERS}()]*[^\W_{_LETTERS}])?"
_FORWARD_RUN = re.compile(rf"{_WORDS}|{_NUMBER}(?:-{_NUMBER})*")
_FORWARD_RUN_IN_ARABIC = re.compile(rf"{_WORDS}|{_NUMBER}")  # where a range runs from the right
_ARABIC = re.compile("[\\u0620-\\u064a\\ufe70-\\ufefc]")
_BACKWARD_RUN = re.compile(rf"[{_LETTERS}](?:(?:(?!{_OTHER_LETTER}).)*[{_LETTERS}])?[\u0591-\u05bd\u064b-\u065f]*")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    return len(text) < 30 and bool(_FIGURE.fullmatch(text))


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def has_amount(line: PrintedLine) -> bool:
    """A year over a column is a figure, but no amount. Nor is the first of several cells, which names the row."""
    return any(is_figure(cell.text) and not is_year(cell.text) for cell in line.cells[len(line.cells) > 1 :])


def tidied(cell: str) -> str:
    return _LOOSE_SIGN.sub("", cell) if " " in cell and is_figure(cell) else cell


def has_words(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return letters >= 2 and letters >= 0.45 * len(text)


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


def reads_right_to_left(text: str) -> bool:
    backward = len(RIGHT_TO_LEFT.findall(text))
    return backward > 0 and 2 * backward > sum(map(str.isalpha, text))


def in_reading_order(drawn: str, right_to_left_page: bool) -> str:
    if not RIGHT_TO_LEFT.search(drawn):
        return drawn
    if right_to_left_page or reads_right_to_left(drawn):
        text = _turned(drawn)
    else:
        text = _BACKWARD_RUN.sub(lambda run: _turned(run[0]), drawn)
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)


def _turned(drawn: str) -> str:
    """Figures and Latin words run forward within it."""
    forward = _FORWARD_RUN_IN_ARABIC if _ARABIC.search(drawn) else _FORWARD_RUN
    text = forward.sub(lambda run: run[0][::-1], drawn)[::-1]
    # Some files name a bracket by its shape and some by its meaning.
    for opening, closing in ("()", "[]", "«»"):
        if 0 <= text.find(closing) < text.find(opening):
            text = text.translate(str.maketrans(opening + closing, closing + opening))
    return text.replace("( ", "(").replace(" )", ")")


def as_drawn(word: str) -> str:
    """From left to right."""
    return _FORWARD_RUN.sub(lambda run: run[0][::-1], word)[::-1] if RIGHT_TO_LEFT.search(word) else word
