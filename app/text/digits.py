"""What a number in digits is worth, given that a comma or a point may be either kind of separator."""

import re
from functools import lru_cache
from typing import NamedTuple

UNSPACED_DIGITS = r"\d+(?:[.,]\d+)*|(?<![\w.)\]%])\.\d+"
DIGITS = rf"\d{{1,3}}(?:[ '’]\d{{3}})+(?!\d)(?:[.,]\d+)?|{UNSPACED_DIGITS}"
_GROUPED = {
    ".": re.compile(r"(\d{0,30}|[1-9]\d{0,2}(?:,\d{3}){1,9}|[1-9]\d?(?:,\d\d){1,9},\d{3})(?:\.(\d{1,30}))?"),
    ",": re.compile(r"(\d{1,30}|[1-9]\d{0,2}(?:\.\d{3}){1,9})(?:,(\d{1,30}))?"),
}


class Worth(NamedTuple):
    """A value, and what its last written digit is worth: 3.2 million is 3,200,000 in steps of 100,000."""

    value: float
    step: float = 1
    has_decimals: bool = False

    def times(self, scale: float) -> "Worth":
        return Worth(self.value * scale, self.step * scale, self.has_decimals)


@lru_cache(maxsize=4_096)
def read_digits(digits: str) -> dict[str, Worth]:
    """By decimal mark. 1,234 has a reading for each, 1,5 and 1,234.5 for one, and 1.2.3 for neither."""
    digits = re.sub("[ '’]", "", digits)
    return {
        mark: Worth(float(f"{re.sub('[.,]', '', whole)}.{decimals}0"), 10 ** -len(decimals), bool(decimals))
        for mark, pattern in _GROUPED.items()
        if (found := pattern.fullmatch(digits))
        for whole, decimals in [found.groups("")]
    }
