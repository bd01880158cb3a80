from tests.api.test_mcp import call, connected

MEMO = "The budget for the Arnholt ferry is {} million crowns."


def upload(api, millions):
    api.post("/collections/memos/documents", files={"file": ("memo.md", MEMO.format(millions))}).raise_for_status()


def started(api):
    upload(api, 42)
    path = api.start("What is the budget for the Arnholt ferry?", providers=["memos"])
    assert api.settled(path)["report"]["changes"] is None
    return path


def test_a_refresh_happens_once_under_its_key_and_streams_its_changes(api):
    path = started(api)
    upload(api, 99)

    first = api.post(f"{path}/refresh", headers={"Idempotency-Key": "today"})
    [change] = api.settled(path)["report"]["changes"]
    again = api.post(f"{path}/refresh", headers={"Idempotency-Key": "today"})

    assert (first.status_code, first.json()["run_id"]) == (202, again.json()["run_id"])
    assert (change["kind"], change["before"], change["after"]) == ("changed", MEMO.format(42), MEMO.format(99))
    assert [data["changes"] for _, name, data in api.events(path) if name == "changes"] == [[change]]


def test_a_schedule_shows_on_its_thread_and_bad_ones_are_refused(api, server, problem):
    path = started(api)
    for hours in (0, -1, "daily", True, 10**6, None):
        assert "every_hours" in problem(
            api.put(f"{path}/schedule", json={"every_hours": hours}), 422, "invalid_request"
        )
    problem(api.put(f"{path}/schedule", json={"every_hours": 1, "budget": {"max_tokens": 5}}), 422, "budget_too_small")
    with server.client(server.new_key()) as stranger:
        problem(stranger.put(f"{path}/schedule", json={"every_hours": 24}), 404, "not_found")
        problem(stranger.post(f"{path}/refresh"), 404, "not_found")

    schedule = api.put(f"{path}/schedule", json={"every_hours": 24}).json()["schedule"]

    assert (schedule["every_hours"], api.get("/threads").json()["threads"][0]["schedule"]) == (24, schedule)
    assert (api.delete(f"{path}/schedule").status_code, api.get(path).json()["schedule"]) == (204, None)


async def test_an_mcp_client_refreshes_and_schedules(api, server, key):
    thread = {"thread_id": started(api).rpartition("/")[2]}
    upload(api, 99)
    async with connected(server, key) as client:
        await call(client, "refresh_research", **thread)
        assert (await call(client, "wait_for_research", **thread))["changes"] == 1
        assert "## What changed" in await call(client, "get_report", **thread)
        assert (await call(client, "schedule_research", every_hours=24, **thread))["schedule"]["next_at"]
        await call(client, "schedule_research", every_hours=None, **thread)
    assert api.get(f"/threads/{thread['thread_id']}").json()["schedule"] is None
