import re

import pytest

from evals.responder import WORKLOAD_QUERY

RUNBOOK = """\
# Limiting lock waits

**Set `lock_timeout`. It aborts a statement that waits too long** [e1].

## Steps

1. Pick a limit. I would start at 5{mine} seconds.
2. Set it for the session [e1]:

   ```sql
   SET lock_timeout = '5s';
   ```
3. Retry what fails.

### Settings

| Setting | Aborts |
|---|---|
| `lock_timeout` | A wait for a lock [e1] |
"""


def drafted(events):
    text = ""
    for event in events:
        text = text[: event["offset"]] + event["text"]
    return text


async def test_steps_code_and_cited_cells_reach_the_report(lab):
    lab.write(RUNBOOK)

    report = (await lab.research()).report

    opening, steps, settings = report.sections
    assert [each.text for each in opening.sentences] == [
        "**Set `lock_timeout`.**",
        "**It aborts a statement that waits too long**.",
    ]
    assert [(block.start, block.depth, block.code) for block in steps.blocks] == [
        (1, 0, None),
        (1, 1, "SET lock_timeout = '5s';"),
        (3, 0, None),
    ]
    assert (settings.level, [cell.evidence for cell in settings.sentences[0].parts]) == (3, [[], ["e1"]])
    assert "SET lock_timeout = '5s';" in lab.prompts("Check")[0]
    assert {claim.support for claim in report.claims} == {"supported"}


async def test_the_draft_streams_without_marks_before_its_checked_sections(lab):
    lab.write(RUNBOOK)

    thread = await lab.research()

    names = [event.name async for event in lab.threads.events("default", thread.thread_id, 0)]
    assert names.index("draft") < names.index("section")
    assert drafted(await lab.events(thread, "draft")).strip() == re.sub(r" \[e1\]|\{mine\}", "", RUNBOOK).strip()
    assert [event["index"] for event in await lab.events(thread, "section")] == [0, 1, 2]


async def test_a_draft_that_is_written_again_replaces_the_first(lab):
    lab.write("A first try, which cites nothing.\n", RUNBOOK)
    assert drafted(await lab.events(await lab.research(), "draft")).startswith("# Limiting lock waits")


async def test_a_follow_up_on_one_section_changes_only_that_section(lab):
    lab.write(RUNBOOK)
    first = await lab.research()
    lab.revise(s2="Set it, and retry what fails [e1].", s3="", n1="Do nothing.")

    second = await lab.say(first, "Shorten the second section")

    before, after = first.report.sections, second.report.sections
    assert (after[0], after[2], second.report.title) == (before[0], before[2], first.report.title)
    assert (after[1].heading, [each.text for each in after[1].sentences]) == (
        "Steps",
        ["Set it, and retry what fails."],
    )
    assert (len(lab.prompts("Write")), second.usage.searches, "Claim 2" in lab.prompts("Check")[-1]) == (1, 0, False)


async def test_the_workloads_faults_are_each_rewritten_once(lab):
    report = (await lab.research(WORKLOAD_QUERY)).report
    assert (len(lab.prompts("Revise")), {claim.support for claim in report.claims}) == (1, {"supported"})


async def test_chinese_gets_more_characters_than_english_gets_words(lab):
    await lab.research()
    await lab.research(language="zh")
    words, characters = (int(re.search(r"at most (\d+)", prompt)[1]) for prompt in lab.prompts("Write"))
    assert characters == pytest.approx(1.7 * words, abs=1)


class TestSmallWindow:
    @pytest.fixture
    def deployment(self, deployment):
        deployment.environment["RESEARCH_CONTEXT_WINDOW"] = "4096"
        return deployment

    async def test_the_same_author_writes_in_parts_that_know_what_came_before(self, lab):
        thread = await lab.research(WORKLOAD_QUERY)

        first, *later = lab.prompts("Write")
        shown = {key for prompt in (first, *later) for key in re.findall(r"^\[(e\d+)\]", prompt, re.M)}
        assert thread.status == "completed"
        assert later
        assert all("Your report so far" in prompt for prompt in later)
        assert shown == {evidence.id for evidence in thread.report.evidence}
        assert [section.role for section in thread.report.sections].count("summary") == 1
