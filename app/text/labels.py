"""Tells a number that names something from one that measures it: PEP 803, version 14, F-35, 10-K, step 6, 第3步.

A label that is taken for a quantity still passes where the evidence has it, while a quantity that is taken for a label
goes unchecked by code. So each rule asks for a plain sign.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from app.text.quantities import CURRENCY, Quantity
from app.text.stated import Stated

_VERSION = r"vers(?:ion|ao|ione)|release|edition|版本"
_PLACE = (
    r"step|stage|phase|tier|section|chapter|clause|article|paragraph|appendix|annex|item|option|page|passage|id"
    r"|pas+o|etapa|fase|secc?(?:ion|ao)|capitulo|arti(?:culo|go)|pagina|etape|chapitre|schritt|kapitel|abschnitt|seite"
)
_NUMBERED = re.compile(rf"(?:(?<![a-z])(?:{_VERSION}|{_PLACE})(?P<plural>e?s)? ?|\b(?:no|nr|pp?|fig)\. ?|[§#№第제] ?)$")
_RANK = re.compile(r"\brank(?:s|ed)? $")
_LOWEST_RANK = 10  # of an author's own list
_JOINED_TO_NAME = re.compile(
    r"(?<![a-z])(?!(?:fy|top|sub|mid|and|to|minus|over|under|(?<=\d)x)-?$)[a-z]+[-_]?$|_\{?$|\d[a-z]+\.$"
)
_NAME_FOLLOWS = re.compile(r"-[A-Z](?![a-z])|[DGQUX]\b|\([a-z]\)|[A-Za-z]+\d")
_CAPITALS_FOLLOW = re.compile(rf" (?!(?i:{CURRENCY})|[A-Z]P[GHIMS]\b|PSI|FTE)([A-Z]{{3,}})\b")
_NAME_BEFORE = re.compile(r"(?<![A-Za-zÀ-ÿ\d'’])([a-z]?[A-Z][A-Za-z+#]*)[ -]$")
_NAME_UP_TO_NUMBER = re.compile(r"[A-Za-z]\w*[ -]?$")
_OPENS = re.compile(r"(?:^|[.!?:;|\n])\W*$")
_PLURAL_FOLLOWS = re.compile(r"(?: [a-z-]+)?? (?!(?:was|has|does|its|this)\b)(?:[a-z]+[^su\W]s|people|staff)\b")
_CONTINUES = re.compile(r"[a-z]?(?:, | ?[-–/] ?|,? (?:and|or|to|through|y|e|a|und) |[、和或与至到])")
_VERSIONS = re.compile(
    rf"(?:(?i:{_VERSION})s?:? |[a-z,] (?!(?i:{_PLACE}|table|figure))[A-Z][a-z]\w* (?=\d+\.\d))"
    r"(\d+(?:\.\d+)?(?:(?:,| to| and| or) \d+(?:\.\d+)?){0,5})(?![\d%]| ?[%\d$])"
)
_NUMBERED_NAME = re.compile(r"[a-z,] ([A-Z][A-Za-z+#]*) \d+(?:\.\d+)*(?=[,.]?(?: (?![mb]illion)[a-z]|$)|['’]s)")
_VERB_FOLLOWS = re.compile(r" (?:is|was|has|had|will|does|did|can|[a-z]{3,}ed|[a-z]{3,}s (?:the|an?|no|it))\b")
_OF_A_THING = re.compile(r"(?:\b(?:the|its|their|his|her|an?)|['’]s) $")


def labels_among(figures: Sequence[Quantity], stated: Stated) -> Iterator[Quantity]:
    """`figures` are those of one claim, in order."""
    last: Quantity | None = None
    years = {each.readings[0].value for each in figures if each.is_year}
    for figure in figures:
        is_label = _may_be_label(figure) and (_is_label(figure, stated) or _continues(last, figure))
        last = figure if is_label else None
        if is_label or (figure.is_year and _is_undisputed_year(figure, years, stated)):
            yield figure


def is_miscopied(label: Quantity, stated: Stated) -> bool:
    """H5N2, where the evidence speaks only of H5N1. Versions and steps come in series, and are left alone."""
    text = label.source.text
    name = _NAME_UP_TO_NUMBER.search(text, max(label.start - 30, 0), label.start)
    opening, ending = name[0] if name else "", re.split(r"[^\w(]", text[label.end : label.end + 12])[0]
    is_short = not ending and opening[-1:] == " " and len(label.digits) < 3
    is_in_series = is_short or re.fullmatch("[a-z]{2,}[ _-]?", opening)
    if not label.digits.isdecimal() or not (opening or ending) or (is_in_series and not ending[:1].isupper()):
        return False
    start = "" if ending and opening.endswith(" ") else re.escape(opening)
    pattern = re.compile(rf"(?<!\w){start}(\d+){re.escape(ending)}(?!\w)")
    numbers = {number for each in stated.inventories for number in pattern.findall(each.figures.text)}
    others = numbers - set(pattern.findall(text))
    return label.digits not in numbers and any(other[:-1] == label.digits[:-1] for other in others)


def _may_be_label(figure: Quantity) -> bool:
    if figure.before.endswith(("第", "제")):
        return True
    is_plain = figure.is_bare and not figure.may_be_percent and re.fullmatch(r"[\d.]+", figure.digits) is not None
    is_joined = bool(figure.digits) and not figure.is_money and re.search("[a-z_]$", figure.before) is not None
    return (is_plain and not figure.is_year) or (is_joined and not figure.is_percent and not figure.is_year)


def _is_label(figure: Quantity, stated: Stated) -> bool:
    after = figure.source.text[figure.end : figure.end + 30]
    if not figure.readings or _JOINED_TO_NAME.search(figure.before) or _NAME_FOLLOWS.match(after):
        return True
    if word := _NUMBERED.search(figure.before):
        is_a_verb = word[0].startswith(("release", "stage")) and _counts_things(figure)
        return not is_a_verb and (not word["plural"] or bool(_CONTINUES.match(figure.after)))
    if _RANK.search(figure.before):
        return figure.readings[0].value <= _LOWEST_RANK
    return _follows_a_name(figure, stated) or _leads_a_name(figure, after, stated) or _is_a_version(figure, stated)


def _continues(label: Quantity | None, figure: Quantity) -> bool:
    """As the 793 of "PEPs 803 and 793" does. "In step 3, 40 workers start" has a count."""
    if label is None or not (link := _CONTINUES.fullmatch(figure.source.folded, label.end, figure.start)):
        return False
    is_alike = abs(len(label.digits) - len(figure.digits)) <= 1 and ("." in label.digits) == ("." in figure.digits)
    is_listed = link[0] != ", " or _CONTINUES.match(figure.after) is not None
    return is_alike and is_listed and not _counts_things(figure)


def _follows_a_name(figure: Quantity, stated: Stated) -> bool:
    """As in "with Python 3.13". In "gave Boeing 250 orders", only the evidence can show that it takes a number."""
    text = figure.source.text
    if not (name := _NAME_BEFORE.search(text, max(figure.start - 30, 0), figure.start)):
        return False
    word = name[1].removesuffix("s") if name[1][:-1].isupper() else name[1]
    if any(word in _numbered_names(each.figures.text) for each in stated.inventories):
        return True
    if _counts_things(figure) and not word.isupper():
        return False
    # Any word has a capital at the start of a sentence, and so has any German noun.
    is_unclear = _OPENS.search(text, max(name.start() - 8, 0), name.start()) or figure.source.language == "de"
    is_versioned = "." in figure.digits and _VERB_FOLLOWS.match(figure.after) is not None
    return not word.istitle() or not is_unclear or is_versioned


def _counts_things(figure: Quantity) -> bool:
    """A plural follows it. "3.13 wheels" counts nothing, though "2.4 children" does."""
    return len(figure.digits.partition(".")[2]) < 2 and _PLURAL_FOLLOWS.match(figure.after) is not None


def _leads_a_name(figure: Quantity, after: str, stated: Stated) -> bool:
    """As in "737 MAX", unless the evidence counts in that word, as it might in TEU."""
    if len(figure.digits) < 3 or not figure.digits.isdecimal() or not (name := _CAPITALS_FOLLOW.match(after)):
        return False
    is_counted = any(re.search(rf"\d ?{name[1]}\b", each.figures.text) for each in stated.inventories)
    return not is_counted and not _PLURAL_FOLLOWS.match(figure.after, name.end())


def _is_a_version(figure: Quantity, stated: Stated) -> bool:
    """A bare 3.14, where the claim or its evidence speaks of version 3.13 or of version 3."""
    major, _, minor = figure.digits.partition(".")
    if not minor or _counts_things(figure):
        return False
    texts = [figure.source.text, *(each.figures.text for each in stated.inventories)]
    shapes = {(major, len(minor)), *([(major, 0)] if len(minor) > 1 and not figure.is_cell else [])}
    return any(not shapes.isdisjoint(_versions(text)) for text in texts)


def _is_undisputed_year(year: Quantity, claimed: set[float], stated: Stated) -> bool:
    """In "the 2017 film" a year tells which one is meant. It is still wrong where the evidence has another nearby."""
    is_in_brackets = year.before.endswith("(") and year.after.startswith(")")
    if not is_in_brackets and not (_OF_A_THING.search(year.before) and re.match(" [a-z]", year.after)):
        return False
    return all(abs(other - year.readings[0].value) >= 10 for other in stated.years - claimed)


@lru_cache(maxsize=512)
def _numbered_names(text: str) -> set[str]:
    """Capitalised words that take a number in the middle of a sentence, unlike a table's labels."""
    return set(_NUMBERED_NAME.findall(text))


@lru_cache(maxsize=512)
def _versions(text: str) -> set[tuple[str, int]]:
    """Each as its major number, and how many digits follow the point."""
    numbers = (number for listed in _VERSIONS.findall(text) for number in re.findall(r"(\d+)(?:\.(\d+))?", listed))
    return {(major, len(minor)) for major, minor in numbers}
