"""The attempts that one call makes at one endpoint, each paid for through the meter."""

from collections import Counter
from dataclasses import dataclass
from typing import Generic

import structlog
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential, wait_random

from app.analysts.client.endpoint import Endpoint
from app.analysts.client.exchange import Exchange, R
from app.analysts.client.faults import Cause, Fault
from app.analysts.client.prompt import Prompt, fit
from app.analysts.client.reply import WrongReply
from app.analysts.client.wire import Completion, Request
from app.domain.errors import BudgetSpent, ContentRefused, UnusableReply
from app.domain.ports import Meter
from app.domain.usage import Estimate, Spent
from app.text.length import estimate_tokens

MAX_REPLIES = 3
BACKOFF = wait_exponential(multiplier=0.3, max=30) + wait_random(0, 0.4)
LONGEST_RETRY_AFTER_SECONDS = 300
RETRIES = {
    Cause.SLOW_DOWN: 8,
    Cause.OVERLOADED: 5,
    Cause.GARBLED: 5,
    Cause.DROPPED: 5,
    Cause.UNREACHABLE: 5,
    Cause.TIMEOUT: 2,
}

log = structlog.get_logger()


@dataclass(frozen=True)
class Attempt:
    prompt: Prompt
    request: Request
    result: Completion | Fault


class Attempts(Generic[R]):
    def __init__(self, exchange: Exchange[R], endpoint: Endpoint, meter: Meter) -> None:
        self._exchange = exchange
        self._call = exchange.call
        self._endpoint = endpoint
        self._meter = meter
        self._faults: Counter[Cause] = Counter()

    async def result(self) -> R:
        await self._endpoint.prepare()
        for number in range(1, MAX_REPLIES + 1):
            attempt, completion = await self._reply_despite_faults()
            try:
                return await self._read(completion, attempt.prompt)
            except WrongReply as error:
                self._exchange.ask_again(error, attempt.request, attempt.prompt, number)
                limit = f" at a limit of {attempt.request.output_limit} tokens" if completion.is_cut_off else ""
                reason = error.reason + limit
        failure = ContentRefused if completion.refusal else UnusableReply
        raise failure(f"{self._endpoint.name} gave no usable reply in {MAX_REPLIES} tries: {reason}.")

    async def _read(self, completion: Completion, prompt: Prompt) -> R:
        if completion.is_filtered:
            raise self._endpoint.error(Fault(Cause.FILTERED, "it stopped the reply"))
        if completion.refusal:
            raise WrongReply("it was a refusal")
        return await self._exchange.read(completion, prompt)

    async def _reply_despite_faults(self) -> tuple[Attempt, Completion]:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Fault),
            wait=lambda state: _fault_of(state).retry_after or BACKOFF(state),
            stop=self._is_hopeless,
            before_sleep=self._announce,
            reraise=True,
        )
        try:
            return await retrying(self._reply)
        except Fault as fault:
            self._endpoint.gave_up_on(fault)
            raise self._endpoint.error(fault) from None

    def _is_hopeless(self, state: RetryCallState) -> bool:
        fault = _fault_of(state)
        self._faults[fault.cause] += 1
        likely_wrong_url = fault.cause is Cause.UNREACHABLE and not self._endpoint.server.has_answered
        retries = 1 if likely_wrong_url else RETRIES.get(fault.cause, 0)
        return self._faults[fault.cause] > retries or state.upcoming_sleep > LONGEST_RETRY_AFTER_SECONDS

    def _announce(self, state: RetryCallState) -> None:
        fault = _fault_of(state)
        log.info("model_retry", role=self._call.role, seconds=round(state.upcoming_sleep, 1), reason=fault.detail)
        if fault.cause is Cause.SLOW_DOWN or fault.retry_after:
            self._endpoint.server.pause(state.upcoming_sleep)

    async def _reply(self) -> tuple[Attempt, Completion]:
        """Change the request until the model replies, well or not. Raises a Fault that no change would mend."""
        dialect = self._endpoint.dialect
        while True:
            attempt = await self._attempt()
            if isinstance(attempt.result, Fault):
                if not self._adapt(attempt, attempt.result):
                    raise attempt.result
                continue
            dialect.learn_from_reply(attempt.result)
            was_cut = dialect.learn_from_silent_cut(attempt.request, attempt.result)
            if not (was_cut and dialect.window < attempt.prompt.window):
                return attempt, attempt.result

    def _adapt(self, attempt: Attempt, fault: Fault) -> bool:
        """Whether the request can be changed so that it may pass."""
        if fault.cause is Cause.TOO_LARGE:
            return self._exchange.shrink(attempt.prompt, fault.stated_window)
        if fault.cause is Cause.BAD_REQUEST:
            learned = self._endpoint.dialect.learn_from_refusal(attempt.request, fault.detail)
            return learned or self._exchange.step_down()
        return False

    async def _attempt(self) -> Attempt:
        # The slot comes before the reservation, so that a call in the queue holds none of the budget.
        async with self._endpoint.slots:
            await self._endpoint.server.wait_out_pause()
            while True:
                left = self._meter.left(self._call.stage).tokens
                prompt = fit(self._exchange.parts(), self._exchange.window, left)
                try:
                    return await self._send(prompt)
                except BudgetSpent as error:
                    # Calls beside this one may have spent what it was sized for, yet left enough for a smaller one.
                    if error.reason == "deadline" or self._meter.left(self._call.stage).tokens == left:
                        raise

    async def _send(self, prompt: Prompt) -> Attempt:
        call, endpoint = self._call, self._endpoint
        tokens = prompt.input_tokens, prompt.output_tokens, prompt.least_output_tokens
        async with self._meter.reserve(Estimate(call.role, call.stage, *tokens, endpoint.price)) as reservation:
            request = endpoint.dialect.request(call.step, prompt, reservation.output_tokens)
            result = await endpoint.server.send(request, self._exchange.follow)
            if isinstance(result, Completion):
                reservation.settle(self._spent(prompt, request.output_limit, result))
            elif not result.may_be_billed:
                reservation.settle(None)
        return Attempt(prompt, request, result)

    def _spent(self, prompt: Prompt, limit: int, completion: Completion) -> Spent:
        guess = limit if completion.is_cut_off else min(limit, estimate_tokens(completion.text))
        read, written = completion.input_tokens or prompt.input_tokens, completion.output_tokens or guess
        estimated = completion.input_tokens is None or (completion.output_tokens is None and guess > 0)
        price = self._endpoint.price
        return Spent(read, written, price.of(read, written) if price else None, estimated)


def _fault_of(state: RetryCallState) -> Fault:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Fault)
    return fault
