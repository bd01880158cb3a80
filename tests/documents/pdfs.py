"""PDFs written operator by operator, so that a test decides where each word is drawn and in what order.

Places are in points from the top left corner of an A4 page.
"""

import zlib
from dataclasses import dataclass, field

import pypdfium2 as pdfium

WIDTH, HEIGHT = 595, 842
FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "italic": "Helvetica-Oblique", "fixed": "Courier"}
# As a word processor writes it for the Symbol font: a sign is mapped to a private character, above U+F000.
SIGN_MAP = b"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <B3> <F0B3> endbfchar"
# Its codes are the numbers of glyphs, and nothing says which characters those are.
UNMAPPED_FONT = (
    "<</Type/Font/Subtype/Type0/BaseFont/Lost/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2"
    "/BaseFont/Lost/DW 500/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>"
)

KILN = [
    "The kiln is packed on a Monday and lit",
    "at dusk, when the power is cheap, and",
    "it then climbs for nine hours until the",
    "cones bend and the burners are shut.",
]
SHOP = [
    "The shop opens on market days and it",
    "sells whatever came out whole, while",
    "the cracked pots go to a gardener who",
    "breaks them up to drain her seed beds.",
]


@dataclass
class Sheet:
    drawn: list[str]
    annotations: list[str] = field(default_factory=list)
    picture: object = None  # across the page from its foot, under everything else
    picture_height: int = HEIGHT
    entries: str = ""


def text(x, y, words, size=10, font="plain", state=""):
    codes = "".join(f"{ord(each) - 29:04x}" for each in words) if font == "unmapped" else words.encode("cp1252").hex()
    return f"q BT {state} /{font} {size} Tf {x} {HEIGHT - y} Td <{codes}> Tj ET Q"


def spans(x, y, *parts, size=10):
    """One line. A part is text, or text with its rise and size."""
    parts = [(part, 0, size) if isinstance(part, str) else part for part in parts]
    shown = " ".join(f"/plain {own} Tf {rise} Ts <{words.encode('cp1252').hex()}> Tj" for words, rise, own in parts)
    return f"q BT {x} {HEIGHT - y} Td {shown} ET Q"


def lines(x, y, texts, step=13, **style):
    return [text(x, y + number * step, each, **style) for number, each in enumerate(texts)]


def row(y, label, *cells, x=60, rights=(360, 440, 520), **style):
    """Cells are set flush right. Helvetica's digits are 0.556 em wide, and its punctuation about half that."""
    widths = [sum(2.8 if each in ",.() " else 5.56 for each in cell) for cell in cells]
    placed = [(x, label), *((right - width, cell) for right, width, cell in zip(rights, widths, cells, strict=False))]
    return [text(left, y, cell, **style) for left, cell in placed if cell]


def rule(left, right, y):
    return f"{left} {HEIGHT - y} {right - left} 0.5 re f"


def annotation(subtype, left, top, right, bottom, entries):
    return f"<</Type/Annot/Subtype/{subtype}/Rect[{left} {HEIGHT - bottom} {right} {HEIGHT - top}]{entries}>>"


def pdf(*pages, info=""):
    """A page is a Sheet, or a list of what is drawn on it."""
    objects = [b"", b"", f"<<{info}>>".encode()]

    def add(body, stream=None):
        if stream is not None:
            stream = zlib.compress(stream, 1)
            body = f"<<{body}/Filter/FlateDecode/Length {len(stream)}>>"
        objects.append(body.encode() + (b"" if stream is None else b"stream\n%s\nendstream" % stream))
        return f"{len(objects)} 0 R"

    bodies = {
        key: f"<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>" for key, name in FONTS.items()
    }
    bodies["signs"] = f"<</Type/Font/Subtype/Type1/BaseFont/Symbol/ToUnicode {add('', SIGN_MAP)}>>"
    fonts = "".join(f"/{key} {add(body)}" for key, body in (bodies | {"unmapped": UNMAPPED_FONT}).items())
    kids, fields = [], []
    for sheet in (page if isinstance(page, Sheet) else Sheet(page) for page in pages):
        drawn, pictures = sheet.drawn, ""
        if picture := sheet.picture:
            kind = f"/Subtype/Image/Width {picture.width}/Height {picture.height}/ColorSpace/DeviceGray"
            pictures = f"/XObject<</scan {add(kind + '/BitsPerComponent 8', picture.tobytes())}>>"
            drawn = [f"q {WIDTH} 0 0 {sheet.picture_height} 0 0 cm /scan Do Q", *drawn]
        added = {add(each): each for each in sheet.annotations}
        fields += [reference for reference, body in added.items() if "/Widget" in body]
        contents = add("", "\n".join(drawn).encode())
        resources = f"/Resources<</Font<<{fonts}>>{pictures}>>/Annots[{' '.join(added)}]{sheet.entries}"
        kids.append(add(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {WIDTH} {HEIGHT}]/Contents {contents}{resources}>>"))
    form = f"/AcroForm<</Fields[{' '.join(fields)}]>>" if fields else ""
    objects[0] = f"<</Type/Catalog/Pages 2 0 R{form}>>".encode()
    objects[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>".encode()
    return _saved(objects)


def scan_of(drawn, dots_per_inch=150):
    return pdfium.PdfDocument(pdf(drawn))[0].render(scale=dots_per_inch / 72).to_pil().convert("L")


def _saved(objects):
    data, offsets = bytearray(b"%PDF-1.7\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    index = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1) + b"".join(
        b"%010d 00000 n \n" % at for at in offsets
    )
    trailer = b"trailer\n<</Size %d/Root 1 0 R/Info 3 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, len(data))
    return bytes(data + index + trailer)
