"""Hyperlinks, which readers leave out of a document's text unless it is the citations that are wanted."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote

_ARE_KEPT = ContextVar("links", default=False)
_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"(?:\s+\\+l\s+"([^"]+)")?')


@contextmanager
def keeping_links() -> Iterator[None]:
    token = _ARE_KEPT.set(True)
    try:
        yield
    finally:
        _ARE_KEPT.reset(token)


def are_links_kept() -> bool:
    return _ARE_KEPT.get()


def link_marks(target: str) -> tuple[str, str]:
    """What goes before and after a link's words, as in Markdown."""
    if not (target and are_links_kept()) or target.startswith(("#", "mailto:", "javascript:")):
        return "", ""
    return "[", f"]({quote(target.strip(), safe='/:?#@!$&+,;=%~')})"


def field_target(instruction: str) -> str:
    """Where one of Word's fields leads, if it is a link."""
    found = _FIELD.match(instruction)
    return "#".join(filter(None, found.groups())) if found else ""
