"""A query and its filters, in the forms that search engines take."""

import re
from datetime import date
from typing import Literal

from app.domain.sources import Query
from app.providers.filters import today
from app.text.length import shorten
from app.text.terms import terms

Period = Literal["day", "month", "year"]

_DAYS_IN: dict[Period, int] = {"day": 1, "month": 28, "year": 365}
_WORD = re.compile(r"\w+(?:[-.'&]\w+)*[+#]*")
_MAX_QUERY_CHARS = 300
_MAX_KEYWORDS = 12
_MAX_SITES = 8  # engines ignore the end of a long query; past this, the filter in code does the work alone


def with_sites(query: Query) -> str:
    """The query's text, with its domains as `site:` operators."""
    allowed = query.allowed_domains if len(query.allowed_domains) <= _MAX_SITES else ()
    any_of = " OR ".join(f"site:{domain}" for domain in allowed)
    none_of = [f"-site:{domain}" for domain in query.excluded_domains[:_MAX_SITES]]
    # To SearXNG and DuckDuckGo, a word that starts with "!" sends the query to another engine.
    words = [word.lstrip("!") for word in shorten(query.text, _MAX_QUERY_CHARS).split()]
    return " ".join(filter(None, [*words, f"({any_of})" if len(allowed) > 1 else any_of, *none_of]))


def period_since(start: date | None) -> Period | None:
    """The shortest recent period that reaches back to `start`."""
    if start is None:
        return None
    return next((period for period, days in _DAYS_IN.items() if (today() - start).days < days), None)


def keywords(query: Query) -> list[str]:
    """The query's content words. A name such as GPT-4.5 stays whole, in quotes so that none of it reads as syntax."""
    words = _WORD.findall(shorten(query.text, _MAX_QUERY_CHARS))
    content = dict.fromkeys(word.lower() for word in words if terms(word) or word.endswith(("+", "#")))
    return [word if word.isalnum() else f'"{word}"' for word in content][:_MAX_KEYWORDS]
