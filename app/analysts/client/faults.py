"""Why a request failed. Endpoints agree on neither statuses nor codes, so their words count too."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from app.domain.waiting import Reason


class Cause(Enum):
    UNREACHABLE = auto()
    TIMEOUT = auto()
    DROPPED = auto()
    GARBLED = auto()  # HTTP 200, but no chat completion
    FAILED = auto()  # HTTP 500, which one prompt can bring about
    OVERLOADED = auto()
    SLOW_DOWN = auto()
    TOO_LARGE = auto()
    FILTERED = auto()
    BAD_REQUEST = auto()
    NO_CREDIT = auto()
    SPENDING_CAP = auto()
    WRONG_KEY = auto()
    WRONG_MODEL = auto()
    WRONG_URL = auto()


@dataclass(eq=False)
class Fault(Exception):
    cause: Cause
    detail: str  # the endpoint's own words, with keys taken out
    retry_after: float | None = None
    after_text: bool = False  # it broke off a stream

    @property
    def may_be_billed(self) -> bool:
        return self.after_text or self.cause in (Cause.TIMEOUT, Cause.DROPPED)

    @property
    def may_be_the_calls_own(self) -> bool:
        """Whether the same fault can come from an outage or from something in this one call."""
        return self.cause in (Cause.FAILED, Cause.GARBLED, Cause.DROPPED, Cause.TIMEOUT)

    @property
    def reason(self) -> Reason:
        return "rate_limit" if self.cause is Cause.SLOW_DOWN else "outage"

    @property
    def stated_window(self) -> int | None:
        found = _WINDOW.search(self.detail)
        return int(found[found.lastindex or 0]) if found else None


_WINDOW = re.compile(
    r"(?:context (?:length|size|window)|limit|tokens allowed)(?: is| of| only|:)* \(?(\d{4,8})|> (\d{4,8}) maximum"
    r"|max_model_len\W(?:max_total_tokens=)?\(?(\d{4,8})",
    re.IGNORECASE,
)
_RETRY_IN = re.compile(r"(?:retry|try again) (?:in|after) (\d+(?:\.\d+)?) ?s", re.IGNORECASE)

# The first that matches decides.
_WORDS = {
    Cause.SLOW_DOWN: r"in_flight_budget_exhausted",
    Cause.SPENDING_CAP: r"budget.(has been |limit )?exceeded|exceeded.?budget|key limit exceeded"
    r"|specified api usage limit",
    Cause.NO_CREDIT: r"insufficient[_ ](quota|balance|credit|funds)|credit balance|billing_(hard_limit|not_active)",
    Cause.TOO_LARGE: r"context.?(length|size|window)|request.too.large|(prompt|input) is too long"
    r"|input tokens? (count|exceed)|reduce the length|maximum model length|max_model_len",
    Cause.FILTERED: r"content.?(filter|policy|management)|content exists risk|flagged|moderation|prohibited.content"
    r"|data_inspection_failed",
    Cause.WRONG_KEY: r"(invalid|incorrect|valid).api.?key|api.?key.(not valid|invalid|expired)",
    Cause.WRONG_MODEL: r"model.?not.?(found|exist)|deploymentnotfound|(invalid|unknown|not a valid) model"
    r"|\bmodels?\b.{1,100}(not found|does not exist)|not_found_error.{0,20}model",
    # OpenRouter says this with a 404, llama.cpp with a 500.
    Cause.BAD_REQUEST: r"no endpoints found that|requires --jinja|(response_format|json_schema).{0,60}support"
    r"|unsupported param|system role not supported",
}
_STATUSES = {
    200: Cause.FAILED,
    401: Cause.WRONG_KEY,
    402: Cause.NO_CREDIT,
    403: Cause.WRONG_KEY,
    404: Cause.WRONG_URL,
    405: Cause.WRONG_URL,
    408: Cause.OVERLOADED,
    409: Cause.OVERLOADED,
    413: Cause.TOO_LARGE,
    429: Cause.SLOW_DOWN,
    500: Cause.FAILED,
    501: Cause.BAD_REQUEST,
}


def diagnose(status: int, words: str, retry_after: float | None = None) -> Fault:
    if retry_after is None and (hint := _RETRY_IN.search(words)):
        retry_after = float(hint[1])
    cause = next((cause for cause, pattern in _WORDS.items() if re.search(pattern, words, re.IGNORECASE)), None)
    # Gemini uses OpenAI's words for an empty account when it means a rate limit, but then says how long to wait.
    if retry_after is None and "exceeded your current quota" in words:
        cause = Cause.NO_CREDIT
    if status == 402 and retry_after is not None:  # OpenRouter: the calls in flight hold the credit
        cause = Cause.SLOW_DOWN
    by_status = _STATUSES.get(status, Cause.OVERLOADED if status >= 500 else Cause.BAD_REQUEST)
    return Fault(cause or by_status, f"HTTP {status}: {words}", retry_after and max(retry_after, 0))
