import asyncio
from datetime import timedelta

import pytest

from app.domain.errors import InvalidInput, NoEvidence, NotFound, WrongState
from app.domain.request import Reply, ResearchRequest
from app.domain.thread import Thread
from app.runs.threads import ThreadFilter


async def test_a_question_is_answered_and_the_report_follows(bench):
    await bench.work(bench.asking("Which?"))
    thread_id = await bench.start()
    assert (await bench.rested(thread_id)).pending.question == "Which?"

    answered = await bench.threads.reply("acme", thread_id, Reply(content="That one."))

    assert (answered.status, answered.pending) == ("queued", None)
    assert (await bench.rested(thread_id)).report.markdown == "It is so."
    messages = await bench.threads.messages("acme", thread_id)
    assert [message.content for message in messages] == ["Why?", "Which?", "That one.", "It is so."]
    assert [message.role for message in messages] == ["user", "assistant"] * 2
    assert await bench.statuses(thread_id) == ["queued", "running", "needs_input", "queued", "running", "completed"]


async def test_racing_retries_of_a_post_make_one_run(bench):
    request = ResearchRequest(query="Why?")
    started = await asyncio.gather(*(bench.threads.start("acme", request, "key") for _ in range(6)))

    assert len({thread.run_id for thread in started}) == await bench.count("runs") == 1
    assert (await bench.threads.start("other", request, "key")).thread_id != started[0].thread_id
    with pytest.raises(InvalidInput, match="Idempotency-Key"):
        await bench.threads.start("acme", ResearchRequest(query="How?"), "key")


async def test_of_two_racing_answers_one_wins_and_the_other_answers_nothing(bench):
    await bench.work(bench.asking("First?", "Second?"))
    thread_id = await bench.start()
    await bench.rested(thread_id)

    answers = (bench.threads.reply("acme", thread_id, Reply(content=text)) for text in "ab")
    results = await asyncio.gather(*answers, return_exceptions=True)

    assert {type(result) for result in results} == {Thread, WrongState}
    assert (await bench.rested(thread_id)).pending.id == "Second?"
    with pytest.raises(WrongState, match="no longer open"):
        await bench.threads.reply("acme", thread_id, Reply(content="late", in_reply_to="First?"))


async def test_a_retried_answer_or_follow_up_happens_once(bench):
    await bench.work(bench.asking("Which?"))
    thread_id = await bench.start()
    for key in ("answer", "follow-up"):
        await bench.rested(thread_id)
        await asyncio.gather(*(bench.threads.reply("acme", thread_id, Reply(content=key), key) for _ in range(3)))
        await bench.rested(thread_id)
        await bench.threads.reply("acme", thread_id, Reply(content=key), key)

    messages = await bench.threads.messages("acme", thread_id)
    assert [message.content for message in messages if message.role == "user"] == ["Why?", "answer", "follow-up"]


async def test_a_reply_that_does_not_fit_the_thread_says_why(embedded_bench):
    bench = embedded_bench
    thread_id = await bench.start()
    with pytest.raises(WrongState, match="queued"):
        await bench.threads.reply("acme", thread_id, Reply(content="Hello"))
    await bench.work(bench.asking("Which?"))
    await bench.rested(thread_id)
    for reply in (Reply(approve=True), Reply(sub_questions=["What?"])):
        with pytest.raises(InvalidInput, match="Answer in `content`"):
            await bench.threads.reply("acme", thread_id, reply)
    await bench.threads.cancel("acme", thread_id)
    for reply in (Reply(approve=True), Reply(content="Late", in_reply_to="Which?")):
        with pytest.raises(WrongState, match="has ended"):
            await bench.threads.reply("acme", thread_id, reply)


@pytest.mark.parametrize(("providers", "urls_kept"), [(None, []), ([], ["https://example.org/a"])])
async def test_a_follow_up_knows_the_thread_and_earlier_reports_stay(bench, providers, urls_kept):
    jobs = []

    async def script(services, _):
        jobs.append(services.job)
        return await bench.finish(services, _)

    await bench.work(script)
    first = await bench.rested(await bench.start(depth="deep", urls=["https://example.org/a"], providers=providers))
    await bench.threads.reply("acme", first.thread_id, Reply(content="Shorter"))
    second = await bench.rested(first.thread_id)

    job = jobs[1]
    assert (job.request.query, job.request.depth, job.request.urls) == ("Shorter", "deep", urls_kept)
    assert [turn.content for turn in job.conversation] == ["Why?", "About Why?", "Shorter"]
    assert job.earlier == first.report == await bench.threads.report("acme", first.thread_id, first.run_id)
    assert second.report.markdown == "About Shorter"
    assert (await bench.threads.get_run("acme", first.run_id)).report == first.report


