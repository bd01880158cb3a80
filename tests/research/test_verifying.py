"""Code holds a verifier's decisions to the passages, whatever the model says."""

import re

import pytest

from app.domain.request import Budget
from tests.research.conftest import TENANT

ACME = "Acme's revenue was $1,775 million in 2023, after $1,011 million in 2022.\nAcme builds its anvils in Oslo."
BOLT = "Bolt employs 321 welders at its shipyard in Bergen."


@pytest.fixture
def link(lab):
    lab.pages(**{"acme.html": ACME, "bolt.html": BOLT})
    return lambda name: f"[1]({lab.standin.url}/page/{name}.html)"


def verdicts(thread):
    return [claim.verdict for claim in thread.report.claims]


def supporting(**grounds):
    """A model that finds every sentence supported: by the first passage, unless `n2=…` gives other grounds."""

    def reply(_, prompt):
        numbers = re.findall(r"^Sentence (\d+):", prompt, re.M)
        supported = [{"n": int(each)} | grounds.get(f"n{each}", {"passages": [1]}) for each in numbers]
        return {"failed": [], "supported": supported}

    return reply


async def test_a_true_claim_with_the_wrong_source_is_told_where_it_is(lab, link):
    thread = await lab.verify(f"Acme builds its anvils in Oslo. {link('acme')}\n\n{BOLT} {link('acme')}")

    right, wrong = thread.report.claims
    assert (right.verdict, wrong.verdict, wrong.wrong_source) == ("supported", "partial", True)
    assert "it is in 127.0.0.1/page/bolt.html" in wrong.reason
    assert {"Bolt" in query for query in lab.queries()} == {True}


async def test_a_model_cannot_pass_a_figure_a_sum_or_a_quotation_that_the_source_lacks(lab, link):
    claims = [
        "Acme's revenue grew 76% in 2023.",
        "Acme's revenue grew 43% in 2023.",
        "Acme's revenue was $1,775 billion in 2023.",
        'Acme says that it "builds the best of its anvils in Oslo".',
        "Acme builds anvils in Oslo.",
    ]
    worked = [{"passages": [1], "working": [f"{figure} = (1775-1011)/1011"]} for figure in ("76%", "43%")]
    lab.edit("Verify", supporting(n1=worked[0], n2=worked[1], n5={"passages": [99]}))

    thread = await lab.verify("\n\n".join(f"{each} {link('acme')}" for each in claims))

    assert verdicts(thread) == ["supported", "partial", "partial", "partial", "not_found"]
    assert thread.report.claims[0].working[0].formula == "(1775-1011)/1011"


async def test_a_summary_is_judged_again_when_the_claim_that_it_rests_on_falls(lab, link):
    conceded = {"supported": [], "failed": [{"n": 2, "verdict": "contradicted", "passages": [1]}]}
    believed = supporting(n2={"follows": [1]})
    lab.edit("Verify", lambda _, prompt: conceded if "Sentence 1 is partial" in prompt else believed(_, prompt))

    thread = await lab.verify(f"Acme's revenue was $9,000 million. {link('acme')}\n\n# So\n\nAcme has $9,000 million.")

    assert verdicts(thread) == ["partial", "contradicted"]
    assert "$1,775 million" in thread.report.claims[1].reason


async def test_pages_that_are_cited_by_name_alone_are_found_and_read(lab, link):
    text = f"{BOLT} [1]\n\nZebras roam the plains. [2]\n\nSo do quaggas, mostly. [3]\n\n"

    thread = await lab.verify(f"{text}Sources\n\nAll were read in May.\n\n1. bolt.html\n2. acme.html\n3. lost.pdf")

    assert verdicts(thread) == ["supported", "not_found", "dead_link"]
    assert [(each.code, each.message[:10]) for each in thread.warnings] == [("citation_not_read", "“lost.pdf”")]


async def test_what_the_budget_left_unchecked_is_no_fault_and_a_retry_checks_it(lab, link):
    thread = await lab.verify(f"{BOLT} {link('bolt')}\n\n" * 100, budget=Budget(max_tokens=10_000))

    assert (thread.status, thread.stop_reason) == ("incomplete", "budget")
    assert {claim.support for claim in thread.report.claims} == {"supported", "unchecked"}
    assert not any(claim.has_failed for claim in thread.report.claims)

    await lab.threads.retry(TENANT, thread.thread_id, Budget(max_tokens=100_000))
    thread = await lab.threads.get(TENANT, thread.thread_id, wait=60)

    assert (thread.status, verdicts(thread), thread.warnings) == ("completed", ["supported"] * 100, [])


async def test_a_search_that_is_down_is_not_taken_for_nothing_found(lab, link):
    lab.standin.script("search", status=401)

    thread = await lab.verify(BOLT)

    assert (thread.status, thread.report.claims[0].support) == ("incomplete", "unchecked")


async def test_a_question_can_be_asked_afterwards(lab, link):
    verified = await lab.verify(f"{BOLT} {link('bolt')}")

    thread = await lab.say(verified, "Where does Acme build its anvils?", mode="answer")

    assert (thread.status, "Oslo" in thread.report.markdown) == ("completed", True)
    assert (await lab.threads.report(TENANT, thread.thread_id)).text == verified.report.text
