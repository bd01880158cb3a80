"""A query's filters, applied in code because services treat them as hints, and dates as those services write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime

from app.domain.sources import Query
from app.text.urls import within

_AGO = re.compile(r"(\d{1,3}) (second|min|hour|day|week|month|year)\w* ago")
_DAYS_IN = {"second": 0, "min": 0, "hour": 0, "day": 1, "week": 7, "month": 30, "year": 365}


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def admits(query: Query, url: str, published_at: date | None) -> bool:
    """A page of unknown date passes. Domains say nothing about documents, which have none."""
    if query.published_after and published_at and published_at < query.published_after:
        return False
    if not is_web(url):
        return True
    if within(url, query.excluded_domains):
        return False
    return not query.allowed_domains or within(url, query.allowed_domains)


def today() -> date:
    return datetime.now(UTC).date()


def read_date(text: str | None) -> date | None:
    """Reads ISO 8601, `Tue, 05 Mar 2024 10:00:00 GMT`, `Mar 5, 2024` and `3 days ago`; anything else is unknown."""
    if not text:
        return None
    if ago := _AGO.fullmatch(text):
        return today() - timedelta(days=int(ago[1]) * _DAYS_IN[ago[2]])
    with suppress(ValueError):
        return date.fromisoformat(text[:10])
    with suppress(ValueError, OverflowError):
        # The mail format takes the day and the month in either order, but insists on a time.
        return parsedate_to_datetime(text if ":" in text else f"{text} 00:00").date()
    return None
