"""Numbers in words, in English, Spanish, Portuguese and Chinese."""

import re
from collections.abc import Iterable, Iterator

from app.text.scales import scale_of
from app.text.terms import fold


def _counted(words: str, start: int, step: int) -> dict[str, float]:
    """Each word is worth a step more than the last. A slash parts its other spellings."""
    return {form: start + step * place for place, word in enumerate(words.split()) for form in word.split("/")}


def _both_genders(words: dict[str, float]) -> dict[str, float]:
    return words | {re.sub("o(s?)$", r"a\1", word): value for word, value in words.items()}


# All without accents, as `fold` leaves them.
CARDINALS = {
    **_counted("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen", 0, 1),
    **_counted("fifteen sixteen seventeen eighteen nineteen", 15, 1),
    **_counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
    **_counted("cero un/uno/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce", 0, 1),
    **_counted("quince dieciseis diecisiete dieciocho diecinueve veinte veintiun/veintiuno/veintiuna", 15, 1),
    **_counted("veintidos veintitres veinticuatro veinticinco veintiseis veintisiete veintiocho veintinueve", 22, 1),
    **_counted("treinta cuarenta cincuenta sesenta setenta ochenta noventa cien/ciento", 30, 10),
    **_both_genders(_counted("doscientos trescientos cuatrocientos quinientos seiscientos setecientos", 200, 100)),
    **_both_genders(_counted("ochocientos novecientos", 800, 100)),
    **_counted("um/uma dois/duas tres quatro cinco seis sete oito nove dez onze doze treze catorze/quatorze", 1, 1),
    **_counted("quinze dezesseis/dezasseis dezessete/dezassete dezoito dezenove/dezanove", 15, 1),
    **_counted("vinte trinta quarenta cinquenta sessenta setenta oitenta noventa cem/cento", 20, 10),
    **_both_genders(_counted("duzentos trezentos quatrocentos quinhentos seiscentos setecentos", 200, 100)),
    **_both_genders(_counted("oitocentos novecentos", 800, 100)),
}
ORDINALS = {
    **_counted("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth", 1, 1),
    **_counted("fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth", 14, 1),
    **_counted("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth", 20, 10),
    **_both_genders(_counted("primer/primero/primeiro segundo tercer/tercero/terceiro cuarto/quarto quinto", 1, 1)),
    **_both_genders(_counted("sexto septimo/setimo octavo/oitavo noveno/nono decimo", 6, 1)),
}
_SPELLED_SCALES = "dozen hundred thousand mil million millon millones milhao milhoes billion bilhao bilhoes trillion"
NUMBER_WORDS = frozenset({*CARDINALS, *ORDINALS, *_SPELLED_SCALES.split(), "billon", "billones", "lakh", "crore"})
# Words that state a figure without being a number. The fourth quarter and the first half of a year state none.
_FRACTIONS = {
    r"(?<!first )(?<!second )\bhalf\b|\bhalved\b|\bmetade\b|\bmitad\b|一半|减半|半数": 1 / 2,
    r"\b(?:a|one)[ -]third\b(?![ -](?:party|quarter|time))|三分之一": 1 / 3,
    r"\btwo[ -]thirds\b|三分之二": 2 / 3,
    r"\b(?:a|one)[ -]quarter of\b|\bby a quarter\b|\bone-quarter\b|\ba quarter$|四分之一": 1 / 4,
    r"\bthree[ -]quarters(?: of\b|$)|四分之三": 3 / 4,
    r"\b(?:a|one)[ -]fifth\b|五分之一": 1 / 5,
    r"\b(?:twice|doubled?|dobro|dobrou|doble|duplico)\b|翻倍|翻番": 2,
    r"\b(?:tripled?|triplo|triplicou?)\b": 3,
}
FRACTION_VALUES = tuple(_FRACTIONS.values())
_FRACTION = re.compile("|".join(f"({words})" for words in _FRACTIONS))
# Numbers in Spanish, but everyday words in English or Portuguese.
SPANISH_ONLY = frozenset({"once", "doce", "dos", "quince"})

_CHINESE_DIGITS = _counted("零/〇 一 二/两/兩 三 四 五 六 七 八 九", 0, 1)
_CHINESE_STEPS = {"十": 10, "百": 100, "千": 1000}
CHINESE_NUMERALS = "".join([*_CHINESE_DIGITS, *_CHINESE_STEPS, "万萬亿億"])


def fraction_in(text: str) -> float | None:
    """What "a third" or "doubled" comes to."""
    return next(fractions_in(text), None)


def fractions_in(text: str) -> Iterator[float]:
    return (FRACTION_VALUES[(found.lastindex or 1) - 1] for found in _FRACTION.finditer(fold(text)))


def spelled_values(words: Iterable[str]) -> list[float]:
    """The numbers in a run of number words: "two hundred and five" is one, "two and five" are two."""
    values: list[float] = []
    parts: list[float] = []
    for word in map(fold, words):
        if (scale := scale_of(word)) > 1:
            _scale_up(parts, scale)
        elif (value := CARDINALS.get(word, ORDINALS.get(word))) is not None:
            if parts and not _has_room(parts[-1], value):
                values.append(sum(parts))
                parts = []
            parts.append(value)
    return [*values, sum(parts)] if parts else values


def chinese_value(numeral: str) -> float:
    """Of 三百二十万, 二〇二四, 三点五亿, 1亿2000万 or 3조 5천억."""
    parts: list[float] = []
    tokens = re.findall(rf"[\d.]+|[{''.join(_CHINESE_DIGITS)}点點]+|.", re.sub("[, ]", "", numeral))
    for token in tokens:
        if (scale := _CHINESE_STEPS.get(token) or scale_of(token)) > 1:
            _scale_up(parts, scale)
        else:
            digits = "".join(str(_CHINESE_DIGITS.get(each, each)) for each in token)
            parts.append(float(re.sub("[点點]", ".", digits)))
    # Speech drops the last unit: 三万五 is 35,000.
    if len(tokens) > 2 and len(tokens[-1]) == 1 and parts[-1] < 10:
        parts[-1] *= max(scale_of(tokens[-2]) / 10, 1)
    return sum(parts)


def _scale_up(parts: list[float], scale: float) -> None:
    """A scale multiplies all the smaller parts before it."""
    smaller = 0.0
    while parts and parts[-1] < scale:
        smaller += parts.pop()
    parts.append((smaller or 1) * scale)


def _has_room(before: float, value: float) -> bool:
    return before >= 20 and value > 0 and before % (10 if value < 10 else 100 if value < 100 else 1000) == 0
