"""A file that is to be verified, as Markdown with its links and footnotes."""

import re
from functools import partial

from app.documents.apart import is_slight, read_apart
from app.documents.files import MAX_FILE_BYTES, check_size, read_file, suffix_of
from app.documents.links import keeping_links
from app.domain.errors import UnreadableFile
from app.domain.strings import storable
from app.domain.verification import Given

_AS_WRITTEN = (".md", ".markdown", ".mdx", ".txt", ".text")  # so that offsets are the author's own
_LINE_END = re.compile(r"(?P<kept>^```\n.*?\n```$|\|\n(?=\|))|\n+", re.DOTALL | re.MULTILINE)


async def read_given_file(name: str, data: bytes) -> Given:
    """Raises UnreadableFile or TooLarge."""
    check_size(name, len(data), MAX_FILE_BYTES)
    return await read_apart(name, len(data), partial(_read, name, data), in_thread=is_slight(name, len(data)))


def _read(name: str, data: bytes) -> Given:
    if suffix_of(name) in _AS_WRITTEN:
        from app.documents.readers.decoding import as_text  # which is slow to import

        try:
            content = as_text(data)
        except UnreadableFile as error:
            raise UnreadableFile(f"{name} cannot be read: {error.message}") from error
        return Given(text=storable(content.text), warnings=content.warnings)
    with keeping_links():
        content = read_file(name, data)
    # The stored form has a paragraph on each line, and Markdown an empty line between them.
    return Given(text=_LINE_END.sub(lambda found: found["kept"] or "\n\n", content.text), warnings=content.warnings)
