import re
import shlex

import pytest

from app.research.advance import WORKFLOWS
from evals.harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


@pytest.mark.parametrize("kind", ["report", "answer", "verify"])
def test_the_architecture_names_every_step_of_the_graph(kind):
    page = (ROOT / "docs/architecture.md").read_text()
    steps = {node.split(":")[-1] for node in WORKFLOWS[kind].graph.get_graph(xray=True).nodes} - {
        "__start__",
        "__end__",
    }
    assert {step for step in steps if f"`{step}`" not in page} == set()


def test_the_readmes_first_command_answers_from_the_docs_with_nothing_configured(embedded):
    command = re.search(r"^uv run deepresearch (ask .*)", (ROOT / "README.md").read_text(), re.M)[1]
    embedded.without_model().environment |= {"TAVILY_API_KEY": "", "TAVILY_BASE_URL": ""}
    (embedded.folder / "docs").symlink_to(ROOT / "docs")

    finished = embedded.run(*shlex.split(command))

    assert finished.returncode == 0, finished.stderr
    assert re.search(r"## Summary\n\n.*checkpoint.*\[1\]", finished.stdout)
