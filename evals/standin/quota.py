"""A limit on tokens, as OpenAI keeps and reports it."""

import math
import threading
import time

from evals.standin.calls import Response


class TokenQuota:
    """Holds a minute's tokens and refills evenly. A call takes its input and its output limit."""

    def __init__(self, per_minute: int, left: float | None = None) -> None:
        self.per_minute = per_minute
        self.taken = 0
        self._left = per_minute if left is None else left
        self._counted_at = time.monotonic()
        self._lock = threading.Lock()

    def take(self, tokens: int) -> tuple[dict[str, str], Response | None]:
        """The headers for the reply, and the refusal if the call may not go on."""
        per_second = self.per_minute / 60
        with self._lock:
            now = time.monotonic()
            self._left = min(self.per_minute, self._left + (now - self._counted_at) * per_second)
            self._counted_at, missing = now, tokens - self._left
            if missing <= 0:
                self._left -= tokens
                self.taken += tokens
            left = int(self._left)
        values = {"limit": self.per_minute, "remaining": left, "reset": f"{(self.per_minute - left) / per_second:.2f}s"}
        headers = {f"x-ratelimit-{name}-tokens": str(value) for name, value in values.items()}
        if missing <= 0:
            return headers, None
        cause = "Request too large" if tokens > self.per_minute else "Rate limit reached"
        error = {"message": f"{cause} for tokens per minute: Limit {self.per_minute}, Requested {tokens}."}
        return headers, Response({"error": error}, 429, headers | {"Retry-After": str(math.ceil(missing / per_second))})
