"""Every failure that the product can explain. A message names the cause and, where there is one, the cure."""

from typing import Literal


class ResearchError(Exception):
    """`code` is stable and public; `retryable` says whether trying again unchanged may work."""

    code = "error"
    retryable = False

    def __init__(self, message: str, *, code: str | None = None, retryable: bool | None = None) -> None:
        super().__init__(message)
        self.message = message
        if code is not None:
            self.code = code
        if retryable is not None:
            self.retryable = retryable


class SettingsError(ResearchError):
    code = "invalid_settings"


class InvalidInput(ResearchError):
    code = "invalid_request"


class UnusableSchema(InvalidInput):
    """The caller's JSON Schema is wrong, or too much work."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"output_schema: {fault}")
        self.fault = fault

    def __reduce__(self) -> tuple[type["UnusableSchema"], tuple[str]]:
        """It is raised in another process."""
        return UnusableSchema, (self.fault,)


class Unauthorized(ResearchError):
    code = "unauthorized"


class Forbidden(ResearchError):
    code = "forbidden"


class NotFound(ResearchError):
    code = "not_found"


class WrongState(ResearchError):
    """The thread cannot take this request in its present status."""

    code = "conflict"


class TooLarge(ResearchError):
    code = "too_large"


class RateLimited(ResearchError):
    code = "rate_limited"
    retryable = True

    def __init__(self, message: str, *, retry_after: float, code: str | None = None) -> None:
        super().__init__(message, code=code)
        self.retry_after = retry_after


class CapReached(RateLimited):
    """The key has spent its month's allowance."""

    code = "monthly_cap"


class Unavailable(ResearchError):
    """The database cannot be reached for now."""

    code = "unavailable"
    retryable = True


class ExportError(ResearchError):
    """This installation lacks a library or a font that the format needs."""

    code = "export_unavailable"


class UnreadableFile(ResearchError):
    code = "unreadable_file"


class ProviderError(ResearchError):
    code = "search_failed"


class FetchError(ResearchError):
    code = "fetch_failed"


class PageGone(FetchError):
    """There is no such page or site, as opposed to one that would not or could not answer."""


class PageRemoved(PageGone):
    """The site itself says that there is no such page."""


class ModelError(ResearchError):
    """One judgement failed after its retries. The rest of the run may go on."""

    code = "model_failed"
    retryable = True


class UnusableReply(ModelError):
    """The model answered, but never with something that could be used. Waiting will not help."""


class ContentRefused(UnusableReply):
    """A content filter refused the prompt or the reply."""

    code = "content_filtered"


class ModelUnusable(ResearchError):
    """No call can work until the operator acts: a wrong key, model or URL, or no credit. It ends the run."""

    code = "model_unusable"


class BudgetSpent(ResearchError):
    """The stage's share of the budget cannot pay for this call."""

    code = "budget"

    def __init__(self, message: str, *, reason: Literal["budget", "deadline"] = "budget") -> None:
        super().__init__(message, code=reason)
        self.reason = reason


class NoEvidence(ResearchError):
    code = "no_evidence"
    retryable = True


class LeaseLost(Exception):
    """The run was cancelled, deleted or taken over. Not a `ResearchError`, so that no step handles it."""
