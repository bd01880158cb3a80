"""When two URLs are one page, and when two pages are one site."""

import hashlib
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, parse_qsl, quote, unquote_to_bytes, urlencode, urlsplit

if TYPE_CHECKING:
    from tldextract import ExtractResult

_TRACKING = re.compile(
    r"(utm|mtm|pk|hsa|mc|vero|oly|gad)_\w+|(g|d|fb|ms|tw|tt|y)cli?k?id|[gw]braid|_ga|_gl|_hs(enc|mi)|mkt_tok|igshi?d?"
    r"|srsltid|ref_(src|url)|referr?er|spm|cmpid|ocid|ncid|smid|s_cid|guccounter|phpsessid|jsessionid|amp",
    re.IGNORECASE,
)
# `ref` names a branch or a record on some sites, so it goes only where it names the site that the reader came from.
_REFERRER = re.compile(r"[\w.-]+\.(com|org|net|io)|rss|feed|home(page)?|newsletter|twitter|facebook|hn|producthunt")
_MIRROR_LABEL = re.compile(r"^(www\d?|m|mobile|amp)\.(?=.+\.)|(?<=\.)m\.(?=wik\w+\.org$)")
_DEFAULT_PAGE = re.compile(r"/index\.(html?|php)$")


@lru_cache(maxsize=2_000)
def canonical_url(url: str) -> str:
    """One spelling for all the ways to write a page's address. It identifies the page, and may not fetch it."""
    parts = _web_parts(url)
    if parts is None:
        return url.strip()
    host = _MIRROR_LABEL.sub("", host_of(url))
    address = f"[{host}]" if ":" in host else host
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    path = quote(unquote_to_bytes(parts.path.encode(errors="replace")), safe="/:@!$&'()*+,;=")
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    query = urlencode(sorted(pair for pair in pairs if not _is_tracking(*pair)), errors="replace")
    # Single-page applications keep the page's real address in the fragment.
    route = f"#{parts.fragment}" if re.match(r"!?/.", parts.fragment) else ""
    return f"https://{address}{port}{_DEFAULT_PAGE.sub('', path).rstrip('/')}{'?' if query else ''}{query}{route}"


def source_id(url: str) -> str:
    return "s" + hashlib.sha256(canonical_url(url).encode(errors="replace")).hexdigest()[:12]


def is_document(url: str) -> bool:
    """Whether it is one of the user's own files."""
    return url.startswith("docs://")


@lru_cache(maxsize=2_000)
def host_of(url: str) -> str:
    """The host in lower-case ASCII; empty for what is not on the web."""
    parts = _web_parts(url)
    return _ascii(parts.hostname or "") if parts else ""


def site_of(url: str) -> str:
    """The registrable domain, such as `bbc.co.uk` or `someone.github.io`. A document is a site of its own."""
    host = host_of(url)
    if not host:
        return url
    return _domain_splitter()(host).top_domain_under_public_suffix or host.removeprefix("www.")


def within(url: str, domains: Iterable[str]) -> bool:
    """Whether the URL is on one of the domains or their subdomains. `www.example.org` means `example.org`."""
    host = host_of(url)
    return bool(host) and any(f".{host}".endswith(f".{_ascii(domain).removeprefix('www.')}") for domain in domains)


def _web_parts(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip())
        _ = parts.port  # only reading it checks it
    except ValueError:
        return None
    return parts if parts.scheme in ("http", "https") and parts.hostname else None


def _ascii(host: str) -> str:
    host = host.lower().strip(".")
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host


def _is_tracking(name: str, value: str) -> bool:
    return bool(_TRACKING.fullmatch(name) or (name == "ref" and _REFERRER.fullmatch(value)))


@cache
def _domain_splitter() -> Callable[[str], "ExtractResult"]:
    from tldextract import TLDExtract

    # With no list URLs and no cache it reads the Public Suffix List that it ships, and touches neither net nor disk.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
