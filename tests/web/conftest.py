"""A real browser on a real server, which plays against the stand-in."""

import pytest
from playwright.sync_api import expect, sync_playwright

from evals.standin import StandIn
from tests.serving import Server

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=30_000)


# For the package, not the session: Playwright holds an event loop, and async tests could not start theirs.
@pytest.fixture(scope="package")
def browser(chromium):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as launched:
        yield launched


@pytest.fixture(scope="package")
def _served(deploy):
    with (
        StandIn() as standin,
        deploy("embedded", standin) as deployment,
        Server(deployment.settings(rate_limit=0)) as server,
    ):
        yield server, standin


@pytest.fixture(scope="package")
def server(_served):
    return _served[0]


@pytest.fixture
def outside(_served):
    """The server's model and search."""
    yield _served[1]
    _served[1].clear_rules()


@pytest.fixture(scope="package")
def api(_served):
    with _served[0].client() as client:
        yield client


@pytest.fixture(scope="package")
def finished(api):
    """The path of a thread that has its report, for tests that only read."""
    path = api.start()
    assert api.settled(path)["status"] == "completed"
    return path


@pytest.fixture(scope="package")
def context(browser, _served):
    """Shared, so that the page's files are fetched and compiled once. What the page remembers is each tab's own."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(base_url=_served[0].url, reduced_motion="reduce", permissions=permissions) as shared:
        yield shared


@pytest.fixture
def page(context):
    """Every test also holds that no script fails, and that the policy, which allows no other host, is kept."""
    faults, tab = [], context.new_page()
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    yield tab
    for each in context.pages:
        each.close()
    assert faults == []
