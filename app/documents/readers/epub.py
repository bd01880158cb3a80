"""E-books: each chapter in reading order."""

from app.documents.content import Content, iso_date, joined
from app.documents.readers.decoding import decode_markup
from app.documents.readers.html.page import read_fragment
from app.documents.readers.office import Package, beside
from app.documents.readers.runs import Omissions
from app.domain.errors import UnreadableFile

_LONGEST_STYLES = 100_000


def read(data: bytes) -> Content:
    package, omissions = Package(data), Omissions()
    path = package.xml("META-INF/container.xml").findall("rootfiles/rootfile")[0].attrib["full-path"]
    book = package.xml(path)
    items = {each.get("id"): each for each in book.iterfind("manifest/item") if each.get("properties") != "nav"}
    files = {name: beside(path, each.get("href", "")) for name, each in items.items()}
    chapters = [files[name] for each in book.iterfind("spine/itemref") if (name := each.get("idref")) in files]
    locked = {
        beside("", each.get("URI", "")) for each in package.xml("META-INF/encryption.xml").iter("CipherReference")
    }
    if locked.intersection(chapters):
        raise UnreadableFile("it is encrypted against copying")
    sheets = (package.read(file) for file in files.values() if file.endswith(".css") and file in package)
    styles = b"".join(sheets)[:_LONGEST_STYLES].decode("latin-1")
    texts = []
    for chapter in chapters:
        if chapter not in package:
            omissions.add(f"the chapter {chapter} is missing")
            continue
        content = read_fragment(decode_markup(package.read(chapter)), styles)
        texts += [content.text, ""]
        for warning in content.warnings:
            omissions.add(warning.message)
    dates = (
        each.text or "" for each in book.iterfind("metadata/date") if each.get("event", "publication") == "publication"
    )
    return Content(
        book.findtext("metadata/title") or "", joined(texts), iso_date(next(dates, "")), warnings=omissions.warnings()
    )
