"""What a page says of itself, and changes though nothing has happened: when it was made, its counters, its adverts."""

import re

from app.text.dates import take_dates
from app.text.length import count_words

MOST_STAMP_WORDS = 8
CUE_REACH = 30

_CUE = re.compile(
    r"\b(?:updated?|modified|edited|reviewed|revised|generated|rendered|built|retrieved|accessed|printed|refreshed"
    r"|served|cached|checked|timestamp|as of|today is|current (?:date|time)|copyright"
    r"|a[ct]{1,2}ualiz\w+|modificad\w+|gerad\w+|generad\w+|aktualisiert|stand|mis à jour)\b|©|更新|修改|生成",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"T?(?<![\d.,])\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]\.?m\b\.?)? ?"
    r"(?:Z|UTC|GMT|[A-Z]{1,2}[SDE]T)?(?:[+-]\d\d:?\d\d)?"
    r"|\b(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]* ago\b|\b(?:just now|yesterday)\b"
    r"|\b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b"
)
_YEARS_OF_COPYRIGHT = re.compile(r"(?i)(?:©|\(c\)|copyright)[ ©]*\d{4}(?: ?[-–] ?\d{4})?")
_COUNTER = re.compile(r"(?i)\W*\d[\d,.]*[km]? (?:page )?(?:views|comments|likes|shares)\W*")
_ADVERT = re.compile(
    r"(?im)^[^\w\n]*(?:ad|advert(?:isement)?|sponsored(?: content| link)?|publicidade?|anúncio|anzeige|publicité|广告)"
    r" ?(?:[:：\]—–]|- |$).*"
)


def without_adverts(text: str) -> str:
    """Each line that says that it is one becomes spaces, so that offsets still hold."""
    return _ADVERT.sub(lambda line: " " * len(line[0]), text)


def without_stamps(sentence: str) -> str:
    """Nothing is left of one that is only a stamp. A date stays unless a word such as "updated" leads to it."""
    if _COUNTER.fullmatch(sentence):
        return ""
    if not (cue := _CUE.search(sentence)):
        return sentence
    tail = _YEARS_OF_COPYRIGHT.sub(_blanked, sentence)
    tail = _TIME.sub(_blanked, take_dates(tail)[1])[cue.start() :]
    stamp = re.search(r";;[;,\s]*(?:(?:at|às|a las|um|à) ;[;,\s]*)?", tail)
    if not stamp or stamp.start() > CUE_REACH:
        return sentence
    rest = f"{sentence[: cue.start() + stamp.start()]} {sentence[cue.start() + stamp.end() :]}"
    return rest if count_words(rest) > MOST_STAMP_WORDS or any(map(str.isdigit, rest)) else ""


def _blanked(found: re.Match[str]) -> str:
    """As `take_dates` does it, so that offsets still hold."""
    return ";" * len(found[0])
