"""Arabic, Hebrew and the other scripts that are drawn from the left and read from the right."""

import re
import unicodedata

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