async def test_a_failed_run_has_no_report_and_retry_counts(bench):
    async def script(services, _):
        if services.job.retries < 1:
            raise NoEvidence("Nothing was found.")
        return bench.outcome()

    await bench.work(script)
    failed = await bench.rested(await bench.start())
    assert (failed.status, failed.error.code, failed.error.retryable) == ("failed", "no_evidence", True)
    with pytest.raises(WrongState, match="no report"):
        await bench.threads.report("acme", failed.thread_id)

    await bench.threads.retry("acme", failed.thread_id)

    done = await bench.rested(failed.thread_id)
    assert (done.status, done.error, done.run_id) == ("completed", None, failed.run_id)
    with pytest.raises(WrongState, match="completed"):
        await bench.threads.retry("acme", failed.thread_id)


async def test_a_bug_fails_its_run_without_showing_its_words(embedded_bench):
    async def script(*_):
        raise KeyError("sk-secret")

    thread = await embedded_bench.run(script)

    assert thread.error.code == "internal_error"
    assert "sk-secret" not in thread.model_dump_json()


@pytest.mark.parametrize("status", ["queued", "running", "needs_input"])
async def test_cancel_stops_the_work_with_one_final_event(bench, status):
    started, stopped = asyncio.Event(), asyncio.Event()

    async def endless(*_):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    thread_id = await bench.start()
    if status == "running":
        await bench.work(endless)
        await started.wait()
    elif status == "needs_input":
        await bench.work(bench.asking("Which?"))
        await bench.rested(thread_id)

    twice = await asyncio.gather(*(bench.threads.cancel("acme", thread_id) for _ in range(2)))

    assert [(thread.status, thread.pending) for thread in twice] == [("cancelled", None)] * 2
    assert (await bench.statuses(thread_id))[-2:] == [status, "cancelled"]
    await bench.until(lambda: stopped.is_set() == started.is_set())


async def test_a_report_that_arrives_after_the_cancel_is_dropped(bench):
    async def script(services, _):
        await asyncio.shield(bench.threads.cancel("acme", services.job.thread_id))
        return bench.outcome()

    thread_id = (await bench.run(script)).thread_id

    assert await bench.statuses(thread_id) == ["queued", "running", "cancelled"]
    assert (await bench.rested(thread_id)).report is None


async def test_another_tenant_finds_nothing(bench):
    thread = await bench.run(bench.finish)
    threads, thread_id = bench.threads, thread.thread_id
    attempts = [
        *(act("other", thread_id) for act in (threads.get, threads.messages, threads.report, threads.cancel)),
        *(act("other", thread_id) for act in (threads.retry, threads.delete)),
        *(act("other", thread.run_id) for act in (threads.get_run, threads.request_of)),
        threads.reply("other", thread_id, Reply(content="Hi")),
        threads.follow_up("other", thread_id, ResearchRequest(query="Hi")),
        threads.report("other", await bench.start(tenant="other"), thread.run_id),
        anext(threads.events("other", thread_id, 0)),
        anext(threads.run_events("other", thread.run_id)),
    ]

    assert {type(result) for result in await asyncio.gather(*attempts, return_exceptions=True)} == {NotFound}
    assert thread_id not in [one.thread_id for one in (await threads.page("other", ThreadFilter())).threads]


async def test_threads_are_found_by_the_words_of_any_of_their_questions(bench):
    ids = [await bench.start(query) for query in ("Ørsted's share (50%)?", "灯塔 a.c's share")]
    await bench.threads.cancel("acme", ids[1])
    await bench.threads.reply("acme", ids[1], Reply(content="And ferries?"))

    async def found(*words):
        page = await bench.threads.page("acme", ThreadFilter(words=words))
        return [ids.index(thread.thread_id) for thread in page.threads]

    assert await found("SHARE") == [1, 0]
    assert await found("Ørsted's", "(50%") == [0]
    assert await found("塔", "FERR") == [1]
    assert await found("s.are") == await found("_") == await found("\\") == await found("50", "ferries") == []


async def test_pages_list_each_matching_thread_once_newest_first(bench):
    ids = [await bench.start(metadata={"odd": bool(number % 2), "batch": 7}) for number in range(7)]
    await bench.threads.cancel("acme", ids[3])
    middle = (await bench.threads.get("acme", ids[3])).created_at

    async def listed(**criteria):
        found, cursor = [], None
        while True:
            page = await bench.threads.page("acme", ThreadFilter(limit=2, cursor=cursor, **criteria))
            found += [ids.index(thread.thread_id) for thread in page.threads]
            if not (cursor := page.next_cursor):
                return found

    assert await listed() == await listed(statuses=["queued", "cancelled"]) == [6, 5, 4, 3, 2, 1, 0]
    assert await listed(statuses=["cancelled"]) == [3]
    assert await listed(metadata={"batch": "7", "odd": "true"}) == [5, 3, 1]
    assert await listed(metadata={"odd": "true"}, statuses=["queued"]) == [5, 1]
    assert await listed(created_after=middle) == [6, 5, 4]
    assert await listed(created_before=middle + timedelta(microseconds=1)) == [3, 2, 1, 0]
    with pytest.raises(InvalidInput, match="cursor"):
        await bench.threads.page("acme", ThreadFilter(cursor="nonsense"))
