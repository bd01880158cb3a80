"""Prose from a model or a page, made fit for a report: it keeps its words, but no link and no citation mark."""

import re

from app.text.inline import one_line
from app.text.length import count_words
from app.text.sentences import split_sentences

_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)|<img\b[^<>]*>", re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]*)\]\((?:[a-z]+:|[/#.])[^()]*\)", re.IGNORECASE)
_ANCHOR = re.compile(r"</a>|<a\s[^<>]*>", re.IGNORECASE)
_URL = re.compile(r"(?:(?:https?|ftp)://|\bwww\.)(?:[!#-'*-;=?-Z\\^_a-~]*[\w/])?", re.IGNORECASE | re.ASCII)
# Brackets inside code or a formula are subscripts and intervals, so those are matched first and kept. Nor does
# a citation start at 0 or run to four digits, as [0, 1] and a law report's [2016] do.
_NUMBERED = r"(?:\^|[epsqf]|(?:source|passage|fact|evidence|claim|ref\.?|fonte|fuente|来源) ?)?[1-9]\d{0,2}"
_MARK = re.compile(
    r"(?P<literal>`[^`]+`|\\\((?:(?!\\[()]).)+\\\))"
    r"|(?P<subscript>(?<![\w.])[a-z_]\w{0,40}[._][a-z_][\w.]{0,40}\[\d+\])"
    rf"| ?[\[【]{_NUMBERED}(?:[,;，、–-] ?{_NUMBERED}){{0,20}}(?:†[^\]】]{{0,40}})?[\]】]",
    re.IGNORECASE | re.ASCII,
)
_LEFT_EMPTY = re.compile(r" ?(?:[(（<] ?[)）>](?<![\w`]..)|(?<!`)``(?!`))| (?=[.,;](?: |$))")
_CODE = re.compile(r"(`[^`]+`)")
_ASIDE = re.compile(r" ?(?<!\])[(（]((?:[^()（）]|\([^()]*\))*)[)）]")
_ASIDE_WORDS = 2  # such as "see also"
# Nobody can own these, so they lead a reader nowhere else.
_NOBODYS = re.compile(
    r"\w+://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|(?:[\w-]+\.)*example\.(?:com|org|net))(?::\d+)?(?:/|$)"
)
_ADDRESS_IN_CODE = re.compile(r"(?:(?:https?|ftp)://|\bwww\.)(?![{$<%])(?:[!#-&*-;=?-Z\\^_a-z~]*[\w/])?", re.I | re.A)


def plain_prose(text: str, quoted: str = "") -> str:
    """An address that is in `quoted` may stay in `code`, where it is no link."""
    text = _ASIDE.sub(_unless_only_links, _IMAGE.sub("", one_line(text)))
    text = _ANCHOR.sub("", _LINK.sub(r"\1", text))
    pieces = enumerate(_CODE.split(text))
    unlinked = "".join(plain_code(piece, quoted) if odd % 2 else _URL.sub("", piece) for odd, piece in pieces)
    had_urls, text = unlinked != text, unlinked
    # Taking one mark out of another's middle would leave a new one.
    while (unmarked := _MARK.sub(_without_mark, text)) != text:
        text = unmarked
    text = one_line(text)
    return one_line(_LEFT_EMPTY.sub("", text)) if had_urls else text


def plain_code(code: str, quoted: str = "") -> str:
    """A command that fetches a made-up address could be run as it stands, so the reader is left to fill it in."""
    return _ADDRESS_IN_CODE.sub(lambda url: url[0] if _is_known(url[0], quoted) else "<URL>", code)


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def _is_known(url: str, quoted: str) -> bool:
    return url in quoted or _NOBODYS.match(url) is not None


def _unless_only_links(aside: re.Match[str]) -> str:
    """Without its address, a link's label would still name a source that nobody read."""
    rest, links = _URL.subn("", _LINK.sub("https://link", aside[1]))
    return "" if links and "`" not in rest and count_words(rest) <= _ASIDE_WORDS else aside[0]


def _without_mark(found: re.Match[str]) -> str:
    return f"`{found['subscript']}`" if found["subscript"] else found["literal"] or ""
