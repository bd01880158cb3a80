"""How much a run may do: the depth's presets, narrowed by the request and by what is left of the budget."""

from dataclasses import dataclass, replace

from app.domain.request import Depth, ResearchRequest
from app.domain.usage import Allowance
from app.text.length import counts_characters, tokens_per_word

# Rough sizes, for sharing a budget out in advance. The meter enforces the ceiling itself.
CHARS_PER_TOKEN = 3.5
READ_OVERHEAD_TOKENS = 1_500  # instructions, the brief and the reply
REPORT_OVERHEAD_TOKENS = 3_200  # the author's and the checker's instructions, and the brief for each
WORDS_SHARE = 0.4  # of the report's other tokens, at most; the rest is for the evidence
WORDS_PER_SECOND_LEFT = 15  # leaving time to check
CHARACTERS_PER_WORD = 1.7  # to say as much in Chinese or Japanese
EVIDENCE_CHARS_PER_WORD = 8  # unless a length was asked for, thin evidence gives a short report and not padding

STEP_CHARS = 7_000  # what a researcher's step costs besides its passages, counted as reading
LEAST_READING_CHARS = 3_000
LEAST_STEP_CHARS = STEP_CHARS + LEAST_READING_CHARS
LEAST_WORDS = 60
SHORT_REPORT_WORDS = 300


@dataclass(frozen=True)
class Effort:
    sub_questions: int
    rounds: int
    sources: int
    reading_chars: int  # in one step
    inquiry_chars: int  # for one sub-question
    run_chars: int
    words: int
    waves: int
    evidence_chars: int  # shown to the author
    queries: int  # in one round
    results: int  # for one query


_PRESETS: dict[Depth, Effort] = {
    "quick": Effort(3, 1, 10, 12_000, 36_000, 90_000, 600, waves=2, evidence_chars=40_000, queries=2, results=5),
    "standard": Effort(
        8, 3, 60, 18_000, 110_000, 430_000, 2_500, waves=3, evidence_chars=130_000, queries=3, results=5
    ),
    "deep": Effort(
        20, 6, 250, 60_000, 300_000, 2_000_000, 8_000, waves=5, evidence_chars=500_000, queries=4, results=8
    ),
}
_ANSWER_PRESETS: dict[Depth, Effort] = {
    "quick": Effort(1, 1, 10, 9_000, 36_000, 45_000, 0, waves=1, evidence_chars=0, queries=3, results=5),
    "standard": Effort(1, 4, 30, 14_000, 120_000, 145_000, 0, waves=1, evidence_chars=0, queries=4, results=5),
    "deep": Effort(1, 8, 60, 30_000, 400_000, 480_000, 0, waves=1, evidence_chars=0, queries=6, results=8),
}


def effort_for(request: ResearchRequest, sent_back: int = 0) -> Effort:
    """Each time the user sends the researchers back, the presets give them room to act on it."""
    preset = (_ANSWER_PRESETS if request.mode == "answer" else _PRESETS)[request.depth]
    more_rounds = max((request.max_rounds or 0) / preset.rounds, 1)
    return replace(
        preset,
        inquiry_chars=int(preset.inquiry_chars * more_rounds),
        run_chars=int(preset.run_chars * more_rounds) + sent_back * preset.run_chars // 2,
        rounds=request.max_rounds or preset.rounds,
        sources=request.max_sources or preset.sources + sent_back * preset.sources // 2,
    )


def reading_chars(effort: Effort, tokens: int | None) -> int:
    """How much one step may read with these tokens."""
    if tokens is None:
        return effort.reading_chars
    return min(effort.reading_chars, int((tokens - READ_OVERHEAD_TOKENS) * CHARS_PER_TOKEN))


def steps_for(chars: int, effort: Effort) -> int:
    """How many full steps it takes to use up this much reading."""
    return max((chars - LEAST_READING_CHARS) // (effort.reading_chars + STEP_CHARS) + 1, 0)


def reading_tokens(chars: int) -> int:
    return READ_OVERHEAD_TOKENS + int(chars / CHARS_PER_TOKEN)


@dataclass(frozen=True)
class ReportSize:
    words: int
    evidence_chars: int


def wanted_size(request: ResearchRequest, asked: int | None, language: str, evidence_chars: int) -> ReportSize:
    effort = effort_for(request)
    words: float = min(effort.words, SHORT_REPORT_WORDS + evidence_chars / EVIDENCE_CHARS_PER_WORD)
    words *= CHARACTERS_PER_WORD if counts_characters(language) else 1
    return ReportSize(asked or round(words), min(evidence_chars, effort.evidence_chars))


def affordable_size(wanted: ReportSize, language: str, left: Allowance) -> ReportSize:
    """Evidence is paid for twice, by the author and the checker. Words are too, and again as the checker's context."""
    words, chars = wanted.words, wanted.evidence_chars
    if left.seconds is not None:
        words = min(words, max(int(left.seconds * WORDS_PER_SECOND_LEFT), LEAST_WORDS))
    if left.tokens is not None:
        tokens, word_tokens = max(left.tokens - REPORT_OVERHEAD_TOKENS, 0), 3 * tokens_per_word(language)
        for_words = max(tokens * WORDS_SHARE, tokens - 2 * chars / CHARS_PER_TOKEN)
        words = min(words, max(int(for_words / word_tokens), LEAST_WORDS))
        chars = min(chars, max(round((tokens - words * word_tokens) / 2 * CHARS_PER_TOKEN), 0))
    return ReportSize(words, chars)
