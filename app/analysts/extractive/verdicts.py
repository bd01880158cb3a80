"""Verifying with no model: figures, quotations and words are compared, and nothing is understood."""

import re
from collections.abc import Sequence

from app.domain.judgements import Excerpt
from app.domain.verification import Allegation, Decision, Verifying
from app.text.given.checks import figure_faults, is_quoted_from, missing_amounts, quotations, sentence_with, working_in
from app.text.given.wording import Reasons, reasons_in
from app.text.inline import plain_text
from app.text.numbers import missing_numbers
from app.text.support import is_supported
from app.text.terms import terms

SAME_SENTENCE = 0.7  # of a claim's words, in one sentence of the source
NEARLY_VERBATIM = 0.9

_OWN_VIEW = re.compile(
    r"\b(?:I|[Mm]y|[Yy]our?|[Ww]e (?:recommend|suggest|think|believe|advise)|our (?:view|opinion|advice))\b"
    r"|^\W*(?:Please|Use|Consider|Avoid|Try|Do not|Don't|Make sure|Read|See|Run|Keep|Check|Let's)\b|[?？:：]\W*$"
    r"|\b(?:should|ought)\b|建议|我认为|我们认为|应该|不妨|你"
)
_NEGATION = re.compile(r"\b(?:not?|never|none|neither|cannot|without)\b|n['’]t\b|[不未没无非]", re.IGNORECASE)


def verify(verifying: Verifying) -> dict[int, Decision]:
    evidence, reasons = {each.id: each for each in verifying.evidence}, reasons_in(verifying.language)
    decisions = {each.number: _decide(each, evidence, reasons) for each in verifying.allegations}
    return {number: each.model_copy(update={"is_by_words": True}) for number, each in decisions.items()}


def _decide(claim: Allegation, evidence: dict[str, Excerpt], reasons: Reasons) -> Decision:
    if not claim.cites and _OWN_VIEW.search(claim.text):
        return Decision(verdict="no_claim")
    own = _against(claim, [evidence[key] for key in claim.cited], reasons)
    if own.verdict in ("supported", "contradicted"):
        return own
    # A figure turns up by chance in any long text, so a passage that nobody cited must also have the words.
    alike = [evidence[key] for key in claim.others if _share(claim.text, evidence[key].in_context) >= SAME_SENTENCE]
    others = (_against(claim, [each], reasons) for each in alike)
    settled = {each.verdict: each for each in reversed(list(others))}
    found = settled.get("supported") or (None if claim.cited else settled.get("contradicted"))
    return found or own.model_copy(update={"queries": [plain_text(claim.text)]})


def _against(claim: Allegation, passages: Sequence[Excerpt], reasons: Reasons) -> Decision:
    texts, quoted = [each.in_context for each in passages], quotations(claim.text)
    has_figures = bool(missing_amounts(claim.text, []))
    if not passages:
        is_checkable = has_figures or quoted
        return Decision(verdict="not_found") if is_checkable else _undecided(reasons)
    closest, sentence = _closest(claim.text, passages)
    is_same = _share(claim.text, sentence) >= SAME_SENTENCE
    faults = figure_faults(claim.text, working_in(claim.text, claim.working), [*texts, claim.setting], [])
    faults += [reasons.misquoted.format(quote=each) for each in quoted if not is_quoted_from(each, texts)]
    if is_same and not faults and _is_swapped(claim.text, sentence):
        faults = figure_faults(claim.text, [], [sentence], [])
    if faults and is_same and (quoted or missing_numbers(sentence, [claim.text])) and not claim.working:
        return Decision(verdict="contradicted", reason=" ".join(faults), evidence=[closest.id], says=sentence)
    if faults and (has_figures or quoted):
        return Decision(verdict="not_found", reason=" ".join(faults))
    is_turned = is_same and bool(_NEGATION.search(claim.text)) != bool(_NEGATION.search(sentence))
    if faults or is_turned or not (has_figures or quoted or is_supported(claim.text, texts)):
        return _undecided(reasons)
    reason = reasons.figures_hold if has_figures or quoted else reasons.words_hold
    grounds = [each.id for each in _needed(claim, closest, passages)]
    return Decision(verdict="supported", reason=reason, evidence=grounds, working=claim.working)


def _is_swapped(claim: str, sentence: str) -> bool:
    """The source's own sentence has another figure in the place of one that stands elsewhere in it."""
    is_verbatim = min(_share(claim, sentence), _share(sentence, claim)) >= NEARLY_VERBATIM
    return is_verbatim and bool(missing_amounts(claim, [sentence]) and missing_amounts(sentence, [claim]))


def _undecided(reasons: Reasons) -> Decision:
    return Decision(verdict="unchecked", reason=reasons.nothing_to_check)


def _closest(claim: str, passages: Sequence[Excerpt]) -> tuple[Excerpt, str]:
    sentences = [(each, each.text[slice(*sentence_with(claim, each.text)[0])]) for each in passages]
    return max(sentences, key=lambda pair: _share(claim, pair[1]))


def _needed(claim: Allegation, closest: Excerpt, passages: Sequence[Excerpt]) -> list[Excerpt]:
    """The closest, and each that adds one of its figures or quotations."""

    def lacking(held: Sequence[Excerpt]) -> int:
        texts = [each.in_context for each in held]
        figures = missing_numbers(" ; ".join([claim.text, *claim.working]), texts)
        return len(figures) + sum(not is_quoted_from(each, texts) for each in quotations(claim.text))

    needed = [closest]
    for passage in passages:
        needed += [passage] if lacking([*needed, passage]) < lacking(needed) else []
    return needed


def _share(claim: str, text: str) -> float:
    """Of its words, without its figures."""
    wanted = {term for term in terms(claim, "en") if not term[0].isdigit()}
    return len(wanted.intersection(terms(text, "en"))) / max(len(wanted), 2)
