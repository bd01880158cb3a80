import asyncio
import time
from itertools import pairwise

import pytest

from app.backends.production import RedisPaces
from app.backends.relay import connect
from app.domain.waiting import Waiter, current_run
from app.pace import LocalPaces, Pace, PaceState, Permit
from app.settings import load_settings


class Run(Waiter):
    began = 0

    def __init__(self, began):
        self.began = began


def limits(size, left, reset="1s", kind="tokens"):
    values = {"limit": size, "remaining": left, "reset": reset}
    return {f"x-ratelimit-{name}-{kind}": str(value) for name, value in values.items()}


def seconds_to_turn(state, tokens):
    start = state.at
    while not isinstance(wait := state.ask(0, tokens, 0), Permit):
        state.move_to(state.at + wait + 1e-6)
    return state.at - start


@pytest.fixture
async def workers(redis_url):
    """Two processes' views of one store."""
    redis = connect(load_settings(redis_url=redis_url, database_url="postgresql://unused"))
    yield RedisPaces(redis), RedisPaces(redis)
    await redis.connection_pool.disconnect()


async def test_workers_keep_one_distance_between_calls(workers):
    paces = [Pace(store, "arxiv", "arXiv", seconds_between_calls=0.05) for store in workers]
    turns = await asyncio.gather(*(pace.take() for pace in paces * 3))
    assert all(later - earlier >= 0.0499 for earlier, later in pairwise(sorted(turn.at for turn in turns)))


async def test_a_refusal_holds_every_worker_and_then_the_oldest_run_goes_first(workers):
    one, other = (Pace(store, "model", "The model") for store in workers)
    first = await one.take()
    one.refused(first, {}, 0.6)
    await asyncio.sleep(0.1)

    async def call(pace, began):
        current_run.set(Run(began))
        return (await pace.take()).at, began

    turns = sorted(await asyncio.gather(call(other, 4), call(one, 3), call(other, 1), call(one, 2)))
    assert turns[0][0] >= first.at + 0.6
    assert turns[0][1] == 1
    assert [began for _, began in turns if began in (2, 3)] == [2, 3]


async def test_calls_go_on_without_redis(redis, workers):
    pace = Pace(workers[0], "model", "The model", seconds_between_calls=0.2)
    first = await pace.take()
    redis.stop()
    try:
        assert (await pace.take()).at >= first.at + 0.19
    finally:
        redis.start()


async def test_a_cancelled_call_leaves_the_line():
    pace = Pace(LocalPaces(), "model", "The model")
    pace.answered(await pace.take(), limits(60_000, 0))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(pace.take(60_000), 0.05)
    assert await asyncio.wait_for(pace.take(10), 10)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        (limits(6000, 3000), 0),
        (limits(6000, 1000), 10),  # less the 1,000 taken since
        (limits(1000, 1, "23h58m33.6s", "requests"), 86.4),
        (limits(600, 600), 100),  # a call above the whole quota goes when that is full
        (limits("many", 0), 0),
        (limits(-1, -1), 0),
    ],
)
def test_the_quota_is_read_from_headers(headers, seconds):
    state = PaceState()
    state.move_to(time.time())
    first, _ = state.ask(0, 1000, 0), state.ask(0, 1000, 0)
    state.note_answer(first, headers)
    assert seconds_to_turn(state, 1000) == pytest.approx(seconds, abs=0.1)


def test_a_limit_that_no_header_tells_of_is_found_from_refusals():
    state, left, answered, refused = PaceState(), 5.0, 0, 0
    while state.at < 600:
        state.move_to(state.at + 0.01)
        left = min(5, left + 0.01 + seconds_to_turn(state, 0))  # one call a second
        turn = Permit(state.at, 0, 0)
        if left >= 1:
            left, answered = left - 1, answered + 1
            state.note_answer(turn, {})
        else:
            refused += 1
            state.note_refusal(turn, {}, None)
    assert answered > 540
    assert refused < answered / 4


def test_a_quota_that_replies_no_longer_tell_of_is_forgotten():
    state = PaceState()
    turn = state.ask(0, 1000, 0)
    state.note_answer(turn, limits(6000, 0))
    for _ in range(4):
        assert not isinstance(state.ask(0, 1000, 0), Permit)
        state.note_answer(turn, {})
    assert isinstance(state.ask(0, 1000, 0), Permit)
