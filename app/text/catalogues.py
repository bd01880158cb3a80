"""Translations of what code itself says: a gettext catalogue for each language, in `app/locale`."""

from functools import cache
from importlib.resources import files

from babel.messages.pofile import read_po

_FILES = {each.name.removesuffix(".po"): each for each in files("app").joinpath("locale").iterdir()}
_TRADITIONAL_CHINESE = ("zh-Hant", "zh-TW", "zh-HK", "zh-MO")  # the catalogue for zh is near, but in another script


def has_catalogue(language: str) -> bool:
    return language.split("-")[0] in ("en", *_FILES) and not language.startswith(_TRADITIONAL_CHINESE)


def catalogued(phrase: str, language: str) -> str:
    """The English phrase in the nearest catalogue's words, or else as it is."""
    return _translations(language.split("-")[0]).get(phrase) or phrase


@cache
def _translations(language: str) -> dict[str, str]:
    if language not in _FILES:
        return {}
    with _FILES[language].open("rb") as file:
        return {str(message.id): str(message.string) for message in read_po(file)}
