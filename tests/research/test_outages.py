"""Whole runs, with a service down for a while."""

import asyncio

import pytest

from app.analysts.client import attempts
from app.providers.services import endpoint
from app.runs import executor, waiting


@pytest.fixture
def deployment(deployment, monkeypatch):
    monkeypatch.setattr(attempts, "BACKOFF", lambda state: 0.001)
    monkeypatch.setattr(endpoint, "_FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(executor, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(waiting, "QUIET_SECONDS", 0.3)
    monkeypatch.setattr(waiting, "FIRST_DELAY_SECONDS", 0.1)
    deployment.environment["RESEARCH_OUTAGE_SECONDS"] = "100"
    return deployment


@pytest.mark.parametrize(("route", "skip"), [("search", 0), ("chat", 2), ("chat", 4), ("chat", 5)])
async def test_an_outage_changes_neither_the_report_nor_its_cost(lab, standin, route, skip):
    undisturbed = await lab.research()
    outage = standin.script(route, status=503, skip=skip)
    researching = asyncio.create_task(lab.research())
    await outage.reached(7)
    await asyncio.sleep(1.5)
    outage.release()
    thread = await researching
    assert any(event["waiting"] for event in await lab.events(thread, "status"))
    assert (thread.status, thread.warnings, thread.usage) == ("completed", [], undisturbed.usage)
    assert thread.report.claims == undisturbed.report.claims


@pytest.mark.parametrize("fault", [{"status": 401}, {"status": 432}, {"drop": True}])
async def test_a_wrong_search_setting_is_not_waited_for(lab, standin, fault):
    standin.script("search", **fault)
    thread = await lab.research()
    assert thread.error.code == "search_failed"
    assert not any(event["waiting"] for event in await lab.events(thread, "status"))
