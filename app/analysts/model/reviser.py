"""The author's edits: to mend what the check found, or to make the change that a follow-up asks for."""

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.listing import Role, briefing, lines, listed, passages
from app.analysts.model.replies import ReviseReply
from app.domain.judgements import Revising
from app.domain.languages import language_name
from app.text.edits import places, to_draft
from app.text.length import estimate_tokens

REPORT_SHARE = 0.4  # of the window; a longer report is shown only where it is to change
NEW_SECTION_TOKENS = 1_000


class Reviser(Role):
    async def revise(self, revising: Revising) -> dict[str, str]:
        sections = revising.sections
        due = {
            each.id for each in places(sections) if each.id in revising.faults or each.section_id in revising.changing
        }
        whole, part = to_draft(sections, labelled=True), to_draft(sections, labelled=True, only=due)
        fits = estimate_tokens(whole) <= REPORT_SHARE * (await self.client.room("writer")).window
        call = Call(
            role="writer",
            stage="report",
            system=prompts.REVISE,
            head=lines(
                briefing(revising.assignment, for_writing=True),
                f"<report>\n{whole if fits else part}\n</report>",
                "Passages:",
            ),
            items=passages(revising.evidence, by_id=True),
            tail=_task(revising),
            reply=ReviseReply,
            output_tokens=150 + estimate_tokens(part) * 3 // 2 + NEW_SECTION_TOKENS * bool(revising.changing),
            accept=lambda reply: "Make the change, with edits." if revising.changing and not reply.edits else None,
        )
        return {edit.id.strip("<> "): edit.text for edit in (await self.client.ask(call)).value.edits}


def _task(revising: Revising) -> str:
    assignment = revising.assignment
    asked = f"The user asks: {assignment.query}\nSections to change: {', '.join(revising.changing)}"
    return lines(
        listed("Faults", (f"<{key}> {reason}" for key, reason in revising.faults.items())),
        asked if revising.changing else "",
        f"Give your edits, in {language_name(assignment.language)}.",
    )
