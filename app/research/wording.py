"""What code itself says in a report, in the report's language."""

from collections.abc import Container
from dataclasses import astuple, dataclass, fields
from string import Formatter

from app.domain.report import Labels
from app.research.state import State
from app.text.catalogues import catalogued, has_catalogue

_ENGLISH_LABELS = Labels()


@dataclass(frozen=True)
class Wording:
    summary: str = "Summary"
    findings: str = "What the sources say"
    gaps: str = "Gaps"
    sources: str = _ENGLISH_LABELS.sources
    contents: str = _ENGLISH_LABELS.contents
    quotes: str = _ENGLISH_LABELS.quotes
    working: str = _ENGLISH_LABELS.working
    page: str = _ENGLISH_LABELS.page
    partial: str = _ENGLISH_LABELS.partial
    unsupported: str = _ENGLISH_LABELS.unsupported
    unchecked: str = _ENGLISH_LABELS.unchecked
    approve_plan: str = "Approve this plan, or say what to change."
    approve_findings: str = "Approve these findings, or say what else to look for."
    digest: str = "This is a digest of sentences quoted from the sources, chosen without a language model."
    little_found: str = "The sources say little on: {question}"
    unfinished: str = "The report could not be finished."
    cut_short: str = "Research was cut short for: {question}"
    missing_type: str = "No source of a required type was found: {type}."
    missing_value: str = "No value was found for: {fields}."
    over_budget: str = "The budget cut the work short, so this report is incomplete."
    answer: str = "Answer"
    not_found: str = "Not found."
    looked: str = "Where it was looked for"
    searched_for: str = "Searched for: {queries}."
    read_in: str = "Read in: {sources}."
    changes: str = "What changed"
    added: str = "New:"
    changed: str = "Changed:"
    removed: str = "Gone:"
    before: str = "Before: “{quote}”"
    after: str = "Now: “{quote}”"
    more_changes: str = "Further changes, not shown here: {number}."
    unchanged: str = "Nothing has changed."
    none_found: str = "No change was found, but not all could be looked at."

    @property
    def labels(self) -> Labels:
        return Labels(**{name: getattr(self, name) for name in Labels.model_fields})


_OF_A_REFRESH = {"changes", "added", "changed", "removed", "before", "after", "more_changes", "unchanged", "none_found"}
_OF_AN_ANSWER = {*Labels.model_fields, "answer", "not_found", "looked", "searched_for", "read_in"} - {"contents"}
_NAMES = [each.name for each in fields(Wording)]


def wording_for(state: State) -> Wording:
    """From the nearest catalogue, with whatever a model translated of it."""
    language = state.assignment.language
    return Wording(*(_translated(catalogued(phrase, language), state) for phrase in astuple(Wording())))


def phrases_to_translate(language: str) -> list[str]:
    return _uncatalogued(set(_NAMES) - _OF_A_REFRESH, language)


def refreshes_phrases(language: str) -> list[str]:
    return _uncatalogued(_NAMES, language)


def answers_phrases(language: str) -> list[str]:
    return _uncatalogued(_OF_AN_ANSWER, language)


def _uncatalogued(shown: Container[str], language: str) -> list[str]:
    """What a model must translate of the phrases that a job can show."""
    phrases = (getattr(Wording, name) for name in _NAMES if name in shown)
    return [] if has_catalogue(language) else [catalogued(phrase, language) for phrase in phrases]


def _translated(phrase: str, state: State) -> str:
    """A translation is used as a format string, so it must have the phrase's placeholders and no others."""
    translation = state.translated(phrase)
    try:
        return translation if _placeholders(translation) == _placeholders(phrase) else phrase
    except ValueError:
        return phrase


def _placeholders(phrase: str) -> set[tuple[str | None, ...]]:
    return {tuple(field) for _, *field in Formatter().parse(phrase) if field[0] is not None}
