"""Which language a text is in: by its script, then by its function words and spelling.

A statistical detector needs tens of megabytes, and takes a short question's names for its language. Here names count
for nothing: "Quais são os melhores cafés de Madrid?" is Portuguese for its first three words.
"""

import re
import unicodedata
from functools import lru_cache

from app.text.function_words import FUNCTION_WORDS
from app.text.scripts import HAN, HANGUL, KANA, MARKS

_SAMPLE_CHARS = 1_500
_CODE_OR_LINK = re.compile(r"`[^`\n]*`|https?://\S+")
_ALPHABETIC_WORD = re.compile(r"[¿¡]|[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿЀ-ӿ]+")
_NAME_PARTICLE = re.compile(r"\b[A-Z][a-zà-ÿ]+ (?:d[aeo]s?|del|van|von) (?=[A-Z])")
_OPENING_NAME = re.compile(r"(?:L[aeo]s?|El|De) [A-Z]")
# One match is about one word.
_SCRIPTS = {
    "zh": re.compile(f"[{HAN}]{{1,2}}"),
    "ja": re.compile(f"[{KANA}]{{1,3}}"),
    "ko": re.compile(f"[{HANGUL}]+"),
    "th": re.compile("[\u0e01-\u0e4e]{1,5}"),
    "ar": re.compile(f"[\u0621-\u06d3][\u0621-\u06d3{MARKS}]*"),
    "he": re.compile(f"[\u05d0-\u05ea][\u05d0-\u05ea{MARKS}]*"),
    "el": re.compile("[\u0386-\u03ce]{2,}"),
    "hi": re.compile("[\u0900-\u0963]+"),
    "bn": re.compile("[\u0980-\u09e3]+"),
    "ta": re.compile("[\u0b82-\u0bd7]+"),
}
_PERSIAN_LETTER = re.compile("[پچژگکی]")
_SPELLING = {
    "en": r"^(?:wh|best$|top$|latest$|explain$|write$)|(?:ing|tions?|ght|ness|ship|[^aeiou]ly|ity|[^aeiou]ed)$",
    "es": r"[ñ¿¡áéíóú]|(?:ción|ciones|dad|dades|miento|ajes?)$|^(?:mejor|precio|nuev|cual)",
    "pt": r"[ãõçáéíóúâêô]|[ln]h[aoe]|(?:dade|dades|agem|ais|eir[oa]s?)$",
    "fr": r"[éèêàçùœîû]|(?:eux|aux|eurs?|ique|iques)$",
    "de": r"[äöüß]|(?:ung|ungen|keit|heit|lich|ische[nr]?)$",
    "it": r"[àèìòù]$|(?:zione|zioni)$|gli[aoe]",
    "nl": r"ij[kdn]|heid$",
    "sv": r"[åäö]",
    "da": r"[æøå]",
    "nb": r"[æøå]",
    "fi": r"[äö]",
    "pl": r"[ąćęłńśźż]",
    "cs": r"[ěřůčšžý]",
    "ro": r"[ășțî]",
    "hu": r"[őű]",
    "tr": r"[ğışçöü]",
    "vi": r"[ơưđạ-ỹ]",
    "ru": r"[а-яё]",
    "uk": r"[а-щьюя]|[іїєґ]",
}
_SPELLED_AS = {language: re.compile(pattern) for language, pattern in _SPELLING.items()}
# Spanish has these too, but in Portuguese they are "the" and "and".
_RARE = {("es", "o"), ("es", "e")}
_CLEAR_LEAD = 3
_ANY_FUNCTION_WORD = frozenset[str]().union(*FUNCTION_WORDS.values())


def detect_language(text: str) -> str:
    """A BCP 47 tag; `en` when nothing speaks for another language."""
    sample = _sample(text)
    scores = _scores(sample)
    best = max(scores, key=scores.__getitem__)
    if best == "zh" and _is_traditional(sample):
        return "zh-Hant"
    return best if scores[best] >= 1 else "en"


def is_written_in(text: str, tag: str) -> bool:
    """False only when the text is clearly in another language. Names, figures and short phrases fit any."""
    scores = _scores(_sample(text))
    language = tag.split("-")[0].lower()
    if language not in scores:
        # A language unknown here looks like its neighbours, but it will not look like English or Chinese.
        rival = max(scores["en"], scores["zh"] if language != "yue" else 0)
        return rival < 2 * _CLEAR_LEAD or rival < max(scores.values())
    return max(scores.values()) < max(2 * scores[language], scores[language] + _CLEAR_LEAD)


def _sample(text: str) -> str:
    """A long text's start, middle and end: its start alone may be a menu."""
    if len(text) > _SAMPLE_CHARS:
        third = _SAMPLE_CHARS // 3
        text = " ".join(text[start : start + third] for start in (0, len(text) // 3, 2 * len(text) // 3))
    return unicodedata.normalize("NFC", _CODE_OR_LINK.sub(" ", text))


def _scores(sample: str) -> dict[str, float]:
    """For each language, about how many of the words speak for it."""
    scores = dict.fromkeys([*FUNCTION_WORDS, *_SCRIPTS, "fa"], 0.0)
    words = _ALPHABETIC_WORD.findall(_NAME_PARTICLE.sub(lambda found: found[0].title(), sample))
    if words and not _OPENING_NAME.match(sample):
        words[0] = words[0].lower()
    for word in words:
        for language, weight in _votes(word):
            scores[language] += weight
    if not sample.isascii():
        scores.update(_script_scores(sample))
    return scores


@lru_cache(maxsize=8_192)
def _votes(word: str) -> tuple[tuple[str, float], ...]:
    """A function word is a whole vote, or half of one inside a name. A telling spelling is half of one."""
    is_name = not word.islower() and word.isalpha()
    if word.lower() in _ANY_FUNCTION_WORD:
        languages = (language for language, words in FUNCTION_WORDS.items() if word.lower() in words)
        return tuple((language, 0.5 if is_name or (language, word) in _RARE else 1) for language in languages)
    return () if is_name else tuple((language, 0.5) for language, form in _SPELLED_AS.items() if form.search(word))


def _script_scores(sample: str) -> dict[str, float]:
    scores = {language: float(len(word.findall(sample))) for language, word in _SCRIPTS.items()}
    if scores["ja"] > scores["zh"] / 5:
        scores["ja"], scores["zh"] = scores["ja"] + scores["zh"], scores["zh"] / 2
    if len(_PERSIAN_LETTER.findall(sample)) > scores["ar"] / 5:
        scores["fa"] = scores["ar"] + 1 if scores["ar"] else 0
    return scores


def _is_traditional(sample: str) -> bool:
    """The legacy encoding of each script lacks the characters that only the other one has."""
    han = "".join(_SCRIPTS["zh"].findall(sample))
    return len(han.encode("big5", "ignore")) > len(han.encode("gb2312", "ignore"))
