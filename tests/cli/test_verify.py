"""The command, with no model: what code alone can check, and the exit status that gates a build."""

import json
import re

import pytest

ACCOUNTS = """# Acme's accounts

Acme sold 4,200 anvils in Norway in 2023. Its warehouse in Oslo holds 900 tonnes of steel.

The chair said that "demand for anvils has never been stronger" at the meeting.
"""
SOUND = "Acme sold 4,200 anvils in Norway in 2023 [1]. Morale is high among its competitors [1].\n\n"
SOURCES = "## Sources\n\n1. accounts.md\n"


@pytest.fixture
def verify(deepresearch, embedded, tmp_path):
    embedded.without_model()
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/accounts.md").write_text(ACCOUNTS)

    def run(text, *flags):
        (tmp_path / "draft.md").write_text(text + SOURCES)
        return deepresearch("verify", "draft.md", "--docs", "docs", *flags)

    return run


def test_a_sound_text_passes_and_is_told_how_little_was_checked(verify):
    finished = verify(SOUND)

    assert finished.code == 0
    assert "Figures, quotations and links were checked, and that is all" in finished.out
    assert "competitors. *(unchecked: Only a model can check it.)*" in finished.out


def test_a_wrong_figure_quotation_or_link_fails_the_build_at_its_line(verify, standin):
    text = (
        f"{SOUND}Its warehouse in Oslo holds 950 tonnes of steel [1].\n\n"
        'The chair said that "demand for anvils has never been weaker" at the meeting [1].\n\n'
        f"Acme has a [new logo]({standin.url}/page/gone) this year.\n\n"
        "Acme sold 900 anvils in Norway in 2023 [1].\n\nThe presses stamp an anvil every 2000 ms [1].\n\n"
    )

    finished = verify(text, "--format", "json")

    assert finished.code == 4
    faults = re.findall(r"^draft.md:(\d+: \w+)", finished.err, re.M)
    assert faults == ["3: contradicted", "5: contradicted", "7: dead_link", "9: contradicted", "11: not_found"]
    assert "The source says: “Its warehouse in Oslo holds 900 tonnes of steel.”" in finished.err
    assert "no_model" in [each["code"] for each in json.loads(finished.out)["warnings"]]
    assert verify(text, "--allow", "contradicted,dead_link,not_found").code == 0


def test_a_wrong_file_or_flag_is_not_a_failed_claim(deepresearch, verify):
    missing = deepresearch("verify", "nowhere.md")
    assert (missing.code, "nowhere.md" in missing.error) == (2, True)
    assert verify(SOUND, "--allow", "typos").code == 2
