import json

import pytest

from app.domain.errors import WrongState
from app.domain.request import Budget
from evals.harness.service import running
from tests.research.conftest import TENANT, Lab

ACCOUNTS = """Acme makes anvils. The firm is based in Oslo. Its accounts are in millions of dollars:
| Item | 2023 | 2022 |
| Revenue | 1,775 | 1,011 |
| Total assets | 5,926 | 5,555 |"""
GROWTH = "How fast did Acme's revenue grow in 2023?"
SCHEMA = {
    "type": "object",
    "properties": {"growth_percent": {"type": "number"}, "city": {"type": "string"}, "staff": {"type": "integer"}},
    "required": ["growth_percent", "city", "staff"],
}


def codes(thread):
    return [warning.code for warning in thread.warnings]


def in_turn(*replies):
    remaining = iter(replies)
    return lambda *_: next(remaining, replies[-1])


def value(pointer, said, formula=""):
    return {"pointer": pointer, "value": said, "formula": formula, "cite": [1]}


async def test_a_simple_fact_takes_three_small_calls(lab):
    thread = await lab.research(mode="answer")

    assert (thread.kind, thread.status, thread.warnings) == ("answer", "completed", [])
    assert "lock_timeout" in thread.report.claims[0].text
    assert {claim.support for claim in thread.report.claims} == {"supported"}
    assert len(thread.report.sections) == 1
    assert {each.id for each in thread.report.evidence} == {key for c in thread.report.claims for key in c.evidence}
    assert thread.usage.model_calls == 3
    assert thread.usage.input_tokens + thread.usage.output_tokens < 6_000


async def test_a_hard_one_looks_further_and_sees_what_it_kept(lab):
    lab.pages(acme=ACCOUNTS, bolt="Bolt had 321 employees.")
    look_on = {"found": False, "answer": "", "keep": [1], "queries": ["Bolt employees"]}
    lab.edit("Answer", in_turn(look_on, {"answer": "Revenue was $1,775 million [e1]. Bolt had 321 employees [e2]."}))

    thread = await lab.research(GROWTH, mode="answer")

    assert lab.queries() == [GROWTH, "Bolt employees"]
    assert [claim.support for claim in thread.report.claims] == ["supported", "supported"]
    assert len(thread.report.sources) == 2


async def test_moves_that_cannot_be_made_end_in_an_answer(lab):
    def repeat_the_query(reply, prompt):
        return None if "last step" in prompt else {"found": False, "answer": "", "keep": [1], "queries": [GROWTH]}

    lab.pages(acme=ACCOUNTS)
    lab.edit("Answer", repeat_the_query)

    thread = await lab.research(GROWTH, mode="answer")

    assert (thread.status, lab.queries(), len(lab.prompts("Answer"))) == ("completed", [GROWTH], 2)
    assert thread.report.claims


async def test_wrong_working_is_revised(lab):
    lab.pages(acme=ACCOUNTS)
    lab.edit("Answer", {"answer": "Revenue grew 43%{=(1775-1011)/1011} [e1]."})
    lab.revise(n1="Revenue grew 76%{=(1775-1011)/1011} [e1].")

    [claim] = (await lab.research(GROWTH, mode="answer")).report.claims

    assert (claim.text, claim.support) == ("Revenue grew 76%.", "supported")
    assert claim.working[0].formula == "(1775-1011)/1011"


async def test_not_found_is_completed_and_says_where_it_looked(lab):
    lab.pages(acme=ACCOUNTS)
    lab.edit("Answer", {"found": False, "answer": "I found no count of staff."})

    thread = await lab.research("How many staff does Acme have?", mode="answer")

    assert (thread.status, codes(thread), thread.report.claims) == ("completed", ["not_found"], [])
    assert "## Answer\n\nNot found.\n\nI found no count of staff." in thread.report.markdown
    assert "Searched for: “How many staff does Acme have?”" in thread.report.markdown
    assert "Read in: Acme" in thread.report.markdown


async def test_a_search_that_fails_is_no_not_found_and_can_be_retried(lab):
    lab.standin.script("search", status=400)
    failed = await lab.research(mode="answer")
    assert (failed.status, failed.error.code) == ("failed", "search_failed")

    lab.standin.clear_rules()
    assert (await lab.retry(failed)).status == "completed"
    assert len(lab.prompts("Aim")) == 1


async def test_a_budget_that_stops_the_looking_makes_it_incomplete(lab):
    def search_on(reply, prompt):
        last = {"found": False, "answer": "I found nothing."}
        return last if "last step" in prompt else last | {"queries": [f"lock timeout {'x' * len(lab.queries())}"]}

    lab.edit("Answer", search_on)
    thread = await lab.research(mode="answer", budget=Budget(max_tokens=10_000))
    assert (thread.status, thread.stop_reason) == ("incomplete", "budget")

    del lab.edits["Answer"]
    await lab.threads.retry(TENANT, thread.thread_id, Budget(max_tokens=40_000))
    thread = await lab.threads.get(TENANT, thread.thread_id, wait=60)
    assert (thread.status, thread.warnings) == ("completed", [])


