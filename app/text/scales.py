"""What may follow a number and change its worth: a scale word in over thirty languages, or a unit of measure."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from app.text.terms import fold

# Written with no space, and several in a row: 千万, 천억, พันล้าน.
UNSPACED_SCALES = {
    **dict.fromkeys("百백", 1e2),
    **dict.fromkeys(("千", "천", "พัน"), 1e3),
    **dict.fromkeys(("万", "萬", "만", "หมื่น"), 1e4),
    "แสน": 1e5,
    "ล้าน": 1e6,
    **dict.fromkeys("亿億억", 1e8),
    **dict.fromkeys("兆조", 1e12),
}
# 兆瓦 is a megawatt, and 조각, 조건 and 만큼 are words.
UNSPACED_SCALE = rf"(?:{'|'.join(UNSPACED_SCALES)})(?<!兆(?=[瓦赫字帕焦比位]))(?<![조만](?=[각건항큼]))"

# Without accents, as `fold` leaves them. "Billion" and "bilion" are read as in English and Polish, but any longer form
# of the word comes from a language that counts on the long scale.
_SCALE_WORDS = {
    12: "dozen",
    1e2: "hundreds?",
    1e3: "thousands?|mil|milhares|mille|milliers?|mila|milers?|mii|tausend|tsd|duizend|tusen|tusind"
    "|tuhat(?:ta)?|tys|tysi[ae]c[aey]?|tis|tisic[ae]?|tisuc[ae]|ezer|ribu|nghin|ngan|тыс|тис|т[ыи]сяч[аиі]?|хиляди"
    "|хиљад[ае]|χιλιαδ(?:α|ε[σς])|[أا]لف|[آا]لاف|هزار|אלף|हज़?ार|হাজার|ஆயிரம்",
    1e5: "lakhs?|lacs?|लाख|লাখ",
    1e6: "mill?[ijy]o+n(?:s|e|en|er|es|i|a|aa|y|u|o[vw])?|millon(?:es)?|milh(?:ao|oes)|mill?io|milioane|miljoen(?:en)?"
    "|milijuna?|mn|mln|mio|milj|juta|trieu|млн|м[иі]л[ль]?[иі]он(?:а|ов|и|ів)?|εκατομμυρι[αο]|مليون|ملايين|میلیون"
    "|מיליון|மில்லியன்",
    1e7: "crores?|करोड़?|কোটি",
    1e9: "billions?|bilh(?:ao|oes)|mill?i?[ijy]ar(?:d[a-z]{0,2})?|bn|bln|bi|mrd|mld|mia|mds?|ty|млрд"
    "|м[иі]л[ль]?(?:иј?а|я)рд[а-яі]{0,2}|δισεκατομμυρι[αο]|مليار(?:ات)?|میلیارد|מיליארד|अरब|பில்லியன்",
    1e11: "खरब",
    1e12: "trill?[iy][ou]n(?:s|i)?|trilh(?:ao|oes)|trilioane|bill?[ij]o+n(?:en|er|a|aa|y|u|o[vw])|billon(?:es)?"
    "|bili(?:ao|oes|ons?|juna?)|biljoen|biljon|billio|tn|trn|трлн|[тб]р?ил[ль]?ион(?:а|ов|и|ів)?|τρισεκατομμυρι[αο]"
    "|تري?ليون|هزارمیلیارد|تریلیون|טריליון|டிரில்லியன்",
}
_SCALE_WORD = re.compile("|".join(f"({forms})" for forms in _SCALE_WORDS.values()))
_PIECE = re.compile(rf"{UNSPACED_SCALE}|(?:(?!{UNSPACED_SCALE})[^ .-])+")
# Each of these may also be a unit: 5m is five million or five metres.
LETTER_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "mi": 1e6, "b": 1e9, "t": 1e12, "tri": 1e12}
# The units in which tables are drawn up.
TABLE_SCALES = (1e3, 1e4, 1e6, 1e8, 1e9)


@lru_cache(maxsize=4_096)
def scale_of(words: str) -> float:
    """Of "million", "mil millones" or 千万. It is 1 unless each word is a scale."""
    scales = [UNSPACED_SCALES.get(word) or _scale_of_word(word) for word in _PIECE.findall(words)]
    return 1 if 1 in scales else math.prod(scales)


def _scale_of_word(word: str) -> float:
    found = _SCALE_WORD.fullmatch(unicodedata.normalize("NFC", fold(word)))
    return list(_SCALE_WORDS)[(found.lastindex or 1) - 1] if found else 1


class Measure(NamedTuple):
    dimension: str
    size: float


def _prefixed(unit: str) -> dict[str, Measure]:
    return {f"{prefix}{unit}": Measure(unit, 1e3**power) for power, prefix in enumerate(["", *"kmgt"])}


def _named(dimension: str, sizes: dict[str, float]) -> dict[str, Measure]:
    return {name: Measure(dimension, size) for names, size in sizes.items() for name in names.split()}


# Only units that convert exactly, by the singular or symbol in lower case.
MEASURES = {
    **_named("byte", {"byte": 1, "kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12}),
    **_named("byte", {"pb petabyte": 1e15, "kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40}),
    **_named("second", {"ms millisecond": 1e-3, "sec second segundo 秒": 1, "min minute minuto 分钟 分鐘": 60}),
    **_named("second", {"h hr hour hora 小时 小時": 3_600, "day dia 天": 86_400, "week semana 周": 604_800}),
    **_named("month", {"month mese 个月 個月": 1, "year ano": 12}),
    **_named("metre", {"cm": 0.01, "metre meter metro 米": 1, "km kilometre kilometer 公里": 1e3}),
    **_named("gram", {"mg": 1e-3, "gram": 1, "kg kilogram 公斤": 1e3, "tonne 吨 噸": 1e6}),
    **_prefixed("w"),
    **_prefixed("wh"),
    **_prefixed("hz"),
}
