"""Pieces of text as lines, with what is raised, lowered or set as a fraction."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from app.documents.content import fraction, subscript, superscript
from app.documents.readers.layout.page import PrintedLine, PrintedPiece, PrintedRule
from app.documents.readers.layout.words import in_reading_order

BULLETS = "•◦▪▫■□‣●○◆◇♦❖➢➤►▶✓✔·∙⁃"
_LEADS = {*BULLETS, *"☐☒☑\ufffd"}  # a sign with no map, ahead of some words, is most likely a bullet

# Gaps, in ems.
_WORD_GAP = 0.14
_CELL_GAP = 0.8
_WIDEST_JUSTIFIED = 4
_EVEN_WITHIN = 0.09

_CURRENCY = re.compile(r"\(?(?:[A-Z]{0,2}\$|[€£¥₹₩])\(?")
_OPENS_FIGURE = re.compile(r"[-–—−(+$€£¥]*\s?[\d.]?\d|[-–—−]+$|[$€£¥]$")
_FIGURE_ONLY = re.compile(r"[-–—−(+$€£¥ ]*[\d.,]*[\d–—][)% ]*")
_CLOSES_FIGURE = re.compile(r"(?:\)|\)? ?%\)?)[⁽⁾⁰¹²³⁴-⁹ᵃ-ᶻ]*")
_LONGEST_SCRIPT = 24
_MOST_TRIED = 200  # neighbours for one raised piece, so that a page of scattered letters costs no more than others

_WIDEST_BAR = 250
_MOST_BARS = 300
_MOST_NEAR = 400


def lines_of(pieces: Sequence[PrintedPiece], right_to_left: bool = False) -> list[PrintedLine]:
    """Top to bottom. A page that reads from right to left is mirrored, so that the rest need not know."""
    rows = _rows(pieces)
    _place_scripts(rows)
    lines = []
    for row in filter(None, rows):
        cells = _cells(sorted(row, key=attrgetter("left")))
        for cell in cells:
            cell.text = cell.text.strip()
            if not cell.text.isascii():
                cell.text = unicodedata.normalize("NFC", in_reading_order(cell.text, right_to_left))
            if right_to_left:
                cell.left, cell.right = -cell.right, -cell.left
        lines.append(PrintedLine(_with_signs(cells[::-1] if right_to_left else cells)))
    return lines


def merge(first: PrintedPiece, second: PrintedPiece, glue: str = " ") -> None:
    """Add the second to the first. The longer one sets the size and baseline."""
    share = len(second.text) / (len(first.text) + len(second.text))
    if share > 0.5:
        first.size, first.baseline = second.size, second.baseline
    first.bold += (second.bold - first.bold) * share
    first.italic += (second.italic - first.italic) * share
    first.fixed_pitch += (second.fixed_pitch - first.fixed_pitch) * share
    first.text += glue + second.text.lstrip()
    first.right = max(first.right, second.right)


def _rows(pieces: Sequence[PrintedPiece]) -> list[list[PrintedPiece]]:
    rows: list[list[PrintedPiece]] = []
    for piece in sorted(pieces, key=attrgetter("baseline")):
        if rows and piece.baseline - rows[-1][0].baseline < 0.22 * min(piece.size, rows[-1][0].size):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return rows


def _place_scripts(rows: list[list[PrintedPiece]]) -> None:
    """Move each raised or lowered piece, and each bullet that sits off its line, to the row that it belongs to."""
    tallest = [max([piece.size for piece in row]) for row in rows]
    baselines = [row[0].baseline for row in rows]
    for number, row in enumerate(rows):
        near = [
            other
            for other in range(max(number - 3, 0), min(number + 4, len(rows)))
            if abs(baselines[other] - baselines[number]) < 0.75 * tallest[other]
        ]
        if len(near) == 1 and min([piece.size for piece in row]) > 0.9 * tallest[number]:
            continue
        hosts = [(piece, other) for other in near for piece in rows[other][:_MOST_TRIED]]
        rows[number] = []
        for piece in row:
            rows[_settle(piece, hosts, number) if len(piece.text) <= _LONGEST_SCRIPT else number].append(piece)


def _settle(piece: PrintedPiece, hosts: list[tuple[PrintedPiece, int]], own_row: int) -> int:
    """The row of the piece, which is respelt if it is raised or lowered."""
    is_bullet = piece.text.strip() in _LEADS
    beside = [
        (max(piece.left - host.right, host.left - piece.right), host.left > piece.left, row, host)
        for host, row in hosts
        if host is not piece
        and (host.left > piece.left if is_bullet else _is_script_of(piece, host) or _is_askew_in(piece, host))
    ]
    if not beside:
        return own_row
    gap, leads, row, host = min(beside, key=lambda found: (abs(found[0]) + found[1], found[2]))
    if gap > host.size * (4 if (leads and piece.size < 0.9 * host.size) or is_bullet else 1):
        return own_row
    if not is_bullet and _is_script_of(piece, host):
        piece.text = (superscript if piece.baseline < host.baseline else subscript)(piece.text)
        if not leads and gap > _CELL_GAP * host.size / 2:
            piece.left = host.right + _CELL_GAP * host.size / 2
    piece.baseline, piece.size, piece.bold, piece.italic = host.baseline, host.size, host.bold, host.italic
    return row


def _is_script_of(piece: PrintedPiece, host: PrintedPiece) -> bool:
    rise = (host.baseline - piece.baseline) / host.size
    if piece.size < 0.9 * host.size:
        return (0.15 < rise < 0.75 or -0.45 < rise < -0.08) and piece.size > 0.35 * host.size
    touches = abs(piece.left - host.right) < _WORD_GAP * host.size
    return touches and 0.25 < rise < 0.6 and piece.size < 1.05 * host.size and len(piece.text) <= 4


def _is_askew_in(piece: PrintedPiece, host: PrintedPiece) -> bool:
    """A sign or a word from another font, which sits a little off the line."""
    touches = abs(max(piece.left - host.right, host.left - piece.right)) < 0.4 * host.size
    return touches and 0.2 < abs(host.baseline - piece.baseline) / host.size < 0.4 and len(piece.text) < len(host.text)


def _cells(row: list[PrintedPiece]) -> list[PrintedPiece]:
    if len(row) == 1:
        return row
    gaps = [(after.left - before.right) / max(before.size, after.size) for before, after in pairwise(row)]
    stretched = _stretched(row, gaps)
    cells, last = row[:1], row[0].text
    for number, (piece, gap) in enumerate(zip(row[1:], gaps, strict=True)):
        text = piece.text.strip()
        if gap < _WORD_GAP:
            merge(cells[-1], piece, " " if piece.text[0] == " " and gap > 0.02 else "")
        elif abs(piece.order - row[number].order) > 8 and min(len(text), len(last)) > 20:
            cells.append(piece)  # the next column, however narrow the gutter
        elif number in stretched or (
            gap < max(_CELL_GAP, (1.4 if last[-1:] in ".:" else 1.1) * piece.fixed_pitch)
            and not _are_two_figures(last, text, gap)
        ):
            merge(cells[-1], piece)
        else:
            cells.append(piece)
        last = text
    return cells


def _stretched(row: list[PrintedPiece], gaps: list[float]) -> set[int]:
    """The gaps that are the spaces of a justified line: a run of equal ones between single words."""
    found: set[int] = set()
    start = 0
    for end in range(1, len(gaps) + 1):
        if end < len(gaps) and abs(gaps[end] - gaps[start]) < _EVEN_WITHIN:
            continue
        if end - start > 1 and gaps[start] < _WIDEST_JUSTIFIED:
            words = [piece.text.strip() for piece in row[start : end + 1]]
            small = {word for word in words if word[0].islower() and " " not in word}
            if len(small) >= max(2, 0.3 * len(words)):  # the next column of text is drawn much later
                found.update(at for at in range(start, end) if abs(row[at + 1].order - row[at].order) < 4)
        start = end
    return found


def _are_two_figures(before: str, after: str, gap: float) -> bool:
    if _CURRENCY.fullmatch(after):
        return before[-1:].isdigit() or before[-1:] in ")%—–-" or gap > 0.4
    return (
        gap > 0.4
        and bool(_FIGURE_ONLY.fullmatch(before.strip()) and _FIGURE_ONLY.fullmatch(after))
        and (before[-1] not in ",.")
    )


def _with_signs(cells: list[PrintedPiece]) -> list[PrintedPiece]:
    """Accountants set a figure's currency, bracket and percent sign in columns of their own, as lists do bullets."""
    signs_follow = bool(_CURRENCY.fullmatch(cells[-1].text))
    joined = cells[:1]
    for cell in cells[1:]:
        last = joined[-1]
        is_near = cell.left - last.right < 2 * cell.size
        if len(last.text) < 5 and _CURRENCY.fullmatch(last.text) and _OPENS_FIGURE.match(cell.text):
            merge(last, cell, "")
        elif last.text in _LEADS and cell.left - last.right < 5 * cell.size and any(map(str.isalpha, cell.text)):
            last.bold, last.italic = cell.bold, cell.italic
            merge(last, cell)
        elif is_near and _CLOSES_FIGURE.fullmatch(cell.text) and _FIGURE_ONLY.fullmatch(last.text):
            merge(last, cell, "")
        elif is_near and signs_follow and _CURRENCY.fullmatch(cell.text) and last.text[-1].isdigit():
            merge(last, cell)
        else:
            joined.append(cell)
    return joined


