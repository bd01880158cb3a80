"""Fetching pages politely, from public addresses, within limits of size and time."""

import asyncio
import socket
import ssl
from collections import defaultdict
from weakref import WeakValueDictionary

import httpx

from app.cpu import CORES
from app.domain.errors import FetchError, PageGone, PageRemoved, TooLarge, UnreadableFile
from app.domain.ports import Fetcher
from app.domain.sources import Page
from app.net import AddressRefused, check_url, guarded_client
from app.providers.identity import user_agent
from app.providers.pages.download import ACCEPT_ENCODING, MAX_REDIRECTS, Download, download
from app.providers.pages.reading import read_page
from app.providers.pages.robots import Robots
from app.settings.search import SearchSettings
from app.text.urls import canonical_url

MAX_PAGE_MB = 10
_MAX_PAGE_BYTES = MAX_PAGE_MB * 2**20


class WebFetcher:
    """One for the process, so that the limit for each host holds across runs."""

    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings
        self._headers = {
            "User-Agent": user_agent(settings.contact),
            "Accept": "text/html,application/pdf,text/*;q=0.9,*/*;q=0.5",
            "Accept-Encoding": ACCEPT_ENCODING,
        }
        self._robots = Robots()
        self._slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._parsers = asyncio.Semaphore(max(CORES, 2))

    async def fetch(self, url: str) -> Page:
        is_gone = False
        try:
            check_url(url, self._settings.allow_hosts)
            body = _complete(await self._follow(httpx.URL(url)))
            async with self._parsers:
                return await read_page(body)
        except PageRemoved as error:
            raise PageRemoved(f"{url} was not read: {error.message}.") from None
        except (AddressRefused, FetchError, TooLarge, UnreadableFile) as error:
            cause = error.message.rstrip(".")
        except TimeoutError:
            cause = f"it took longer than {self._settings.fetch_timeout:g} s (RESEARCH_FETCH_TIMEOUT)"
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, ssl.SSLError) as error:
            cause, is_gone = str(error).rstrip(".") or "the connection failed", _is_nobody_there(error)
        raise (PageGone if is_gone else FetchError)(f"{url} was not read: {cause}.")

    async def _follow(self, url: httpx.URL) -> Download:
        """Redirects are followed here, so that each stop gets its own site's rules and limit."""
        # A client for each page keeps a site's cookies through its redirects, and away from other tenants.
        client = guarded_client(self._settings.allow_hosts, headers=self._headers, timeout=None)
        async with client, asyncio.timeout(None) as limit:
            for _ in range(MAX_REDIRECTS + 1):
                check_url(str(url), self._settings.allow_hosts)
                async with self._slots.setdefault(url.host, asyncio.Semaphore(self._settings.fetches_per_host)):
                    if limit.when() is None:  # waiting for the first turn is not the page's fault
                        limit.reschedule(asyncio.get_running_loop().time() + self._settings.fetch_timeout)
                    await self._robots.check(client, url)
                    reply = await download(client, url, _MAX_PAGE_BYTES)
                if reply.redirect is None:
                    return reply
                url = reply.redirect
        raise FetchError(f"it redirects more than {MAX_REDIRECTS} times")


def _is_nobody_there(error: BaseException | None) -> bool:
    """A name that does not exist, or a port that nothing listens at. Our own network may be down in other ways."""
    if isinstance(error, BaseExceptionGroup):
        return all(map(_is_nobody_there, error.exceptions))
    if isinstance(error, socket.gaierror):
        return error.errno != socket.EAI_AGAIN
    return error is not None and (
        isinstance(error, ConnectionRefusedError) or _is_nobody_there(error.__cause__ or error.__context__)
    )


def _complete(reply: Download) -> Download:
    if not httpx.codes.is_success(reply.status):
        raise (PageRemoved if reply.status in (404, 410) else FetchError)(f"the site answered HTTP {reply.status}")
    if len(reply.body) > _MAX_PAGE_BYTES:
        raise FetchError(f"it is larger than {MAX_PAGE_MB} MB")
    return reply


class FetchOnce:
    """One for a run, whose searches keep finding the same pages. Failures are remembered too."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._outcomes: dict[str, Page | FetchError] = {}

    async def fetch(self, url: str) -> Page:
        key = canonical_url(url)
        async with self._locks[key]:
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = await self._fetcher.fetch(url)
                except FetchError as error:
                    self._outcomes[key] = type(error)(error.message)  # without the traceback, which holds the body
        if isinstance(outcome := self._outcomes[key], FetchError):
            raise outcome
        return outcome
