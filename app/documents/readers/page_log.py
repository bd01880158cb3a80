"""What befell the pages of a PDF or a scan, told once for each kind of trouble."""

from collections import defaultdict
from collections.abc import Callable
from itertools import groupby

from PIL.Image import Image

from app.documents.content import left_out
from app.documents.deadline import is_late
from app.documents.readers import ocr
from app.documents.readers.layout.page import Page
from app.domain.notice import Notice
from app.text.places import OCR_MARK

READ_BY_OCR = f"read by OCR, which can misread figures; that text is marked {OCR_MARK}"


class PageLog:
    def __init__(self) -> None:
        self._pages: defaultdict[str, list[int]] = defaultdict(list)
        self._tried = 0

    def note(self, number: int, trouble: str) -> None:
        """`trouble` follows "page 2:"."""
        self._pages[trouble].append(number)

    def recognise(self, picture: Callable[[], Image]) -> Page:
        """Raises OcrFailed, also past the limit for one file. The picture is made only if it will be read."""
        if not ocr.languages():
            raise ocr.OcrFailed(ocr.MISSING)
        if self._tried == ocr.MAX_OCR_PAGES:
            raise ocr.OcrFailed(f"OCR is limited to {ocr.MAX_OCR_PAGES} pages of a file")
        if is_late():
            raise ocr.OcrFailed("the time for OCR ran out")
        self._tried += 1
        return ocr.recognise(picture())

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