def with_fractions(pieces: list[PrintedPiece], rules: Sequence[PrintedRule]) -> list[PrintedPiece]:
    """A fraction's bar is level with the middle of the text beside it, as the line over a total is not."""
    downward = sorted(pieces, key=attrgetter("baseline"))
    baselines = [piece.baseline for piece in downward]
    used: set[int] = set()
    made = []
    for bar in [rule for rule in rules if rule.right - rule.left < _WIDEST_BAR][:_MOST_BARS]:
        level = downward[bisect_left(baselines, bar.y + 1) : bisect_left(baselines, bar.y + 6)][:_MOST_NEAR]
        beside = next((piece for piece in level if _is_beside(piece, bar)), None)
        if not beside:
            continue
        top, bottom = (bisect_left(baselines, bar.y + ems * beside.size) for ems in (-1.1, 1.4))
        parts = [
            piece for piece in downward[top:bottom][:_MOST_NEAR] if _is_within(piece, bar) and id(piece) not in used
        ]
        above, below = ([piece for piece in parts if (piece.baseline > bar.y) == side] for side in (False, True))
        if above and below and min(piece.left for piece in parts) < bar.left + 0.3 * beside.size:
            used.update(map(id, parts))
            made.append(replace(beside, text=fraction(_text(above), _text(below)), left=bar.left, right=bar.right))
    return [piece for piece in pieces if id(piece) not in used] + made


def _is_beside(piece: PrintedPiece, bar: PrintedRule) -> bool:
    gap = max(bar.left - piece.right, piece.left - bar.right) / piece.size
    return -0.1 < gap < 0.7 and 0.17 < (piece.baseline - bar.y) / piece.size < 0.38


def _is_within(piece: PrintedPiece, bar: PrintedRule) -> bool:
    return bar.left - 2 < piece.left and piece.right < bar.right + 2


def _text(pieces: list[PrintedPiece]) -> str:
    return " ".join(line.text for line in lines_of(pieces))