async def test_a_question_about_a_report_leaves_it_in_place(lab):
    first = await lab.research(output_schema={"type": "object", "properties": {"setting": {"type": "string"}}})
    searches = len(lab.queries())

    asked = await lab.say(first, "Which setting aborts the statement?", mode="answer")

    assert (asked.kind, asked.report.data, len(lab.queries())) == ("answer", None, searches)
    assert asked.report.claims[0].support == "supported"
    assert first.report.claims[0].text in lab.prompts("Answer")[0]
    assert await lab.threads.report(TENANT, first.thread_id) == first.report
    again = await lab.say(asked, "Make it shorter")
    assert (again.kind, again.request.output_schema) == ("report", first.request.output_schema)


async def test_a_thread_that_waits_takes_no_question(lab):
    waiting = await lab.research("What is XQZ?")
    with pytest.raises(WrongState, match="waits for a reply"):
        await lab.say(waiting, "What is a lock?", mode="answer")


async def test_with_a_schema_there_are_values_with_short_quotes_and_no_prose(lab):
    lab.pages(acme=ACCOUNTS)
    values = [value("/growth_percent", 75.6, "(1775-1011)/1011*100"), value("/city", "Oslo")]
    lab.edit("Data", {"values": values, "missing": [{"pointer": "/staff", "reason": "The accounts give no count."}]})

    thread = await lab.research(GROWTH, mode="answer", output_schema=SCHEMA)

    report = thread.report
    quotes = {each.id: each.quote for each in report.evidence}
    assert (thread.status, thread.usage.model_calls, report.sections, report.claims) == ("completed", 3, [], [])
    assert report.data == {"growth_percent": 75.6, "city": "Oslo", "staff": None}
    assert {pointer: [quotes[key] for key in keys] for pointer, keys in report.basis.items()} == {
        "/growth_percent": ["| Revenue | 1,775 | 1,011 |"],
        "/city": ["The firm is based in Oslo."],
    }
    assert report.formulas == {"/growth_percent": "(1775-1011)/1011*100"}
    assert report.reasons == {"/staff": "The accounts give no count."}
    assert json.loads((await lab.threads.messages(TENANT, thread.thread_id))[-1].content) == report.data


async def test_a_value_that_fails_goes_back_once_and_then_says_why(lab):
    lab.pages(acme=ACCOUNTS)
    first = [value("/growth_percent", 43, "(1775-1011)/1011*100"), value("/staff", 640)]
    second = [value("/growth_percent", 76, "(1775-1011)/1011*100"), value("/staff", 650)]
    lab.edit("Data", in_turn({"values": first}, {"values": second}))

    report = (await lab.research(GROWTH, mode="answer", output_schema=SCHEMA)).report

    assert report.data == {"growth_percent": 76, "city": None, "staff": None}
    assert "650" in report.reasons["/staff"]
    assert len(lab.prompts("Data")) == 2


async def test_with_no_model_it_quotes(embedded, standin):
    async with running(embedded.without_model().settings()) as service:
        lab = Lab(service, standin)
        found = await lab.research(mode="answer")
        lost = await lab.research("Who painted the ceiling of the Sistine Chapel?", mode="answer")

    assert found.report.claims[0].text.startswith("The lock_timeout setting aborts")
    assert len(found.report.claims) <= 3
    assert (lost.status, codes(lost), lost.report.claims) == ("completed", ["not_found"], [])


@pytest.mark.parametrize(("language", "calls"), [("es", 3), ("fr", 4)])
async def test_another_language_costs_at_most_one_small_call(lab, language, calls):
    lab.edit("Answer", {"answer": "`lock_timeout` [e1]."})
    thread = await lab.research(mode="answer", language=language)
    assert (thread.report.language, thread.usage.model_calls) == (language, calls)


async def test_a_value_finds_its_field_however_the_model_spells_it(lab):
    lab.pages(acme=ACCOUNTS)
    fields = {"Revenue/year": {"type": "array"}, "Home city": {"type": "string"}, "P/E": {"type": "number"}}
    said = [value("/Revenue/year/0", 1775), value("/home_city", "Oslo")]
    lab.edit("Data", {"values": said, "missing": [{"pointer": "/P/E", "reason": "No price is given."}]})

    thread = await lab.research(GROWTH, mode="answer", output_schema={"type": "object", "properties": fields})

    assert thread.report.data == {"Revenue/year": [1775], "Home city": "Oslo"}
    assert thread.report.reasons == {"/P~1E": "No price is given."}
