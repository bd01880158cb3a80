from dataclasses import astuple
from string import Formatter

import pytest

from app.research.wording import Wording
from app.text.catalogues import catalogued
from app.text.given.wording import Reasons

THE_SAME_IN_SOME = {"p. {number}", "{label}: {count}"}


def placeholders(phrase):
    return {name for _, name, *_ in Formatter().parse(phrase) if name}


@pytest.mark.parametrize("language", ["zh", "pt-BR", "es"])
def test_a_catalogue_has_every_phrase_with_its_placeholders(language):
    phrases = [each for each in (*astuple(Wording()), *astuple(Reasons())) if isinstance(each, str)]
    assert {each for each in phrases if catalogued(each, language) == each} <= THE_SAME_IN_SOME
    assert [each for each in phrases if placeholders(catalogued(each, language)) != placeholders(each)] == []
