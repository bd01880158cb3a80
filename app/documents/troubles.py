"""What a run is told of the files that could not be read, or not whole."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from app.documents.content import listed
from app.documents.search import matching
from app.domain.errors import UnreadableFile
from app.domain.notice import Notice

Troubles = Mapping[str, Sequence[Notice]]  # by the file's name

UNSUPPORTED = "unsupported_file"
MOST_WARNINGS = 20

_SUMMARIES = {
    UnreadableFile.code: "cannot be read",
    UNSUPPORTED: "are of types that are not supported",
    "read_by_ocr": "were read by OCR",
    "encoding_guessed": "have an encoding that was guessed",
}
_GRAVEST_FIRST = (UnreadableFile.code, "partly_read")


def summarised(troubles: Troubles, documents: Sequence[str] = ()) -> list[Notice]:
    """The gravest in full, and then one warning for each kind, with the files' names. `documents` is the request's."""
    told = [(name, notice) for name in matching(documents, sorted(troubles)) for notice in troubles[name]]
    told.sort(key=lambda each: (*_GRAVEST_FIRST, each[1].code).index(each[1].code))
    whole = len(told) if len(told) <= MOST_WARNINGS + 1 else MOST_WARNINGS
    rest: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for name, notice in told[whole:]:
        rest[notice.code][name] = None
    return [*(notice for _, notice in told[:whole]), *(_summary(code, list(names)) for code, names in rest.items())]


def _summary(code: str, names: list[str]) -> Notice:
    trouble = _SUMMARIES.get(code, "have parts that were not read")
    return Notice(code=code, message=f"More files {trouble} ({len(names):,}): {listed(names)}")
