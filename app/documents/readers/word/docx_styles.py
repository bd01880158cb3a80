"""What a Word document's styles and lists say about a paragraph or a run."""

from collections import defaultdict
from functools import cache
from xml.etree.ElementTree import Element

from app.documents.readers.numbering import LEVELS, Counts, Level
from app.documents.readers.office import is_on, value_of
from app.documents.readers.runs import Look

_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_NUMERALS |= dict.fromkeys(["chineseCounting", "chineseCountingThousand", "japaneseCounting"], "一") | {"none": ""}
_LONGEST_DESCENT = 20


class Styles:
    def __init__(self, styles: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in styles.iter("style")}
        self.descent = cache(self._descent)

    def name(self, style: str) -> str:
        return value_of(self._styles[style], "name") if style in self._styles else ""

    def setting(self, paragraph: Element, path: str) -> str:
        """The paragraph's own, or else that of its style or of the styles that this is based on."""
        sources = (paragraph, *self.descent(value_of(paragraph, "pPr/pStyle")))
        return next(filter(None, (value_of(each, path) for each in sources)), "")

    def look(self, base: Look, style: str, own: Element | None = None) -> Look:
        for properties in (*(each.find("rPr") for each in reversed(self.descent(style))), own):
            for setting in () if properties is None else properties:
                base = _changed(base, setting)
        return base

    def _descent(self, style: str) -> list[Element]:
        descent: list[Element] = []
        while style in self._styles and len(descent) < _LONGEST_DESCENT:
            descent.append(self._styles[style])
            style = value_of(descent[-1], "basedOn")
        return descent


def _changed(look: Look, setting: Element) -> Look:
    match setting.tag:
        case "vertAlign":
            return look._replace(rise={"superscript": 1, "subscript": -1}.get(setting.get("val", ""), 0))
        case "position" if setting.get("val", "").isdecimal() and int(setting.get("val", "")) > 5:  # in half-points
            return look._replace(rise=1)
        case "strike":
            return look._replace(is_struck=is_on(setting))
        case "dstrike" if is_on(setting):
            return look._replace(is_struck=True)
        case "vanish":
            return look._replace(is_hidden=is_on(setting))
        case "rFonts":
            return look._replace(font=setting.get("ascii") or setting.get("hAnsi") or look.font)
    return look


class Lists:
    """Several series may share a scheme. They then count on from each other, unless one sets its own start."""

    def __init__(self, numbering: Element, styles: Styles) -> None:
        self._styles = styles
        self._schemes = {scheme.get("abstractNumId", ""): scheme for scheme in numbering.iter("abstractNum")}
        self._by_style = {value_of(scheme, "styleLink"): name for name, scheme in self._schemes.items()}
        self._series = {series.get("numId", ""): series for series in numbering.iter("num")}
        self._counts: defaultdict[str, Counts] = defaultdict(Counts)
        self._begun: dict[str, tuple[str, list[Level], list[str]]] = {}

    def next_marker(self, paragraph: Element) -> tuple[str, int]:
        """And its depth."""
        series = self._styles.setting(paragraph, "pPr/numPr/numId")
        if series not in self._series:
            return "", 0
        if series not in self._begun:
            self._begun[series] = self._begin(self._series[series])
        scheme, levels, tied_styles = self._begun[series]
        style = value_of(paragraph, "pPr/pStyle")
        tied = tied_styles.index(style) if style and style in tied_styles else 0
        depth = min(abs(int(self._styles.setting(paragraph, "pPr/numPr/ilvl") or tied)), LEVELS - 1)
        return self._counts[scheme].next_marker(levels, depth), depth

    def _begin(self, series: Element) -> tuple[str, list[Level], list[str]]:
        scheme = value_of(series, "abstractNumId")
        if link := value_of(self._schemes.get(scheme, series), "numStyleLink"):
            scheme = self._by_style.get(link, scheme)
        written = {each.get("ilvl"): each for each in (*self._schemes.get(scheme, ()), *series.iter("lvl"))}
        elements = [written.get(str(depth), Element("lvl")) for depth in range(LEVELS)]
        levels = list(map(_level, elements))
        for override in series.iterfind("lvlOverride[startOverride]"):
            depth, start = int(override.get("ilvl", 0)), int(value_of(override, "startOverride"))
            levels[depth] = levels[depth]._replace(start=start)
            self._counts[scheme].restart(depth)
        return scheme, levels, [value_of(each, "pStyle") for each in elements]


def _level(level: Element) -> Level:
    kind = value_of(level, ".//numFmt")
    if kind == "bullet" or not len(level):
        return Level()
    return Level(
        value_of(level, "lvlText"),
        _NUMERALS.get(kind, "1"),
        int(value_of(level, "start") or 1),
        is_legal=is_on(level.find("isLgl")),
        restarts=value_of(level, "lvlRestart") != "0",
    )
