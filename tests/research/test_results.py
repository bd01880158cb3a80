import re

import pytest

FIRMS = "Alder Ltd employs 120 people and was founded in 1990. Birch Ltd employs 480 people and was founded in 2004."
QUERY = "How many people do Alder and Birch employ?"
FIRM = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "staff": {"type": ["integer", "null"]}, "site": {"type": "string"}},
    "required": ["name", "staff"],
}
SCHEMA = {
    "type": "object",
    "properties": {"firms": {"type": "array", "items": {"$ref": "#/$defs/firm"}}},
    "$defs": {"firm": FIRM},
}


def values(**by_pointer):
    return {"values": [{"pointer": pointer, "value": value, "cite": [1]} for pointer, value in by_pointer.items()]}


def table(columns, *rows, chart=""):
    lines = [columns, "---|" * (columns.count("|") + 1), *(f"{row} [e1]" for row in rows)]
    return "\n".join(f"| {line}" for line in lines) + (f"\n\n{{chart: {chart}}}" if chart else "")


def chart(report):
    return report.sections[0].blocks[0].chart


@pytest.fixture(autouse=True)
def _firms(lab):
    lab.pages(firms=FIRMS)
    lab.revise()


async def test_data_follows_the_schema_and_an_invented_value_is_null(lab):
    found = {"/firms/3/name": "Alder", "/firms/3/staff": "120", "/firms/7/name": "Birch", "/firms/7/staff": 999}
    lab.edit("Extract", values(**found, **{"/firms/3/secret": "x"}))

    thread = await lab.research(QUERY, output_schema=SCHEMA)

    assert thread.status == "completed"
    assert thread.report.data == {"firms": [{"name": "Alder", "staff": 120}, {"name": "Birch", "staff": None}]}
    assert thread.report.basis == {"/firms/0/name": ["e1"], "/firms/0/staff": ["e1"], "/firms/1/name": ["e1"]}
    assert '"staff"' in lab.prompts("Plan")[0]


async def test_a_required_value_that_was_not_found_makes_the_run_incomplete(lab):
    lab.edit("Extract", values(**{"/staff": 120}))

    thread = await lab.research(QUERY, output_schema=FIRM)

    assert (thread.status, thread.report.data) == ("incomplete", {"name": None, "staff": 120})
    assert "/name" in thread.warnings[0].message


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "items": {"type": "integer"}},
        {"type": "string"},
        {
            "type": "object",
            "properties": {"a/b": {"anyOf": [{"$ref": "#/$defs/firm"}, {"type": "null"}]}},
            "$defs": {"firm": FIRM},
        },
        {"type": "object", "properties": {"name": {"type": "string"}, "part": {"$ref": "#"}}},
    ],
)
async def test_other_shapes_of_schema_are_filled(lab, schema):
    thread = await lab.research(QUERY, output_schema=schema)
    assert thread.status == "completed"
    assert thread.report.data
    assert thread.report.basis


async def test_a_calculation_is_evidence_that_shows_its_code_and_inputs(lab):
    inputs = [{"name": "alder", "value": 120, "cite": 1}, {"name": "birch", "value": 480, "cite": 1}]
    lab.edit(
        "Calculate", {"calculations": [{"label": "Share", "inputs": inputs, "code": "round(birch ** 0.5 / alder, 3)"}]}
    )

    report = (await lab.research(f"Calculate: {QUERY}")).report

    quote = report.evidence[-1].quote
    assert all(part in quote for part in ("Share: 0.183", "alder = 120", "birch ** 0.5"))
    assert "Share: 0.183" in lab.prompts("Write")[0]


@pytest.mark.parametrize(
    ("value", "code"), [(777, "a * 2"), (120, "88_000 / a"), (120, "open('notes.txt').read() + str(a)")]
)
async def test_a_calculation_on_an_uncited_figure_or_on_a_file_is_refused(lab, value, code):
    formula = {"label": "Double", "inputs": [{"name": "a", "value": value, "cite": 1}], "code": code}
    lab.edit("Calculate", {"calculations": [formula]})

    thread = await lab.research(f"Calculate: {QUERY}")

    assert [warning.code for warning in thread.warnings] == ["calculation_failed"]
    assert "Double" not in thread.report.markdown


async def test_derived_figures_carry_their_working_and_may_build_on_each_other(lab):
    lab.write("Birch has 80%{=480/600} of their people [e1]. Together they employ 600{=120+480} [e1].")

    report = (await lab.research(QUERY)).report

    assert {claim.support for claim in report.claims} == {"supported"}
    assert report.claims[0].text == "Birch has 80% of their people."
    assert [each.formula for claim in report.claims for each in claim.working] == ["480/600", "120+480"]
    assert len(report.sources) == 1


async def test_a_formula_may_use_a_figure_that_is_cited_elsewhere_but_prose_may_not(lab):
    lab.pages(alder="Alder Ltd employs 120 people in its mill.", birch="Birch Ltd employs 480 people in its yard.")

    def report(_, prompt):
        alder, birch = (re.search(rf"(\[e\d+\]).*\n> {name}", prompt)[1] for name in ("Alder", "Birch"))
        return f"Alder has 120 people {alder}. Birch has 360{{=480-120}} more {birch}. Birch has 120 too {birch}."

    lab.edit("Write", report)
    claims = (await lab.research(QUERY)).report.claims
    assert [claim.support for claim in claims] == ["supported", "supported", "unsupported"]


@pytest.mark.parametrize("figure", ["700{=120+480}", "620{=140+480}", "777{=777}"])
async def test_working_that_is_wrong_or_starts_from_nothing_fails(lab, figure):
    lab.write(f"Together they employ {figure} people [e1].")
    (claim,) = (await lab.research(QUERY)).report.claims
    assert (claim.support, claim.working) == ("unsupported", [])


async def test_a_chart_appears_only_where_it_is_asked_for_and_shows_only_checked_figures(lab):
    rows = ["Firm | Founded | Staff", "Alder | 1990 | 120", "Birch|2004|480", "Cedar | 2004 | 9,000"]
    lab.write(table(*rows, chart="Staff"), table(*rows))

    drawn = chart((await lab.research(QUERY)).report)

    assert (drawn.kind, drawn.title) == ("bar", "Staff")
    assert [(point.label, point.value) for point in drawn.points] == [("Alder", 120), ("Birch", 480)]
    assert chart((await lab.research(QUERY)).report) is None


async def test_a_rows_rank_is_no_figure_to_be_found(lab):
    lab.write(table("Rank | Firm | Staff", "1 | Birch | 480", "2 | Alder | 120"))
    assert [claim.support for claim in (await lab.research(QUERY)).report.claims] == ["supported"] * 2


async def test_figures_by_year_make_a_line_in_order_of_time(lab):
    lab.pages(firms="Alder employed 120 people in 2023, 90 people in 2022 and 70 people in 2021.")
    lab.write(table("Year | Staff", "2023 | 120", "2022 | 90", "2021 | 70", chart="staff"))
    drawn = chart((await lab.research(QUERY)).report)
    assert (drawn.kind, [point.value for point in drawn.points]) == ("line", [70, 90, 120])
