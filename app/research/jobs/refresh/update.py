"""Update: the earlier report is edited and its data filled again. All that rests on changed evidence is checked."""

import json
from dataclasses import replace

from app.domain.errors import ModelError
from app.domain.ports import Services
from app.domain.refresh import Updating
from app.domain.report import Section, Sentence
from app.research.effort import effort_for
from app.research.excerpts import excerpts_of, within_chars
from app.research.jobs.refresh.state import RefreshState, earlier_report
from app.research.judging import judge
from app.research.reporting.fill import check_values, evidence_chars, extract
from app.research.reporting.translate import translate_phrases
from app.research.reporting.write import authored
from app.research.state import Draft, Extraction
from app.research.wording import refreshes_phrases, wording_for
from app.text.edits import places
from app.text.length import count_words

MOST_EDITED_WORDS = 1_500  # past this, and past half of the report, writing it anew is surer and no dearer
LEAST_EVIDENCE_CHARS = 40_000


async def translate(state: RefreshState, services: Services) -> None:
    await translate_phrases(refreshes_phrases(state.assignment.language), state, services)


async def update(state: RefreshState, services: Services) -> None:
    draft = state.draft = _earlier_draft(state, services)
    cited = {each.id: each.sentence.evidence for each in places(draft.sections) if each.sentence}
    resting = [[key for key, ids in cited.items() if not set(ids).isdisjoint(touched)] for touched in state.touched]
    needed = [key for change in state.to_work_in for key in change.evidence]
    needed += [key for ids in resting for sentence in ids for key in cited[sentence]]
    evidence = {key: state.evidence[key] for key in needed if key in state.evidence}
    chars = max(effort_for(services.job.request).evidence_chars, LEAST_EVIDENCE_CHARS)
    shown = await excerpts_of(within_chars(evidence, chars), services)
    updating = Updating(state.assignment, draft.title, draft.sections, state.to_work_in, resting, shown)
    if draft.is_digest:
        part = await services.tools.extractive.update(updating)
    else:
        judged = await judge(services, "report", lambda analyst: analyst.update(updating), (ModelError,))
        part, draft.halt = judged.value, judged.halt
    draft.title, draft.sections = part.title, _to_be_checked(part.sections, state)


def is_past_editing(state: RefreshState, services: Services) -> bool:
    touched, claims = {key for keys in state.touched for key in keys}, earlier_report(services.job).claims
    words = sum(count_words(claim.text) for claim in claims if not touched.isdisjoint(claim.evidence))
    is_mostly_touched = words > max(MOST_EDITED_WORDS, sum(count_words(each.text) for each in claims) / 2)
    return bool(state.evidence) and (is_mostly_touched or (not claims and services.job.request.mode == "report"))


async def start_over(state: RefreshState, services: Services) -> None:
    """The author is also shown the earlier report, and must know better than to trust it."""
    titles = dict.fromkeys(change.title for change in state.to_work_in)
    changes = [f"“{title}” has changed since the earlier report. Go by the passages." for title in titles]
    state.assignment = replace(state.assignment, changes=changes)


def _earlier_draft(state: RefreshState, services: Services) -> Draft:
    """Without code's own remarks, which are given again if they still hold."""
    earlier, wording = earlier_report(services.job), wording_for(state)
    sections = [section.model_copy(deep=True) for section in authored(earlier.sections)]
    is_digest = any(each.text == wording.digest for section in sections for each in section.sentences)
    for block in (block for section in sections for block in section.blocks):
        block.sentences = [each for each in block.sentences if each.text not in (wording.digest, wording.not_found)]
    sections = sections or [Section(heading="", role="summary", blocks=[])]  # for the author to fill
    return Draft(title=earlier.title, sections=sections, parts=1, is_digest=is_digest)


def _to_be_checked(sections: list[Section], state: RefreshState) -> list[Section]:
    """A sentence that has lost all its evidence goes: with no citation, it could pass for the author's own words."""
    touched, withdrawn = {key for keys in state.touched for key in keys}, set(state.withdrawn)
    for section in sections:
        for block in section.blocks:
            block.sentences = [each for each in block.sentences if not each.evidence or set(each.evidence) - withdrawn]
        section.blocks = [block for block in section.blocks if block.sentences or block.code]
        for sentence in section.sentences:
            _reopen(sentence, touched, withdrawn)
    followers = [*sections[1:], None]
    return [
        one for one, then in zip(sections, followers, strict=False) if one.blocks or (then and then.level > one.level)
    ]


def _reopen(sentence: Sentence, touched: set[str], withdrawn: set[str]) -> None:
    if not touched.isdisjoint(sentence.evidence):
        sentence.support, sentence.reason = "unchecked", ""
    if sentence.kind == "remark":  # it may repeat a figure that no longer stands, and must then show its mark
        sentence.kind = "fact"
    for cited in (sentence, *sentence.parts):
        cited.evidence = [key for key in cited.evidence if key not in withdrawn]


async def refill(state: RefreshState, services: Services) -> None:
    """It is shown the earlier values, or a caller would see differences where nothing has changed."""
    earlier = earlier_report(services.job)
    needed = [
        key for keys in (*(each.evidence for each in state.to_work_in), *(earlier.basis or {}).values()) for key in keys
    ]
    evidence = {key: state.evidence[key] for key in [*needed, *state.evidence] if key in state.evidence}
    data = json.dumps(earlier.data, ensure_ascii=False)
    brief = (
        f"{state.assignment.brief}\nThe earlier values, each to be kept as it is if the passages still give it: {data}"
    )
    state.extraction = Extraction(
        assignment=replace(state.assignment, brief=brief), evidence=evidence, chars=evidence_chars(services)
    )
    if evidence:
        await extract(state.extraction, services)
    state.extraction.assignment = state.assignment


async def check_data(state: RefreshState, services: Services) -> None:
    assert state.extraction
    await check_values(state.extraction, services)
