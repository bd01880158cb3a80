"""A folder of firms' filings, and a model that reads whichever it is shown."""

import json
import re

import pytest

from evals import responder

FIRMS = {"Acme": (1775, "Oslo"), "Bolt": (321, "Lima"), "Cork": (48, "Porto")}
COLUMNS = {"staff": {"type": "integer"}, "city": {"type": "string"}, "founded": {"type": "integer"}}
NOT_STATED = "The filing gives no founding year."


def read_the_filing(request):
    reply, prompt = json.loads(responder.respond(request)), request["messages"][1]["content"]
    if "values" in reply and (found := re.search(r"employs (\d+) staff. .*? city of (\w+)", prompt)):
        said = {"/staff": int(found[1]), "/city": found[2]}
        reply["values"] = [{"pointer": key, "value": value, "formula": "", "cite": [1]} for key, value in said.items()]
        reply["missing"] = [{"pointer": "/founded", "reason": NOT_STATED}]
    return json.dumps(reply)


@pytest.fixture(scope="session")
def filings(tmp_path_factory):
    """No filing names its firm, so only `documents` can tell them apart."""
    folder = tmp_path_factory.mktemp("filings")
    for number, (staff, city) in enumerate(FIRMS.values()):
        text = f"# Annual report\n\nThe firm employs {staff} staff. It is based in the city of {city}.\n"
        (folder / f"filing-{number}.md").write_text(text)
    return folder


def rows_for(*firms):
    return [{"input": {"firm": firm}, "documents": [f"filing-{list(FIRMS).index(firm)}*"]} for firm in firms]
