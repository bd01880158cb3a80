"""The container of most office files: a zip of XML parts."""

import io
import posixpath
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from app.domain.errors import TooLarge

MAX_XML_MB = 100


class Relation(NamedTuple):
    kind: str  # such as "styles" or "slide"
    path: str  # or a link's address


class Package:
    def __init__(self, data: bytes, max_mb: int = MAX_XML_MB) -> None:
        self._archive = ZipFile(io.BytesIO(data))
        self._members = {each.filename.lower().replace("\\", "/"): each for each in self._archive.infolist()}
        self._max_mb = max_mb
        self._unpacked = 0

    def __contains__(self, path: str) -> bool:
        return path.lower() in self._members

    def open(self, path: str) -> IO[bytes]:
        """`ZipFile` never reads past a member's declared size, so the sum of those bounds the work."""
        member = self._members[path.lower()]
        self._unpacked += member.file_size
        if self._unpacked > self._max_mb * 2**20:
            raise TooLarge(f"it expands past the limit of {self._max_mb:,} MB when unpacked")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others are unpacked with no bound
            raise ValueError(f"{path} is packed as no office program does")
        return self._archive.open(member)

    def read(self, path: str) -> bytes:
        with self.open(path) as member:
            return member.read(self._members[path.lower()].file_size + 1)  # unbounded, it would unpack a gigabyte first

    def xml(self, path: str) -> Element:
        """Without namespaces, which differ between Office's two dialects. A part that is missing is empty."""
        return without_namespaces(fromstring(self.read(path))) if path in self else Element("missing")

    def relations(self, path: str) -> dict[str, Relation]:
        """The parts that one part uses, by the id that it knows each by."""
        folder, name = posixpath.split(path)
        return {
            each.get("Id", ""): Relation(each.get("Type", "").rpartition("/")[2], _target(each, path))
            for each in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def main_part(self, usual: str) -> str:
        path = related(self.relations(""), "officeDocument") or usual
        if path not in self:
            raise ValueError(f"{path} is missing")
        return path


def related(relations: dict[str, Relation], kind: str) -> str:
    return next((each.path for each in relations.values() if each.kind == kind), "")


def beside(path: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(path), unquote(target))).lstrip("/")


def without_namespaces(root: Element) -> Element:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.attrib:
            element.attrib = {_attribute(key): value for key, value in element.items()}
    return root


def _attribute(key: str) -> str:
    namespace, _, name = key.rpartition("}")
    return f"r:{name}" if namespace.endswith("/relationships") else name  # a slide has both an id and an r:id


def value_of(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("val", "")


def is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false", "off", "none")


def _target(relation: Element, path: str) -> str:
    target = relation.get("Target", "")
    return target if relation.get("TargetMode") == "External" else beside(path, target)
