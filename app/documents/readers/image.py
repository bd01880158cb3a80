"""Photographs and scans of text, read by OCR. A TIFF may have many pages."""

import io
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PIL import Image, ImageOps

from app.documents.content import Content
from app.documents.readers import ocr
from app.documents.readers.layout import lay_out
from app.documents.readers.layout.page import PrintedPage
from app.documents.readers.ocr import READ_BY_OCR, PageLog
from app.domain.errors import TooLarge, UnreadableFile

MAX_IMAGE_PIXELS = 80_000_000
MAX_FRAMES = 10_000

_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"]
_SCREEN_PIXELS = 2_500_000  # letters on a screenshot are too small for Tesseract until they are doubled
_DAMAGED = (OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError)
_TOO_LARGE = f"it has more than the limit of {MAX_IMAGE_PIXELS // 10**6} million pixels"


def read(data: bytes) -> Content:
    if not ocr.languages():
        raise UnreadableFile(f"it is an image, and {ocr.MISSING}")
    log = PageLog()
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            pages = list(_pages(image, log))
    except Image.DecompressionBombError as error:
        raise TooLarge(_TOO_LARGE) from error
    except _DAMAGED as error:
        raise UnreadableFile("it is damaged, or is not an image") from error
    content = lay_out(pages)
    if not content.text:
        raise UnreadableFile(log.warnings()[0].message)
    return replace(content, warnings=log.warnings(), page_starts=content.page_starts if len(pages) > 1 else [])


def _pages(image: Image.Image, log: PageLog) -> Iterator[PrintedPage]:
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if count > MAX_FRAMES:
        raise TooLarge(f"it has {count:,} pages, over the limit of {MAX_FRAMES:,}")
    for number in range(1, count + 1):
        try:
            page = log.recognise(partial(_picture, image, number))
        except ocr.OcrFailed as error:
            log.note(number, f"not read: {error}")
            yield PrintedPage()
            continue
        log.note(number, READ_BY_OCR if page.pieces else "OCR found no legible text")
        yield page


def _picture(image: Image.Image, number: int) -> Image.Image:
    """Upright, grey on white, and of a size that suits Tesseract."""
    image.seek(number - 1)
    pixels = image.width * image.height
    if pixels > MAX_IMAGE_PIXELS:
        raise TooLarge(_TOO_LARGE)
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I;16"):
        upright = upright.convert("I").point(lambda level: level / 256)
    picture = upright.convert("L")
    if upright.has_transparency_data:
        picture = Image.composite(picture, Image.new("L", picture.size, 255), upright.convert("RGBA").getchannel("A"))
    # A fax has half as many lines to the inch as dots along them.
    across, down = (float(dots) for dots in image.info.get("dpi", (1, 1)))
    stretch = 2 if 1.8 * down < across < 2.2 * down else 1
    scale = 2 if pixels * stretch < _SCREEN_PIXELS else min(math.sqrt(ocr.MAX_PIXELS / pixels / stretch), 1)
    return picture.resize((math.ceil(picture.width * scale), math.ceil(picture.height * scale * stretch)))
