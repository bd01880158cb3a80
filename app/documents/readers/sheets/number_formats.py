"""What a cell's number format adds to its meaning: a percent sign, a currency, a unit, leading zeros, or a date."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache

EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)  # noqa: DTZ001 (a cell has no time zone)

# A quoted text, an escaped character, a currency, something else in brackets, padding, or any one character.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|.)', re.IGNORECASE)
_DIGITS = re.compile(r"[0#?.,]+|general", re.IGNORECASE)
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)\]", re.IGNORECASE)
_LONGEST_CODE = 255  # Excel's own limit
_LAST_DAY = 2_957_000
_BUILT_IN = {9: "0%", 10: "0.00%", 46: "[h]"} | dict.fromkeys(
    (*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)), "d"
)


@dataclass(frozen=True)
class NumberFormat:
    """It never rounds, and writes no separators of thousands, which differ from one country to the next."""

    before: str = ""
    after: str = ""
    scale: float = 1
    least_digits: int = 1

    def show(self, value: float) -> str:
        # Excel's own precision: 3, not 3.0; 0.3, not 0.30000000000000004.
        digits = f"{abs(value) * self.scale:.15g}".zfill(self.least_digits)
        return f"{'-' if value < 0 else ''}{self.before}{digits}{self.after}"


PLAIN = NumberFormat()


@dataclass(frozen=True)
class _Moment(NumberFormat):
    epoch: datetime = EPOCH_1900

    def show(self, value: float) -> str:
        if not 0 <= value < _LAST_DAY:
            return PLAIN.show(value)
        leap_day = self.epoch == EPOCH_1900 and 1 <= value < 60  # Excel counts a 29 February 1900
        moment = self.epoch + timedelta(days=leap_day, seconds=round(value * 86_400))
        return str(moment.time() if value < 1 else moment.date() if moment.time() == time.min else moment)


class _Duration(NumberFormat):
    def show(self, value: float) -> str:
        minutes, seconds = divmod(round(abs(value) * 86_400), 60)
        return f"{'-' if value < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def built_in_code(number: int) -> str:
    return _BUILT_IN.get(number, "")


@lru_cache(maxsize=1024)
def number_format(code: str, epoch: datetime = EPOCH_1900) -> NumberFormat:
    """From the code's first section. One that is more than a date, or a number between two labels, is PLAIN."""
    before, digits, after, scale = "", "", "", 1.0
    if _ELAPSED.search(code[:_LONGEST_CODE]):
        return _Duration()
    for quoted, escaped, currency, bare in _TOKEN.findall(code[:_LONGEST_CODE]):
        if bare == ";":
            break
        if _DIGITS.fullmatch(bare) and not after:
            digits += bare
        elif bare.isascii() and (bare.isalnum() or bare in ("#", "?", "@")):
            return _Moment(epoch=epoch) if bare.lower() in "ymdhs" and not digits else PLAIN
        elif digits:
            after += quoted + escaped + currency + bare
        else:
            before += quoted + escaped + currency + bare
        scale *= 100 if bare == "%" else 1
    if not digits:
        return PLAIN
    thousands = len(digits) - len(digits.rstrip(","))  # `0.0,,"M"` counts in millions
    least_digits = len(digits) if set(digits) == {"0"} else 1
    return NumberFormat(before.lstrip(), after.rstrip(), scale / 1000 ** min(thousands, 5), least_digits)
