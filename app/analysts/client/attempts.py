"""The attempts that one call makes at one endpoint, each paid for through the meter and traced as a GenAI span."""

import asyncio
import json
import math
import time
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic
from urllib.parse import urlsplit

import structlog
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential, wait_random

from app.analysts.client.endpoint import ModelEndpoint
from app.analysts.client.exchange import Exchange, R
from app.analysts.client.faults import Cause, Fault
from app.analysts.client.prompt import Prompt, fit
from app.analysts.client.reply import WrongReply
from app.analysts.client.wire import Completion, Request
from app.domain.errors import BudgetSpent, ContentRefused, ResearchError, UnusableReply
from app.domain.ports import Meter
from app.domain.usage import ChatMessage, Estimate, ModelCall, Spent
from app.domain.waiting import LongLine, current_run
from app.pace import LONGEST_HOLD_SECONDS, Permit
from app.text.length import estimate_tokens
from app.tracing import Attributes, span, wants_content

MAX_REPLIES = 3
BACKOFF = wait_exponential(multiplier=0.3, max=30) + wait_random(0, 0.4)
RETRIES = {
    Cause.SLOW_DOWN: 8,
    Cause.OVERLOADED: 5,
    Cause.FAILED: 5,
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
    def __init__(self, exchange: Exchange[R], endpoint: ModelEndpoint, meter: Meter, service: str = "") -> None:
        """`service` is what the run would wait for: the role's own model, also when this is its fallback."""
        self._exchange = exchange
        self._call = exchange.call
        self._endpoint = endpoint
        self._meter = meter
        self._service = service
        self._run = current_run.get()
        self._served_this_run = self._run.is_waiting_out(service) or self._call.role in meter.usage().roles
        self._faults: Counter[Cause] = Counter()
        self._fault: Fault  # the latest
        self._failing_since = math.inf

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
            wait=lambda state: self._fault.retry_after or BACKOFF(state),
            stop=self._is_hopeless,
            sleep=self._pause,
            reraise=True,
        )
        try:
            return await retrying(self._reply)
        except Fault as fault:
            raise self._give_up(fault) from None

    def _is_hopeless(self, state: RetryCallState) -> bool:
        cause = self._fault.cause
        self._faults[cause] += 1
        retries = RETRIES.get(cause, 0)
        if self._run.is_waiting_out(self._service) and cause is not Cause.SLOW_DOWN:
            retries = 0  # the run was woken only to look
        elif cause is Cause.UNREACHABLE and not self._is_known_to_work:
            retries = 1
        return self._faults[cause] > retries or state.upcoming_sleep > LONGEST_HOLD_SECONDS

    async def _pause(self, seconds: float) -> None:
        fault = self._fault
        log.info("model_retry", role=self._call.role, seconds=round(seconds, 1), reason=fault.detail)
        async with self._run.waiting(self._service, fault.reason, self._endpoint.error(fault).message):
            await asyncio.sleep(seconds)

    def _give_up(self, fault: Fault) -> ResearchError:
        endpoint = self._endpoint
        if not self._is_known_to_work and fault.cause in (Cause.UNREACHABLE, Cause.GARBLED, Cause.DROPPED):
            return endpoint.not_found(fault)
        others_get_replies = endpoint.answered_one_sent_at > self._failing_since
        is_too_slow = fault.cause is Cause.TIMEOUT and not self._is_known_to_work
        is_own = fault.after_text or is_too_slow or (fault.may_be_the_calls_own and others_get_replies)
        return endpoint.go_down(fault) if fault.cause in RETRIES and not is_own else endpoint.error(fault)

    @property
    def _is_known_to_work(self) -> bool:
        return self._served_this_run or self._endpoint.server.has_answered

    async def _reply(self) -> tuple[Attempt, Completion]:
        """Change the request until the model replies, well or not. Raises a Fault that no change would mend."""
        dialect = self._endpoint.dialect
        while True:
            attempt = await self._attempt()
            if isinstance(attempt.result, Fault):
                if not self._adapt(attempt, attempt.result):
                    self._fault, self._failing_since = attempt.result, min(self._failing_since, time.monotonic())
                    raise self._fault
                continue
            self._failing_since = math.inf
            await self._run.answered(self._service)
            dialect.learn_from_reply(self._call, attempt.result)
            was_cut = dialect.learn_from_silent_cut(attempt.prompt, attempt.result)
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
        # The slot and the turn come before the reservation, so that a call in a queue holds none of the budget.
        async with self._endpoint.slots:
            while True:
                left = self._meter.left(self._call.stage).tokens
                prompt = fit(self._exchange.parts(), self._exchange.window, left)
                turn = await self._turn(prompt.input_tokens + prompt.output_tokens)
                try:
                    return await self._send(prompt, turn)
                except BudgetSpent as error:
                    # Calls beside this one may have spent what it was sized for, yet left enough for a smaller one.
                    if error.reason == "deadline" or self._meter.left(self._call.stage).tokens == left:
                        raise

    async def _turn(self, tokens: int) -> Permit:
        pace = self._endpoint.pace
        try:
            return await asyncio.wait_for(pace.take(tokens), self._run.hold_seconds)
        except TimeoutError:
            raise LongLine(pace.reason) from None

    async def _send(self, prompt: Prompt, turn: Permit) -> Attempt:
        call, endpoint = self._call, self._endpoint
        tokens = prompt.input_tokens, prompt.output_tokens, prompt.least_output_tokens
        estimate = Estimate(call.role, call.stage, *tokens, endpoint.price, endpoint.name)
        async with self._meter.reserve(estimate) as reservation:
            request = endpoint.dialect.request(call.step, prompt, reservation.output_tokens)
            started = datetime.now(UTC)
            with call_span(request, endpoint.config.base_url) as about:
                result = await endpoint.send(request, turn, self._follow)
                if isinstance(result, Completion):
                    spent = self._spent(prompt, request.output_limit, result)
                    reservation.settle(spent, record := self._record(request, result, spent, started))
                    about |= reply_attributes(record)
                else:
                    about["error.type"] = result.cause.name.lower()
                    if not result.may_be_billed:
                        reservation.settle(None)
        return Attempt(prompt, request, result)

    async def _follow(self, text: str) -> None:
        await self._run.answered(self._service)
        await self._exchange.follow(text)

    def _spent(self, prompt: Prompt, limit: int, completion: Completion) -> Spent:
        guess = limit if completion.is_cut_off else min(limit, estimate_tokens(completion.text))
        read, written = completion.input_tokens or prompt.input_tokens, completion.output_tokens or guess
        estimated = completion.input_tokens is None or (completion.output_tokens is None and guess > 0)
        price, cached = self._endpoint.price, (completion.cache_read_tokens, completion.cache_write_tokens)
        return Spent(read, written, price.of(read, written, *cached) if price else None, estimated)

    def _record(self, request: Request, completion: Completion, spent: Spent, started: datetime) -> ModelCall:
        return ModelCall(
            step=request.step,
            role=self._call.role,
            model=request.model,
            messages=[ChatMessage(**message) for message in request.messages],
            reply=completion.text or completion.refusal or "",
            finish_reason=completion.finish_reason,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cost_usd=spent.cost_usd,
            started_at=started,
            seconds=round((datetime.now(UTC) - started).total_seconds(), 3),
        )


