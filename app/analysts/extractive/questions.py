"""Scope and plan without a model: the user's own sentences are the sub-questions."""

import re
from contextlib import suppress

from app.analysts.extractive.matching import names_in
from app.domain.judgements import Planning, Scope, Scoping
from app.domain.languages import language_tag
from app.domain.plan import Plan, SubQuestion
from app.domain.request import MIN_WORDS
from app.text.length import shorten
from app.text.prose import plain_prose, sentences_of
from app.text.terms import terms

LEAST_TERMS = 3  # for a sentence to be a sub-question by itself
QUERY_CHARS = 380
NAMES_SEARCHED = 2
_SHORTER = re.compile(r"\b(?:shorte[nr]|briefer|mais curt[oa]|más (?:cort[oa]|breve))\b|短一?[些点]|更短|简短", re.I)
_LONGER = re.compile(r"\b(?:longer|mais long[oa]|más larg[oa])\b|长一?[些点]|更长|详细", re.I)
_IN_LANGUAGE = re.compile(r"\b(?:in|into|em|en) (\w{4,})|[用成](\w{1,4}?[文语])", re.I)
_COURTESY = re.compile(
    r"\b(?:please|now|can|could|you|make|write|translate|it|this|that|the|report|a|bit|little|much|and|thanks|por favor"
    r"|agora|ahora|faça|hazlo|traduz\w*|traduc\w*|o|el|relatório|informe|um pouco|un poco|e|y)\b"
    r"|[请再把写改翻译报告一点些吧]",
    re.I,
)
_LIST_MARKER = re.compile(r"^\s*(?:[-*•]|\d+[.)、])\s*", re.M)


def scope(scoping: Scoping) -> Scope:
    asked = [turn.content for turn in scoping.conversation if turn.role == "user"]
    if scoping.earlier_words is None:
        return Scope(brief="\n".join(asked), language=scoping.language)
    brief = "\n".join(text for text in asked if not _only_restyles(text)) or asked[-1]
    wish = asked[-1] if _only_restyles(asked[-1]) else ""
    factor = 0.5 if _SHORTER.search(wish) else 2 if _LONGER.search(wish) else None
    words = max(int(scoping.earlier_words * factor), MIN_WORDS) if factor else None
    return Scope(brief=brief, language=_language_named(wish) or scoping.language, words=words)


def plan(planning: Planning) -> Plan:
    if planning.feedback:
        is_whole_list = len(_LIST_MARKER.findall(planning.feedback)) > 1
        kept = planning.current.sub_questions if planning.current and not is_whole_list else []
        return Plan(sub_questions=[*kept, *_sub_questions(planning.feedback)])
    if planning.known and _only_restyles(planning.assignment.query):
        return Plan(sub_questions=[])
    return Plan(sub_questions=_sub_questions(planning.assignment.query))


def _sub_questions(text: str) -> list[SubQuestion]:
    """Several questions are researched apart. Anything else stays whole, since its sentences lean on each other."""
    is_list = len(_LIST_MARKER.findall(text)) > 1
    text = _LIST_MARKER.sub("", text)
    parts = text.splitlines() if is_list else [each for each in sentences_of(text) if each.endswith(("?", "？"))]
    parts = [part for part in parts if len(terms(part)) >= (1 if is_list else LEAST_TERMS)]
    questions = [plain_prose(part) or part for part in (parts if len(parts) > 1 else [text])]
    return [SubQuestion(question=each, queries=first_queries(each), sources_needed=1) for each in questions]


def first_queries(question: str) -> list[str]:
    """The whole question, and then what it names, which the rest of its words may drown."""
    return [shorten(question, QUERY_CHARS), *sorted(names_in(question), key=len, reverse=True)[:NAMES_SEARCHED]]


def _only_restyles(message: str) -> bool:
    """Whether a follow-up asks for the same findings in another length or language."""
    rest = _LONGER.sub("", _SHORTER.sub("", _IN_LANGUAGE.sub("", message) if _language_named(message) else message))
    return rest != message and not any(map(str.isalnum, _COURTESY.sub("", rest)))


def _language_named(message: str) -> str | None:
    for found in _IN_LANGUAGE.finditer(message):
        with suppress(ValueError):
            return language_tag(found[1] or found[2])
    return None
