"""What texts are matched by: folded, stemmed content words, and character pairs where words have no spaces."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from operator import add

import Stemmer  # type: ignore[import-not-found]

from app.text.function_words import CHINESE_FUNCTION_WORDS, FUNCTION_WORDS
from app.text.language import detect_language
from app.text.scripts import CJK, MARKS, SOUTHEAST_ASIAN

_UNSPACED = CJK + SOUTHEAST_ASIAN
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_CHINESE_FUNCTION_WORD = re.compile("|".join(CHINESE_FUNCTION_WORDS.split()))
_WORD = re.compile(rf"[\w{MARKS}]+(?:(?<=\d)[.,]\d+)*")
_CAMEL_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_JOINED_YEAR = re.compile(r"(?<=\D)(?:19|20)\d\d$")  # FY2024
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_WORD = 64  # anything longer is a hash or encoded data
_SNOWBALL_LANGUAGES = frozenset("ar ca da de el en es fi fr hi hu id it nl no pt ro ru sv ta tr".split())  # noqa: SIM905


def terms(text: str, language: str | None = None) -> list[str]:
    """The text's terms, with repeats. An identifier such as `lock_timeout` gives itself and its parts.

    Two texts match only if they are read in the same language. Without one, it is detected.
    """
    terms_of_word = _reader((language or detect_language(text)).split("-")[0])
    if text.isascii() or not _UNSPACED_RUN.search(text):
        return list(chain.from_iterable(map(terms_of_word, _WORD.findall(text))))
    parts = _UNSPACED_RUN.split(text)
    words = _WORD.findall(" ".join(parts[::2]))
    runs = _CHINESE_FUNCTION_WORD.sub(" ", " ".join(parts[1::2])).split()
    return list(chain(*map(terms_of_word, words), *map(_pairs, runs)))


def spelled_out(text: str, language: str) -> str:
    """The terms with a space on each side, so that `str.count` finds a term or a run of them."""
    if not text.isascii() and _UNSPACED_RUN.search(text):
        return "".join(map(spaced, terms(text, language)))
    return "".join(map(_speller(language.split("-")[0]), text.split()))


def spaced(*run: str) -> str:
    return f" {'  '.join(run)} "


def fold(text: str) -> str:
    """Without case, accents or full-width forms."""
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:])) or [run]


@lru_cache(maxsize=4)
def _speller(language: str) -> Callable[[str], str]:
    read = _reader(language)

    @lru_cache(maxsize=60_000)
    def spell(between_spaces: str) -> str:
        is_one_word = between_spaces.isalpha()
        found = (
            read(between_spaces) if is_one_word else [*chain.from_iterable(map(read, _WORD.findall(between_spaces)))]
        )
        return spaced(*found) if found else ""

    return spell


@lru_cache(maxsize=4)
def _reader(language: str) -> Callable[[str], tuple[str, ...]]:
    """What one word gives in a language. Words repeat so much that nearly every answer is remembered."""
    # The words in Latin letters inside a Chinese text are mostly English.
    language = {"zh": "en", "ja": "en", "ko": "en", "th": "en"}.get(language, language)
    function_words = FUNCTION_WORDS.get(language, frozenset())
    stem = _stemmer("no" if language == "nb" else language)

    @lru_cache(maxsize=30_000)
    def read(word: str) -> tuple[str, ...]:
        if len(word) > _LONGEST_WORD:
            return ()
        if word.isascii() and word.isalpha() and word[1:].islower():  # most words, and nothing below applies to them
            return () if word.lower() in function_words else (fold(stem(word.lower())),)
        word = unicodedata.normalize("NFKC", word)
        if word[0].isdigit():
            return (fold(re.sub(r",(?=\d{3}\b)", "", word)),)
        parts = _CAMEL_JOINT.sub("_", word).replace("_", " ").split()
        # "US", "WHO" and "IT" are names, though "us", "who" and "it" are not.
        kept = [part for part in parts if part.lower() not in function_words or (part.isupper() and len(part) > 1)]
        stems = tuple(fold(stem(part.lower())) for part in kept)
        return (fold(word), *stems) if len(parts) > 1 else (*stems, *_JOINED_YEAR.findall(word))

    return read


def _stemmer(language: str) -> Callable[[str], str]:
    if language not in _SNOWBALL_LANGUAGES:
        return lambda word: word
    # A stemmer keeps state, but holds the interpreter's lock for a whole word, so threads can share it.
    stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    return stem
