"""The words in a picture of a page, as Tesseract reads them where it is installed, and what befell each page."""

import io
import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, fromarray
from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.documents.apart import is_late
from app.documents.content import left_out
from app.documents.readers.layout.page import PrintedPage, PrintedPiece
from app.documents.readers.layout.words import as_drawn
from app.domain.notice import Notice
from app.text.places import OCR_MARK

MAX_OCR_PAGES = 200
MAX_PIXELS = 12_000_000  # a letter or an A4 page at 300 dots to the inch has about 9 million
MISSING = "Tesseract is not installed"

_PATIENCE_SECONDS = 90
_MOST_LANGUAGES = 6  # each one more slows it
_SURE, _DOUBTFUL = 70, 45  # of 100
_PAGE_HEIGHT = 800
_TURN = re.compile(r"Rotate: (\d+)")
_SPECKS = " .,:;'‘’`_|—="
# As one block, it keeps a table's rows together and misses no lone figure, but it muddles columns of text.
_ONE_BLOCK, _FIND_BLOCKS = "6", "3"
_MISREAD_BULLETS = {*"e©®¢«@°"}
_JOINED_SCRIPTS = {"ara", "fas", "urd", "hin", "mar", "nep", "san", "ben", "pan"}  # a line runs along each word
_RULING = "|_[]{}"

READ_BY_OCR = f"read by OCR, which can misread figures; that text is marked {OCR_MARK}"


class OcrFailed(Exception):
    """The message finishes the sentence "The page is scanned, and"."""


class _Word(NamedTuple):
    piece: PrintedPiece
    confidence: float


def languages() -> list[str]:
    """Those that it reads: all that are installed or, of too many, English. None without Tesseract."""
    program = shutil.which("tesseract")
    return _languages_of(program) if program else []


def recognise(picture: Image) -> PrintedPage:
    """A picture with nothing legible gives a page with no pieces. Raises OcrFailed."""
    if not languages():
        raise OcrFailed(MISSING)
    picture = picture.convert("L")
    if _JOINED_SCRIPTS.isdisjoint(languages()):
        picture = _without_rules(picture)
    lines = _lines(picture, _ONE_BLOCK)
    if _confidence(lines) < _SURE and (turn := _turn(picture)):
        upright = picture.rotate(-turn, expand=True)
        if _confidence(again := _lines(upright, _ONE_BLOCK)) > _confidence(lines):
            picture, lines = upright, again
    if _has_columns(lines):
        lines = _lines(picture, _FIND_BLOCKS)
    legible = [line for line in lines if _confidence([line]) >= _DOUBTFUL]
    is_photograph = _confidence(lines) < _DOUBTFUL and sum(map(len, legible)) < 20
    pieces = [] if is_photograph else [piece for line in lines for piece in _kept(line)]
    # Its measure of a line's size varies with the letters in it.
    usual = median([piece.size for piece in pieces] or [0])
    for order, piece in enumerate(pieces):
        piece.order, piece.size = order, usual if 0.6 * usual < piece.size < 1.3 * usual else piece.size
    return PrintedPage(pieces, _PAGE_HEIGHT, ocr=True)


@cache
def _languages_of(program: str) -> list[str]:
    try:
        listed = _run([program, "--list-langs"], b"").splitlines()[1:]
    except OcrFailed:
        return []
    found = sorted(set(listed) - {"osd", "equ", "snum"}, key=lambda language: (language != "eng", language))
    return found if len(found) <= _MOST_LANGUAGES else found[:1]


def _kept(line: list[_Word]) -> list[PrintedPiece]:
    """Less the specks that were read as stops. A line that is all guesswork is shown as unknown."""
    if len(line) > 5 and _confidence([line]) < _DOUBTFUL and all(word.confidence < _SURE for word in line):
        return [replace(line[0].piece, text="\ufffd")]
    if len(line) > 1 and line[0].piece.text.strip() in _MISREAD_BULLETS and line[0].confidence < 90:
        line[0].piece.text = "•"
    return [word.piece for word in line if word.confidence > _SURE or word.piece.text.strip(_SPECKS)]


def _has_columns(lines: list[list[_Word]]) -> bool:
    """Whether many lines have running text on both sides of a wide gap."""
    parted = sum(
        any(after.piece.left - before.piece.right > 1.2 * after.piece.size for before, after in pairwise(line[2:-2]))
        for line in lines
        if any(word.piece.text.islower() for word in line[-2:]) and sum(word.piece.text.islower() for word in line) > 5
    )
    return parted >= max(4, len(lines) / 6)


