"""An equation on one line, from Office's markup or from MathML."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from app.documents.content import bracketed, fraction, subscript, superscript

_MATHML: dict[tuple[str, int], Callable[..., str]] = {
    ("mfrac", 2): fraction,
    ("msup", 2): lambda base, power: base + superscript(power),
    ("msub", 2): lambda base, index: base + subscript(index),
    ("msubsup", 3): lambda base, index, power: base + subscript(index) + superscript(power),
    ("munder", 2): lambda base, below: f"{base}{subscript(below)} ",
    ("munderover", 3): lambda base, below, above: f"{base}{subscript(below)}{superscript(above)} ",
    ("mroot", 2): lambda base, degree: f" {superscript(degree)}√{bracketed(base)}",
}


def mathml(tag: str, parts: list[str]) -> str:
    """One element, from the text of its children."""
    terms = [part.strip() for part in parts if part.strip()]
    if spell := _MATHML.get((tag, len(terms))):
        return spell(*terms)
    if tag == "msqrt":
        return f"√{bracketed(''.join(terms))}"
    if tag in ("mtr", "mtd"):
        return f"{''.join(terms)} "
    return "".join(parts)


def office_math(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    if element.tag.endswith("Pr") or element.tag == "del":
        return ""
    parts = [(child.tag, office_math(child)) for child in element]
    return _office_form(element, parts)


def _office_form(element: Element, parts: list[tuple[str, str]]) -> str:
    def sign(path: str, usual: str) -> str:
        found = element.find(path)
        return usual if found is None else found.get("val", "")

    named = dict(parts)
    base, scripts = named.get("e", ""), subscript(named.get("sub", "")) + superscript(named.get("sup", ""))
    terms = [text for tag, text in parts if tag in ("e", "mr")]
    match element.tag:
        case "f":
            return fraction(named.get("num", ""), named.get("den", ""))
        case "sSup" | "sSub" | "sSubSup":
            return base + scripts
        case "sPre":
            return f" {scripts}{base}"
        case "rad":
            return f" {superscript(named.get('deg', ''))}√{bracketed(base)}"
        case "d":
            return sign("dPr/begChr", "(") + sign("dPr/sepChr", "|").join(terms) + sign("dPr/endChr", ")")
        case "nary":
            return f"{sign('naryPr/chr', '∫')}{scripts} {base}"
        case "acc" | "bar":
            return base + (sign("accPr/chr", "\u0302") if element.tag == "acc" else "\u0305")
        case "m" | "eqArr" | "mr":
            return (", " if element.tag == "mr" else "; ").join(terms)
    return (" " if element.tag in ("func", "limLow", "limUpp", "oMathPara") else "").join(text for _, text in parts)
