"""How one model at one endpoint has to be asked. It starts from a good guess and learns from each refusal."""

import re
import time
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import structlog

from app.analysts.client.call import BaseCall, Room
from app.analysts.client.prompt import Prompt
from app.analysts.client.reply import reasoning_in
from app.analysts.client.wire import Completion, Request
from app.settings.models import ModelConfig
from app.text.length import estimate_tokens

ROOM_TO_THINK = 8192
LEAST_ROOM_TO_THINK = 1024
MAX_ROOM_TO_THINK = 32_768
SPARE_KEPT = 0.85  # after a reply that did not need it
SECONDS_TO_REPLY = 120
SECONDS_TO_THINK = 300
SLOW_TOKENS_PER_SECOND = 20
TEMPERATURE = 0.2
STEP_DOWN_SECONDS = 600  # a refusal may have been a passing fault, so the best form gets another chance
CUT_SIZES = (1024, 2048, 4096, 8192, 16_384, 32_768)
MOST_CHARS_PER_TOKEN = 5.5

_REASONING_MODEL = re.compile(
    r"\bo[1-9]\b|gpt-([5-9]|oss)|gemini-(2\.5|[3-9])|claude-[a-z]+-[5-9]|deepseek-(r\d|v[4-9]|flash)|qwen[3-9]|qwq"
    r"|grok-[4-9]|magistral|think|reason",
    re.IGNORECASE,
)
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_LIMIT_TOO_HIGH = re.compile(
    r"max_\w*tokens.*(too large|at most|range|less than|greater than|exceed|maximum|<=)", re.IGNORECASE
)
_NO_SYSTEM_ROLE = re.compile(r"system (role|message)|support '(system|developer)'|developer instruction", re.IGNORECASE)

log = structlog.get_logger()


class Form(IntEnum):
    """Ways to ask for JSON, best first."""

    JSON_SCHEMA = 0
    TOOL = 1
    JSON_OBJECT = 2
    PROMPT = 3


class Delivery(IntEnum):
    """Ways to ask for prose, best first."""

    STREAM_WITH_USAGE = 0
    STREAM = 1
    WHOLE = 2


Way = TypeVar("Way", Form, Delivery)


class Preference(Generic[Way]):
    """The best way of asking that an endpoint is believed to take."""

    def __init__(self, ideal: Way) -> None:
        self._ideal: Way = ideal
        self._lesser: Way = ideal
        self._lesser_until = 0.0

    @property
    def best(self) -> Way:
        return self._lesser if time.monotonic() < self._lesser_until else self._ideal

    def worked(self, way: Way) -> None:
        if way > self.best:
            self._lesser, self._lesser_until = way, time.monotonic() + STEP_DOWN_SECONDS


