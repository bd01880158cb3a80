"""Fixtures for every test.

standin       The loopback model, Tavily and pages (`evals.standin.StandIn`), new for each test.
                  standin.respond = lambda request: '{"a": 1}'       # None leaves a call to evals/responder.py
                  standin.corpus = Corpus([Article("a", "Title", "Text.")])      # default: evals/standin/pages
                  standin.script("chat", status=429, headers={"Retry-After": "1"}, times=2)
                  standin.script("search", match="locks", body={"results": []})   # also skip=, every=, drop=True
                  standin.script("other", match="/hook", status=200)              # any other path
                  held = standin.script("chat", hang=True); await held.reached(); held.release()
                  standin.meter.calls("chat")[0].request; standin.meter.totals(); standin.meter.repeated()
deployment    An `evals.harness.Deployment` pointed at `standin`; the test runs embedded and in production, on empty
              databases. `embedded` and `production` give just the one.
                  deployment.environment["RESEARCH_X"] = "1"; deployment.without_model(); deployment.settings(x=1)
                  api = deployment.start(); api.url; deployment.workers[0].kill()  # freeze thaw stop start restart
                  deployment.api(); deployment.worker(); deployment.migrate(); deployment.run("keys", "list")
              Its runs do not wait for a service that is down, unless RESEARCH_OUTAGE_SECONDS is set again.
service       `deployment`, running in this process: an `app.wiring.Service` whose runs execute. To change its
              settings, override `deployment`, or enter `evals.harness.service.running(deployment.settings(...))`.
shared_standin, shared_deployment
              The same for a whole module, since a product process takes seconds to start.
deploy        `with deploy("production", standin) as deployment`, for fixtures of any scope.
postgres, redis, database_url, redis_url
              The session's servers, and an empty database on each. A test that stops a server must start it again.
chromium      The browser's path, for Playwright's `executable_path`.

Without PostgreSQL, Redis or Chromium, the tests that need them skip. With CI=true, a skip is a failure.

No test can reach a real model or search service: settings and proxies are taken out of the environment, the working
directory has no `.env` (the checkout is `evals.harness.ROOT`), this process may connect only to loopback, and HTTPS
from native libraries and product processes goes to a proxy that refuses it.
"""

import ipaddress
import os
import re
import shutil
import socket
from contextlib import ExitStack, contextmanager

import pytest

from evals.harness import Deployment, NotInstalled, Postgres, Redis
from evals.standin import StandIn

DEPLOYMENTS = ["embedded", "production"]
DEVELOPERS_OWN = re.compile(
    r"(RESEARCH|OPENAI|AZURE|TAVILY|SERPAPI|SEARXNG|DDGS|LANGSMITH|LANGCHAIN|OTEL)_.*|(DATABASE|REDIS)_URL|.*_PROXY",
    re.I,
)


def pytest_addoption(parser):
    parser.addoption("--research-on", choices=DEPLOYMENTS, default="embedded", help="Where tests/research runs.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def refusing_proxy():
    """The variables that send HTTPS to a port which is held, and never listened on."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield {"HTTPS_PROXY": f"http://127.0.0.1:{closed.getsockname()[1]}", "NO_PROXY": "127.0.0.1,localhost"}


@pytest.fixture(scope="session", autouse=True)
def _isolation(tmp_path_factory, refusing_proxy):
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(DEVELOPERS_OWN.fullmatch, list(os.environ)):
            patch.delenv(name)
        for name, value in refusing_proxy.items():
            patch.setenv(name, value)
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        patch.setattr(socket.socket, "connect", _loopback_only(socket.socket.connect))
        yield


def _loopback_only(connect):
    def guarded(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6) and not _is_loopback(address[0]):
            raise PermissionError(f"Tests may connect only to loopback, not to {address[0]}")
        return connect(self, address)

    return guarded


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _installed(server, **options):
    try:
        return server(**options)
    except NotInstalled as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgres():
    with _installed(Postgres, durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with _installed(Redis) as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return next(found, None) or pytest.skip("Chromium is not on the PATH: apt install chromium")


@pytest.fixture
def database_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture
def redis_url(redis):
    with redis.database() as url:
        yield url


@pytest.fixture
def standin():
    with StandIn() as server:
        yield server


@pytest.fixture(scope="module")
def shared_standin():
    with StandIn() as server:
        yield server


@pytest.fixture(scope="session")
def deploy(request, tmp_path_factory, refusing_proxy):
    @contextmanager
    def deployed(kind, standin):
        environment = standin.environment | refusing_proxy | {"RESEARCH_OUTAGE_SECONDS": "0"}
        with ExitStack() as stack:
            if kind == "production":
                environment["DATABASE_URL"] = stack.enter_context(request.getfixturevalue("postgres").database())
                environment["REDIS_URL"] = stack.enter_context(request.getfixturevalue("redis").database())
            yield stack.enter_context(Deployment(tmp_path_factory.mktemp(kind), environment))

    return deployed


@pytest.fixture(params=DEPLOYMENTS)
def deployment(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def embedded(deploy, standin):
    with deploy("embedded", standin) as deployed:
        yield deployed


@pytest.fixture
def production(deploy, standin):
    with deploy("production", standin) as deployed:
        yield deployed


@pytest.fixture(scope="module", params=DEPLOYMENTS)
def shared_deployment(request, deploy, shared_standin):
    with deploy(request.param, shared_standin) as deployed:
        yield deployed


@pytest.fixture
async def service(deployment):
    from evals.harness.service import running  # loads the whole product, which most tests do without

    async with running(deployment.settings()) as opened:
        yield opened