def call_span(request: Request, base_url: str) -> AbstractContextManager[Attributes]:
    address = urlsplit(base_url)
    about = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",  # the protocol, whoever serves it
        "gen_ai.request.model": request.model,
        "gen_ai.request.max_tokens": request.output_limit,
        "server.address": address.hostname,
        "server.port": address.port or (443 if address.scheme == "https" else 80),
        "deepresearch.step": request.step,
    }
    return span(f"chat {request.model}", about, "CLIENT")


def reply_attributes(call: ModelCall) -> Attributes:
    about: Attributes = {
        "gen_ai.usage.input_tokens": call.input_tokens,
        "gen_ai.usage.output_tokens": call.output_tokens,
        "gen_ai.response.finish_reasons": call.finish_reason and [call.finish_reason],
        "deepresearch.role": call.role,
        "deepresearch.cost_usd": call.cost_usd,
    }
    if wants_content():
        reply = _message("assistant", call.reply) | {"finish_reason": call.finish_reason or "stop"}
        sent = [_message(message.role, message.content) for message in call.messages]
        about["gen_ai.input.messages"] = json.dumps(sent, ensure_ascii=False)
        about["gen_ai.output.messages"] = json.dumps([reply], ensure_ascii=False)
    return about


def _message(role: str, text: str) -> Attributes:
    return {"role": role, "parts": [{"type": "text", "content": text}]}
