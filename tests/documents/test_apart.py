import os
from functools import partial

import pytest

from app.documents import apart
from app.domain.errors import TooLarge, UnreadableFile


@pytest.mark.parametrize(
    ("read", "cause"),
    [
        (partial(sum, range(10**12)), "longer than the limit of 1 s"),
        (partial(bytearray, 2**32), "limit of 1,024 MB of memory"),
        (partial(os._exit, 1), "crashed"),
    ],
)
async def test_a_reader_that_hangs_swells_or_crashes_costs_only_its_own_file(monkeypatch, read, cause):
    monkeypatch.setattr(apart, "seconds_for", lambda size: 1 if "longer" in cause else 60)
    with pytest.raises((TooLarge, UnreadableFile), match=f"a.pdf cannot be read: .*{cause}"):
        await apart.read_apart("a.pdf", 0, read, in_thread=False)
    assert await apart.read_apart("b.pdf", 0, os.getpid, in_thread=False) != os.getpid()
