"""The folders that `freeze.py` made, one for each release."""

import json
import lzma
from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/openapi.json.xz"))


def load(release, name):
    return json.loads(lzma.decompress((release / f"{name}.json.xz").read_bytes()))
