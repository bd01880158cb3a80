"""E-mail, with its attachments."""

import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from email.utils import parsedate_to_datetime
from functools import partial
from typing import cast

from app.documents.content import Content, iso_date, joined, one_line
from app.documents.files import read_file
from app.documents.readers.archive import Enclosed, with_enclosed
from app.documents.readers.decoding import decode
from app.documents.readers.html.page import read_fragment
from app.documents.readers.text import plain_form
from app.domain.errors import UnreadableFile

LARGEST_LOGO = 20_000  # bytes

_FIELDS = ("Subject", "From", "To", "Cc", "Date")


def read(data: bytes) -> Content:
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), EmailMessage, policy=policy.default)
    if not message.keys():
        raise ValueError("it has no header")
    if message.get_content_type() == "multipart/encrypted" or message.get_param("smime-type") == "enveloped-data":
        raise UnreadableFile("it is encrypted; save a decrypted copy")
    fields = {name: str(message.get(name, "")) for name in _FIELDS}
    with suppress(ValueError):
        fields["Date"] = parsedate_to_datetime(fields["Date"]).isoformat(" ", "minutes")
    parts = list(_parts(message))
    bodies = [_body(part) for part in parts if _is_body(part)]
    return letter(fields, bodies, [file for part in parts if not _is_body(part) and (file := _attachment(part))])


def letter(fields: dict[str, str], bodies: list[Content], attachments: list[Enclosed]) -> Content:
    fields = fields | {"Attachments": ", ".join(each.name for each in attachments)}
    header = [f"{name}: {one_line(value)}" for name, value in fields.items() if value.strip()]
    text = joined([*header, "", *(body.text for body in bodies)])
    warnings = [warning for body in bodies for warning in body.warnings]
    content = Content(fields["Subject"], text, iso_date(fields["Date"]), warnings=warnings)
    return with_enclosed(content, attachments, "Attachment: ")


def _parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """Of several forms of the same text, the last, which is the richest."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    inner = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        inner = [each for each in inner if each.is_multipart() or (_is_body(each) and _bytes(each).strip())][-1:]
    for each in inner[:1] if part.get_content_subtype() == "signed" else inner:
        yield from _parts(each)


def _is_body(part: MIMEPart) -> bool:
    return part.get_content_type() in ("text/plain", "text/html") and not (part.is_attachment() or part.get_filename())


def _body(part: MIMEPart) -> Content:
    text = decode(_bytes(part), part.get_content_charset())
    return read_fragment(text) if part.get_content_subtype() == "html" else Content("", plain_form(text))


def _attachment(part: MIMEPart) -> Enclosed | None:
    kind, data = part.get_content_type(), _bytes(part)
    if kind.startswith("image/") and not part.is_attachment() and len(data) < LARGEST_LOGO:
        return None
    if (
        kind.startswith("text/") and (charset := part.get_content_charset("us-ascii")) != "us-ascii"
    ):  # a file cannot say
        data = decode(data, charset).encode("utf-8-sig")
    name = one_line(part.get_filename() or "unnamed")
    if kind == "message/rfc822":
        name = f"{name.removesuffix('.eml')}.eml"
    elif "." not in name:
        name += mimetypes.guess_extension(kind) or ""
    return Enclosed(name, len(data), partial(read_file, name, data))


def _bytes(part: MIMEPart) -> bytes:
    if part.is_multipart():
        return b"".join(each.as_bytes(policy=policy.SMTPUTF8) for each in cast(list[MIMEPart], part.get_payload()))
    return cast(bytes, part.get_payload(decode=True) or b"")