@dataclass
class Dialect:
    """Shared by concurrent calls. What is learned twice, or late, does no harm."""

    config: ModelConfig
    model: str
    window: int
    max_output_tokens: int
    reasons: bool
    limit_names: tuple[str, ...]
    ignores_schema: bool
    form: Preference[Form] = field(default_factory=lambda: Preference(Form.JSON_SCHEMA))
    delivery: Preference[Delivery] = field(default_factory=lambda: Preference(Delivery.STREAM_WITH_USAGE))
    usual_thinking: int = 0  # tokens; what a tight budget has to allow for
    refused: set[str] = field(default_factory=set)
    _spare: dict[str, int] = field(default_factory=dict)  # by step

    @classmethod
    def guess(cls, config: ModelConfig) -> "Dialect":
        host = urlsplit(config.base_url).hostname or ""
        # Elsewhere the old name goes first: servers that lack the new one ignore it, and the budget would not hold.
        is_openai = host.endswith((".openai.com", ".azure.com"))
        return cls(
            config=config,
            model=config.model,
            window=config.context_window,
            max_output_tokens=config.max_output_tokens or config.context_window,
            reasons=bool(_REASONING_MODEL.search(config.model)),
            limit_names=_LIMIT_NAMES[::-1] if is_openai else _LIMIT_NAMES,
            ignores_schema=host == "api.anthropic.com",
        )

    @property
    def room(self) -> Room:
        most = min(self.max_output_tokens, self.window // 2)
        return Room(self.window, max(most - self.usual_thinking, most // 4))

    def spare_tokens(self, step: str) -> int:
        """What to allow beyond a reply's expected length, for reasoning and for overruns."""
        at_first = max(self._spare.values(), default=ROOM_TO_THINK) if self.reasons else 0
        return self._spare.get(step, at_first)

    def request(self, step: str, prompt: Prompt, output_limit: int) -> Request:
        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        if "system" in self.refused:
            messages = [{"role": "user", "content": f"{prompt.system}\n\n{prompt.user}"}]
        parameters = self._options(output_limit) | {"stream": False} | prompt.parameters
        timeout = SECONDS_TO_THINK if self.reasons else SECONDS_TO_REPLY
        if not parameters["stream"]:
            timeout = max(timeout, prompt.least_output_tokens // SLOW_TOKENS_PER_SECOND)
        return Request(step, self.model, messages, parameters, output_limit, self.config.timeout or timeout)

    def learn_from_refusal(self, request: Request, words: str) -> bool:
        """Whether the endpoint's words name something in the request that the next one will do without."""
        if _LIMIT_TOO_HIGH.search(words) and (limit := _lower_limit(request, words)):
            self.max_output_tokens = min(self.max_output_tokens, limit)
            return True
        optional = {"temperature", *_LIMIT_NAMES, *self.config.extra_body} & request.parameters.keys()
        named = {name for name in optional if re.search(rf"\b{re.escape(name)}\b", words)}
        if re.search("response_format|tool", words):  # "Thinking rules out tool_choice" blames the form
            named -= self.config.extra_body.keys()
        if len(request.messages) > 1 and _NO_SYSTEM_ROLE.search(words):
            named.add("system")
        if news := named - self.refused:
            log.info("model_parameter_refused", model=self.model, parameters=sorted(news))
            self.refused |= news
        return bool(named)

    def learn_from_reply(self, call: BaseCall, completion: Completion) -> None:
        written = completion.output_tokens or estimate_tokens(completion.text)
        thought = completion.reasoning_tokens or estimate_tokens(reasoning_in(completion.text))
        self.usual_thinking = (self.usual_thinking + thought) // 2
        if not self.reasons and (thought or (completion.is_cut_off and not completion.text.strip())):
            self.reasons = True
            self._spare.clear()
        # It rises at once and falls slowly, since a cut-off reply is paid for twice.
        beyond = max(thought, written - call.output_tokens)
        spare = max(2 * beyond, int(SPARE_KEPT * self.spare_tokens(call.step)), LEAST_ROOM_TO_THINK * self.reasons)
        self._spare[call.step] = min(spare, MAX_ROOM_TO_THINK)

    def learn_from_silent_cut(self, prompt: Prompt, completion: Completion) -> bool:
        """Whether the server read only a part of the prompt, as Ollama does without a word.

        It then reads a few tokens more than half of its window; older versions read the whole window.
        """
        read = completion.input_tokens or 0
        size = next((size for size in CUT_SIZES if abs(read - size) <= 8), None)
        characters = len(prompt.system) + len(prompt.user)
        if size is None or (characters <= size * MOST_CHARS_PER_TOKEN and prompt.input_tokens <= 3 * size):
            return False
        self.window = min(self.window, 2 * size if read > size and prompt.window > 2 * size else size)
        variable = self.config.variable("context_window")
        log.warning("model_cut_the_prompt", model=self.model, window=self.window, set=variable)
        return True

    def learn_name(self, model: str) -> None:
        self.model = model
        self.reasons = bool(_REASONING_MODEL.search(model))

    def _options(self, output_tokens: int) -> dict[str, Any]:
        # Reasoning models refuse a low temperature, or go round in circles with it.
        options = ({} if self.reasons else {"temperature": TEMPERATURE}) | self.config.extra_body
        options = {name: value for name, value in options.items() if name not in (*self.refused, *_LIMIT_NAMES)}
        limit_name = next((name for name in self.limit_names if name not in self.refused), None)
        if limit_name:
            options[limit_name] = output_tokens
        return {name: value for name, value in options.items() if value is not None}


def _lower_limit(request: Request, words: str) -> int | None:
    sent = request.output_limit
    return max((number for number in map(int, re.findall(r"\d+", words)) if 512 <= number < sent), default=None)
