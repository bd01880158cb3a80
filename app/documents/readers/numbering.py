"""The numbers of clauses, headings and list items."""

_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


def numeral(number: int, style: str) -> str:
    """`style` is how the first would be written: 1, 01, a, A, i or I."""
    if style.lower() not in ("a", "i") or not 0 < number < 4000:
        return str(number).zfill(2 if style == "01" else 1)
    laps, place = divmod(number - 1, 26)
    letters = chr(ord("a") + place) * (laps + 1) if style.lower() == "a" else _roman(number)
    return letters.upper() if style.isupper() else letters


def _roman(number: int) -> str:
    letters = ""
    for letter, value in _ROMAN.items():
        times, number = divmod(number, value)
        letters += letter * times
    return letters
