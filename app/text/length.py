"""How long a text is, to a reader and to a model."""

import math
import re

from app.text.scripts import CJK, HAN, KANA, SOUTHEAST_ASIAN

# Korean has spaces between its words. Thai and its neighbours have none, and about five letters to a word.
_WORD = re.compile(rf"[{HAN}{KANA}]|[{SOUTHEAST_ASIAN}]{{1,5}}|[^\W_][^\s{HAN}{KANA}—，。、；：！？|]*")
_CJK = re.compile(f"[{CJK}]")
_DENSE = re.compile(r"[!-@\[-`{-~]")


def count_words(text: str) -> int:
    """A Chinese or Japanese character is a word. Punctuation and markup that stand alone are not."""
    return len(_WORD.findall(text))


def counts_characters(language: str) -> bool:
    return language.startswith(("zh", "ja"))


def tokens_per_word(language: str) -> float:
    """Of a report as its author writes it, with marks, working and tables."""
    return 1.4 if counts_characters(language) else 2.2 if language.startswith("en") else 2.8


def estimate_tokens(text: str) -> int:
    """A little more than today's tokenizers give, which spend more on digits, symbols and anything beyond ASCII."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return math.ceil(0.26 * len(text) + 0.45 * len(_DENSE.findall(text)) + 0.5 * extra_bytes)


def shorten(text: str, chars: int) -> str:
    """The longest start of the text that fits, cut between words unless that would lose over half of it."""
    if len(text) <= chars:
        return text
    for end in range(chars, chars // 2, -1):
        if text[end].isspace() or _CJK.match(text, end - 1):
            return text[:end].rstrip()
    return text[: max(chars, 0)].rstrip()
