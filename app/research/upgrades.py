"""Brings the state that an earlier release checkpointed up to this one's `VERSION`.

An upgrade sees plain JSON. It need not know where the run stood: the graph is entered again at the step that the
state itself calls for, so steps may be renamed, added or removed.
"""

from collections.abc import Callable

from app.domain.errors import ResearchError
from app.research.nodes import Json

VERSION = 2  # raise it when a release's state would no longer load, or no longer mean the same


class NewerRelease(ResearchError):
    def __init__(self) -> None:
        message = "A newer release started this run. Upgrade the workers, and then retry it."
        super().__init__(message, code="newer_version", retryable=True)


def upgraded(values: Json) -> Json:
    version = values.get("version", 1)
    if version > VERSION:
        raise NewerRelease
    for older in range(version, VERSION):
        values = _UPGRADES[older](values)
    return values | {"version": VERSION}


def _from_1(values: Json) -> Json:
    """Sections had a writer each. One author cannot use their drafts, and does its own arithmetic."""
    evaluation = values["evaluation"]
    return values | {
        "evaluation": evaluation
        | {"outline": [each["heading"] for each in evaluation["outline"]], "calculation": None},
        "calculations": list(values["calculations"]),
        "extraction": None,
        "inquiries": {index: _inquiry_from_1(inquiry) for index, inquiry in values["inquiries"].items()},
    }


def _inquiry_from_1(inquiry: Json) -> Json:
    """Every step was a round, and reading on in a source ranked it again. Its share is given anew when it sets out."""
    lookups = [{"words": inquiry["sub_question"]["question"], "source_id": key} for key in inquiry["read_on"]]
    return inquiry | {
        "moves": {"queries": inquiry["queries"], "follow": inquiry["follow"], "lookups": lookups},
        "results": {},
        "steps": inquiry["rounds"],
        "met": list(dict.fromkeys(passage[0] for passage in inquiry["seen"])),
    }


_UPGRADES: dict[int, Callable[[Json], Json]] = {1: _from_1}
