import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.text.prose import plain_prose

PIECES = [
    "[",
    "]",
    "(",
    ")",
    "!",
    "7",
    "e3",
    ", ",
    "http",
    "://",
    "www.",
    "a.example",
    " ",
    "\n",
    "<a href=x>",
    "</a>",
    "字",
]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("It rose by 5% [3][e4, e5].", "It rose by 5%."),
        ("It rose [Source 3] [Passage 2; E7].", "It rose."),
        ("Pass sys.argv[1] in [0, 1], as in [2016] UKSC 8.", "Pass `sys.argv[1]` in [0, 1], as in [2016] UKSC 8."),
        ("增长了5%【3】。", "增长了5%。"),
        ("See [the manual](https://a.example/x) (https://b.example/y).", "See the manual."),
        ("It is busy ([Port News](https://a.example/f), https://b.example/a).", "It is busy."),
        ("It is busy (see also https://a.example/f).", "It is busy."),
        (
            "Run `curl https://a.example/x` or `curl http://localhost:80/`.",
            "Run `curl <URL>` or `curl http://localhost:80/`.",
        ),
        ("A picture ![x](//a.example/p.png) of it.", "A picture of it."),
        ("见https://a.example/x页面。", "见页面。"),
        ("Call `wait()` on `argv[1]`, within \\([0, 1]\\).", "Call `wait()` on `argv[1]`, within \\([0, 1]\\)."),
    ],
)
def test_links_and_marks_go_and_the_words_stay(written, kept):
    assert plain_prose(written) == kept


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_url_or_citation_mark_survives(text):
    assert not re.search(r"https?://|\[\d{1,3}\](?!`)|\n", plain_prose(text))
