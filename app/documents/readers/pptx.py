"""PowerPoint presentations: a page and a heading for each slide, with its notes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from app.documents.content import Content, heading, joined, listed, paged, paragraph
from app.documents.readers.drawings import Drawings, is_large
from app.documents.readers.office import Package, related
from app.documents.readers.runs import Omissions
from app.documents.readers.word.manuscript import ManuscriptBlock, in_one_line, lines_of

_TITLES = ("title", "ctrTitle")
_MARGINS = ("sldNum", "dt", "hdr", "sldImg")


def read(data: bytes) -> Content:
    package, omissions = Package(data), Omissions()
    main = package.main_part("ppt/presentation.xml")
    relations = package.relations(main)
    pages: list[str] = []
    hidden, unread, title = [], [], ""
    for number, each in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), 1):
        path = relations[each.get("r:id", "")].path
        slide = package.xml(path)
        title = _cover_title(slide) if number == 1 else title
        is_hidden = slide.get("show") in ("0", "false")
        hidden += [str(number)] if is_hidden else []
        unread += [str(number)] if not is_hidden and _has_unread_part(slide) else []
        pages.append("" if is_hidden else _page(number, slide, path, package, omissions))
    if hidden:
        omissions.add(f"hidden slides were left out: {listed(hidden)}")
    if unread:
        omissions.add(f"large pictures or embedded objects were not read on slides {listed(unread)}")
    text, starts = paged(pages)
    return Content(title, text, page_starts=starts, warnings=omissions.warnings())


def _page(number: int, slide: Element, path: str, package: Package, omissions: Omissions) -> str:
    relations = package.relations(path)
    drawings = Drawings(package, relations, omissions)
    titles: list[ManuscriptBlock] = []
    body: list[ManuscriptBlock] = []
    for shape in _shapes(slide):
        role = _role(shape)
        for text in shape.iterfind("txBody") if role not in _MARGINS else ():
            (titles if role in _TITLES else body).extend(drawings.paragraphs(text, has_bullets=role in ("body", "obj")))
        body += (block for data in shape.iter("graphicData") for block in drawings.graphic(data))
    notes = (shape for shape in _shapes(package.xml(related(relations, "notesSlide"))) if _role(shape) == "body")
    spoken = [block for shape in notes for text in shape.iterfind("txBody") for block in drawings.paragraphs(text)]
    lines = [*lines_of(body), *([f"Notes: {said}"] if (said := in_one_line(spoken)) else [])]
    comments = package.xml(related(relations, "comments")).iter("cm")
    lines += [paragraph(f"Comment: {''.join(each.itertext())}") for each in comments]
    title = f"Slide {number}: {in_one_line(titles)}".removesuffix(": ")
    return joined([heading(1, title), *lines]) if titles or lines else ""


def _cover_title(slide: Element) -> str:
    lines = (line for shape in _shapes(slide) if _role(shape) == "ctrTitle" for line in shape.iter("p"))
    return " ".join("".join(each.text or " " * (each.tag == "br") for each in line.iter()) for line in lines)


def _shapes(parent: Element) -> Iterator[Element]:
    """In the order in which they were drawn, which is the order that a screen reader follows."""
    for child in parent:
        if child.tag in ("sp", "graphicFrame"):
            if all(name.get("hidden") not in ("1", "true") for name in child.iterfind("*/cNvPr")):
                yield child
        elif child.tag != "Fallback":
            yield from _shapes(child)


def _role(shape: Element) -> str:
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _has_unread_part(slide: Element) -> bool:
    pictures = (picture.find("spPr/xfrm/ext") for picture in slide.iter("pic"))
    return slide.find(".//oleObj") is not None or any(extent is None or is_large(extent) for extent in pictures)
