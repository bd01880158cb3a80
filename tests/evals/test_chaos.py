import time
from types import SimpleNamespace

import pytest

from app.domain.events import LoggedEvent
from evals.chaos.caller import stream_problem
from evals.chaos.costs import Takeover, needless, surplus, takeovers
from evals.chaos.faults import ROUND, SERVICE_ROUND, Blow, Fault, deal
from evals.chaos.trial import hold_trial
from evals.chaos.verdict import problems
from evals.chaos.worker_logs import Line
from evals.workload.calls import Timed
from evals.workload.stage import OwnServer, production


def call(text, start=0, end=1):
    return Timed({"query": text}, start, end, 0, 0)


def blow(action, target, start, end, threads=()):
    return Blow(Fault(action, target, end - start), start, end, set(threads))


def stream(*statuses):
    return [LoggedEvent(number, "status", {"status": status}) for number, status in enumerate(statuses, 1)]


@pytest.mark.timeout(400)
@pytest.mark.usefixtures("postgres", "redis")  # for their skip, where one is not installed
def test_runs_and_streams_survive_faults_on_every_process(standin):
    standin.time_scale = 0.2
    faults = [
        Fault("kill", "worker", 0),
        Fault("fail", "search", 5),
        Fault("flush", "Redis", 0),
        Fault("freeze", "worker", 2),
        Fault("kill", "API", 0),
        Fault("restart", "PostgreSQL", 1),
        Fault("restart", "Redis", 1),
    ]

    with production(standin.environment) as stage:
        trial = hold_trial(stage, OwnServer(standin), faults, runs=8, gap=1, workers=2, standin=standin)

    assert problems(trial, origin=time.time() - time.monotonic()) == []
    assert any(each.threads for each in trial.blows if each.fault.target == "worker")


def test_a_seed_fixes_the_faults_and_every_kind_is_dealt():
    assert deal(1, 2) == deal(1, 2) != deal(2, 2)
    assert {(fault.action, fault.target) for fault in deal(1, 1)} == {each[:2] for each in ROUND + SERVICE_ROUND}


WHOLE = stream("queued", "running", "completed")


@pytest.mark.parametrize(
    "events",
    [
        WHOLE[::2],
        WHOLE[:2],
        WHOLE[:2] + WHOLE[1:],
        stream("queued", "failed", "completed"),
        stream("queued", "completed", "running"),
    ],
    ids=["gap", "cut short", "repeat", "two endings", "goes on after the end"],
)
def test_a_broken_stream_is_noticed(events):
    thread = SimpleNamespace(last_event_id=3)

    assert stream_problem(events, thread)
    assert stream_problem(WHOLE, thread) is None


def test_only_calls_beyond_those_of_undisturbed_runs_count_as_paid_twice():
    control = [call("read zq00000"), call("check")]
    needed = [call("read zq00001"), call("read zq00002"), call("check"), call("check")]
    extra = [call("read zq00001"), call("check"), call("read again zq00002")]

    assert surplus(needed, control, runs=2) == []
    assert surplus(needed + extra, control, runs=2) == extra


@pytest.mark.parametrize(
    ("blows", "excused"),
    [
        ([], False),
        ([blow("kill", "worker", 11, 12)], True),
        ([blow("kill", "worker", 2, 3), blow("kill", "worker", 50, 51)], False),
        ([blow("kill", "API", 11, 12), blow("restart", "PostgreSQL", 11, 19)], False),
    ],
)
def test_a_repeat_is_excused_only_if_a_worker_fell_in_between(blows, excused):
    calls = [call("zq00001", 10, 12), call("zq00001", 40, 42)]

    assert list(needless(calls, blows, origin=0)) == ([] if excused else calls[1:])


@pytest.mark.parametrize(("mark", "excused"), [("zq00001", False), ("zq00002", True)])
def test_no_fault_excuses_a_repeat_once_its_run_has_moved_on(mark, excused):
    writing = Timed({"text": mark, "response_format": {"json_schema": {"name": "WriteReply"}}}, 20, 22, 0, 0)
    calls = [call("zq00001", 10, 12), writing, call("zq00001", 40, 42)]

    assert list(needless(calls, [blow("kill", "worker", 21, 22)], origin=0)) == ([] if excused else calls[2:])


def test_a_takeover_lasts_from_the_kill_to_the_next_start_of_that_run():
    kill, outage = blow("kill", "worker", 10, 12, ["a"]), blow("restart", "PostgreSQL", 15, 18)
    starts = [Line("run started", *each) for each in [("a", 5), ("b", 11), ("a", 22), ("a", 50)]]

    assert takeovers([kill], starts, workers=2) == [Takeover(12, undisturbed=True)]
    assert takeovers([kill, outage], starts, workers=2) == [Takeover(12, undisturbed=False)]
