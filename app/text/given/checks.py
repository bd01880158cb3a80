"""What code can check of a given sentence: its figures, with the working offered for them, and its quotations."""

import re
from collections.abc import Sequence

from app.domain.sources import Span
from app.text.length import count_words
from app.text.numbers import missing_numbers, read_claim
from app.text.ranking import relevance
from app.text.scripts import CJK
from app.text.sentences import short_sentences
from app.text.terms import fold
from app.text.working import Derivation, faults, take_working

LEAST_QUOTED_WORDS = 4  # fewer are as likely a term, or irony

_QUOTATION = re.compile(r'`[^`]+`|(?<!\w)"([^"]{1,600})"|“([^“”]{1,600})”|「([^「」]{1,600})」|«([^«»]{1,600})»')
_OMISSION = re.compile(r"\.{3}|…+|\[[^\]]*\]")
_LETTERS = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")


def working_in(words: str, offered: Sequence[str]) -> list[Derivation]:
    """Of each `figure = formula`, or `figure = mine`. One whose figure the sentence lacks is left out."""
    braces: dict[int, str] = {}
    for each in offered:
        figure, _, formula = (part.strip() for part in re.sub("[{}]", "", each).replace("≈", "=").partition("="))
        brace = "{mine}" if formula == "mine" else f"{{={formula}}}"
        if formula and (end := next((end for end in _ends_of(figure, words) if end not in braces), None)):
            braces[end] = brace
    for end in sorted(braces, reverse=True):
        words = words[:end] + braces[end] + words[end:]
    return take_working(words)[1] if braces else []


def figure_faults(
    words: str, working: Sequence[Derivation], grounds: Sequence[str], operands: Sequence[str]
) -> list[str]:
    """Its own figures must be in `grounds`. A formula may also use those in `operands`."""
    reasons = faults(words, working, grounds)
    if not (reasons and working):
        return reasons
    taken_as_right = [Derivation(each.figure, "") for each in working]
    return faults(words, taken_as_right, grounds) or faults(words, working, [*grounds, *operands])


def missing_amounts(words: str, texts: Sequence[str]) -> list[str]:
    """Its figures that the texts lack, but for years, which a source often leaves to its title."""
    years = {each.text for each in read_claim(words).figures.quantities if each.is_year and not each.measure}
    return [each for each in missing_numbers(words, texts) if each not in years]


def quotations(words: str) -> list[str]:
    quoted = ("".join(found) for found in _QUOTATION.findall(words))
    return [
        each for each in quoted if count_words(each) >= LEAST_QUOTED_WORDS * (2 if re.search(f"[{CJK}]", each) else 1)
    ]


def is_quoted_from(quotation: str, texts: Sequence[str]) -> bool:
    """Word for word, but for case, punctuation and what it shows to be left out."""
    spelled = [_spelled(text) for text in texts]
    return all(any(_spelled(piece).strip() in each for each in spelled) for piece in _OMISSION.split(quotation))


def sentence_with(words: str, text: str) -> tuple[Span, float]:
    """The sentence or row that holds the start of these words, scored 2; failing that, the most like them."""
    spans = list(short_sentences(text)) or [Span(0, len(text))]
    sentences = [text[slice(*span)] for span in spans]
    wanted = _spelled(words[slice(*next(short_sentences(words), (0, 0)))]).strip()
    holding = (span for span, each in zip(spans, sentences, strict=True) if wanted and wanted in _spelled(each))
    if span := next(holding, None):
        return span, 2
    return max(zip(spans, relevance(words, sentences), strict=True), key=lambda pair: pair[1])


def _ends_of(figure: str, words: str) -> list[int]:
    """As it is written, or else by its digits alone."""
    digits = re.search(r"\d(?:[\d.,]*\d)?", figure)
    for form in filter(None, (figure, digits and digits[0])):
        if found := list(re.finditer(rf"(?<![\d.,]){re.escape(form)}(?![.,]?\d)", words)):
            return [each.end() for each in found]
    return []


def _spelled(text: str) -> str:
    return " ".join(_LETTERS.findall(fold(text)))