def _without_rules(picture: Image) -> Image:
    """A table's lines would be read as letters, or spoil the words that they touch."""
    grey = np.array(picture)
    paper = np.median(grey[::16, ::16])
    ink, length = grey < 0.8 * paper, max(max(grey.shape) // 35, 60)
    level, upright = _in_runs(ink, length), _in_runs(ink.T, length).T
    solid = _in_runs(level.T, 12).T | _in_runs(upright, 12)  # a dark band, which may hold white words
    rules = (level | upright) & ~solid
    for axis in (0, 1, 0, 1):  # and their soft edges
        rules |= np.roll(rules, 1, axis) | np.roll(rules, -1, axis)
    grey[rules] = paper
    return fromarray(grey)


def _in_runs(ink: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    """The dots that are part of an unbroken run of that length along a row."""
    steps = [min(2**power, length - 2**power) for power in range((length - 1).bit_length())]
    found = ink.copy()
    for step in steps:
        found[:, :-step] &= found[:, step:]
        found[:, -step:] = False
    for step in steps:
        found[:, step:] |= found[:, :-step]
    return found


def _lines(picture: Image, mode: str) -> list[list[_Word]]:
    options = ["-l", "+".join(languages()), "--psm", mode, "-c", "tessedit_create_hocr=1"]
    found = LexborHTMLParser(_tesseract(picture, options)).css(".ocr_line, .ocr_header, .ocr_caption, .ocr_textfloat")
    slopes = [_numbers(line, "baseline")[0] for line in found if len(line.css(".ocrx_word")) > 3]
    return [_words(line, median(slopes or [0]), _PAGE_HEIGHT / picture.height) for line in found]


def _words(line: LexborNode, skew: float, scale: float) -> list[_Word]:
    """Placed as if the page had lain straight."""
    start, _, end, bottom = _numbers(line, "bbox")
    slope, rise = _numbers(line, "baseline")[:2]
    baseline = bottom + rise + slope * (end - start) / 2 - skew * (start + end) / 2
    size = max(_numbers(line, "x_size")[0], 1) * 1.1
    words = []
    for word in line.css(".ocrx_word"):
        left, _, right, _ = (edge + skew * baseline for edge in _numbers(word, "bbox"))
        if (text := word.text().strip()).strip(_RULING):
            spelt = ("" if "\u2e80" <= text[0] <= "\u9fff" else " ") + as_drawn(text.strip("|"))
            piece = PrintedPiece(spelt, left * scale, right * scale, baseline * scale, size * scale, 0)
            words.append(_Word(piece, _numbers(word, "x_wconf")[0]))
    return words


def _numbers(node: LexborNode, name: str) -> list[float]:
    """A property of an hOCR element, such as "bbox 10 20 90 40"."""
    found = re.search(rf"\b{name} ([-\d. e]+)", node.attributes.get("title") or "")
    return [float(number) for number in found[1].split()] if found else [0, 0, 0, 0]


def _confidence(lines: list[list[_Word]]) -> float:
    return fmean([word.confidence for line in lines for word in line] or [0])


def _turn(picture: Image) -> int:
    """The degrees clockwise that would set the page upright."""
    try:
        found = _TURN.search(_tesseract(picture, ["--psm", "0", "-c", "min_characters_to_try=15"]))
    except OcrFailed:  # too few letters to tell, or no data for the test
        return 0
    return int(found[1]) if found else 0


def _tesseract(picture: Image, options: list[str]) -> str:
    image = io.BytesIO()
    picture.save(image, "PPM")
    return _run(["tesseract", "stdin", "stdout", *options], image.getvalue())


def _run(command: list[str], given: bytes) -> str:
    # Files are already read side by side, and its own threads only get in each other's way.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, env=environment, timeout=_PATIENCE_SECONDS, check=True
        )
    except subprocess.TimeoutExpired as error:
        raise OcrFailed(f"Tesseract gave no answer in {_PATIENCE_SECONDS} s") from error
    except (subprocess.CalledProcessError, OSError) as error:
        raise OcrFailed("Tesseract failed") from error
    return done.stdout.decode(errors="replace")


class PageLog:
    def __init__(self) -> None:
        self._pages: defaultdict[str, list[int]] = defaultdict(list)
        self._tried = 0

    def note(self, number: int, trouble: str) -> None:
        """`trouble` follows "page 2:"."""
        self._pages[trouble].append(number)

    def recognise(self, picture: Callable[[], Image]) -> PrintedPage:
        """Raises OcrFailed, also past the limit for one file. The picture is made only if it will be read."""
        if not languages():
            raise OcrFailed(MISSING)
        if self._tried == MAX_OCR_PAGES:
            raise OcrFailed(f"OCR is limited to {MAX_OCR_PAGES} pages of a file")
        if is_late():
            raise OcrFailed("the time for OCR ran out")
        self._tried += 1
        return recognise(picture())

    def warnings(self) -> list[Notice]:
        messages = {trouble: f"{_named(pages)}: {trouble}" for trouble, pages in self._pages.items()}
        return [
            Notice(code="read_by_ocr", message=message) if trouble == READ_BY_OCR else left_out(message)
            for trouble, message in messages.items()
        ]


def _named(pages: list[int]) -> str:
    """As in "pages 2, 5-9"."""
    runs = [[page for _, page in run] for _, run in groupby(enumerate(pages), lambda each: each[1] - each[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    return f"page{'s' * (len(pages) > 1)} {', '.join(ranges)}"
