"""Small office files, built in memory."""

import io
import struct
import zipfile

import openpyxl

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:m="{_OFFICE}/math" xmlns:r="{_OFFICE}/relationships"'
)
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_ROOTS = {"header": "hdr", "footer": "ftr"}
_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def workbook(*rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    return book


def word(body, **parts):
    """`parts` gives the inside of others, such as `styles` or `footnotes`."""
    parts = {"document": f"<w:body>{body}</w:body>", **parts}
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{kind}.{name.replace("document", "document.main")}+xml"/>'
        for name in parts
    )
    relations = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">{relations}{types}</Types>',
        "_rels/.rels": _relations({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": _relations({name: f"{name}.xml" for name in parts if name != "document"}),
    }
    for name, inside in parts.items():
        root = _ROOTS.get(name, name)
        files[f"word/{name}.xml"] = f"<w:{root} {_NAMESPACES}>{inside}</w:{root}>"
    return zipped(files)


def _relations(targets):
    each = (
        f'<Relationship Id="{kind}" Type="{_OFFICE}/relationships/{kind}" Target="{targets[kind]}"/>'
        for kind in targets
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{"".join(each)}</Relationships>'


def compound(root):
    """A compound file of nested dictionaries, whose streams are all under 4,096 bytes."""
    entries, small, small_chains = [], bytearray(), []

    def add(name, value, sibling):
        entries.append(None)
        place, child, start, size = len(entries) - 1, _FREE, _END, 0
        if isinstance(value, dict):
            for inner in value:
                child = add(inner, value[inner], child)
        else:
            start, size = len(small_chains), len(value)
            small_chains.extend(_chain(start, -(-size // 64)))
            small.extend(_padded(value, 64))
        entries[place] = [name, 1 if isinstance(value, dict) else 2, sibling, child, start, size]
        return place

    add("Root Entry", root, _FREE)
    entries[0][1], entries[0][4], entries[0][5] = 5, 1, len(small)
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, *rest)
        for name, kind, *rest in entries
    )
    parts = [_padded(each, 512) for each in (small, _numbers(small_chains), directory)]
    chains, starts = [0xFFFFFFFD], []
    for part in parts:
        starts.append(len(chains))
        chains += _chain(len(chains), len(part) // 512)
    layout = (0, 1, starts[2], 0, 4096, starts[1], len(parts[1]) // 512, _END, 0, 0)
    header = struct.pack("<8s16x5H6x10I", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6, *layout)
    return header.ljust(512, b"\xff") + _numbers(chains) + b"".join(parts)


def _chain(start, count):
    return [*range(start + 1, start + count), _END]


def _numbers(numbers):
    return _padded(struct.pack(f"<{len(numbers)}I", *numbers), 512, b"\xff")


def _padded(data, size, filling=b"\0"):
    return bytes(data) + filling * (-len(data) % size)
