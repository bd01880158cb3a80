"""Translate: puts code's own wording into the report's language."""

from app.domain.errors import BudgetSpent, ModelError
from app.domain.ports import Services
from app.research.judging import in_time, warn
from app.research.state import State
from app.research.wording import phrases_to_translate


async def translate(state: State, services: Services) -> None:
    await translate_phrases(phrases_to_translate(state.assignment.language), state, services)


async def translate_phrases(phrases: list[str], state: State, services: Services) -> None:
    language = state.assignment.language
    if not phrases or state.translations:
        return
    try:
        translated = await in_time(services, "report", lambda: services.tools.analyst.translate(phrases, language))
    except (BudgetSpent, ModelError) as error:
        await warn(services, "translate", "language", f"Some headings could not be translated. {error.message}")
        return
    state.translations = dict(zip(phrases, translated, strict=True))
