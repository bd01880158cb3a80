"""Damages a file in seeded ways. It must then be read or refused, and never crash or hang."""

import io
import random
import re
import zipfile

from app.documents.files import read_file
from app.domain.errors import TooLarge, UnreadableFile
from tests.documents.making import zipped


def fuzz(name, data, rounds=40):
    chance = random.Random(name)
    for _ in range(rounds):
        try:
            text = read_file(name, damaged(data, chance)).text
        except (UnreadableFile, TooLarge) as error:
            assert error.message.startswith(f"{name} cannot be read: ")  # noqa: PT017
        else:
            assert "\x00" not in text.encode().decode()
            assert len(text) < 1000 * len(data)


def damaged(data, chance):
    """A zip's checksums would catch any change, so one of its members is damaged instead, as XML."""
    if not data.startswith(b"PK"):
        changed = bytearray(data)
        for at in chance.choices([at for at, byte in enumerate(data) if byte not in (0, 255)], k=3):
            changed[at] = chance.choice([0, 255, chance.randrange(256), chance.choice(data)])
        return bytes(changed)
    archive = zipfile.ZipFile(io.BytesIO(data))
    files = {name: archive.read(name) for name in archive.namelist()}
    name = chance.choice([name for name in files if name.endswith(".xml") and "theme" not in name])

    def changed_number(found):
        return chance.choice([b"0", b"-1", b"999999999", b"x", b""]) if chance.random() < 0.1 else found[0]

    return zipped(files | {name: re.sub(rb'\d+(?=["<])', changed_number, files[name])})
