def test_every_call_of_a_thread_can_be_read_a_page_at_a_time(finished):
    client, path = finished
    thread, whole = client.get(path).json(), client.get(f"{path}/calls")
    calls, usage = whole.json()["calls"], thread["usage"]
    assert len(calls) == usage["model_calls"]
    assert sum(call["input_tokens"] for call in calls) == usage["input_tokens"]
    assert (calls[0]["step"], calls[0]["model"], calls[0]["run_id"]) == ("scope", "stand-in", thread["run_id"])
    assert thread["query"] in calls[0]["messages"][-1]["content"]
    assert all(call["reply"] and call["seconds"] >= 0 for call in calls)
    assert "sk-stand-in" not in whole.text
    first = client.get(f"{path}/calls", params={"limit": 2, "run": thread["run_id"]}).json()
    rest = client.get(f"{path}/calls", params={"cursor": first["next_cursor"]}).json()
    assert (first["calls"] + rest["calls"], rest["next_cursor"]) == (calls, None)


def test_calls_of_another_tenant_or_run_are_not_found(finished, api, problem):
    client, path = finished
    problem(api.get(f"{path}/calls"), 404, "not_found")
    problem(client.get(f"{path}/calls", params={"run": "other"}), 404, "not_found")
    problem(client.get(f"{path}/calls", params={"cursor": "\0"}), 422, "invalid_request")


def test_a_reply_that_could_not_be_used_is_listed_too(api, outside):
    outside.script("chat", body={"choices": [{"message": {"content": "No JSON."}}]}, times=1)
    outside.script("chat", status=401)
    path = api.start()
    api.settled(path)
    assert [call["reply"] for call in api.get(f"{path}/calls").json()["calls"]] == ["No JSON."]


def test_a_retry_can_bring_a_new_budget(api, outside, problem):
    refusing = outside.script("chat", status=401)
    path = api.start(budget={"max_searches": 1})
    assert api.settled(path)["status"] == "failed"
    refusing.release()
    problem(api.post(f"{path}/retry", json={"budget": {"max_tokens": 5}}), 422, "budget_too_small")
    problem(api.post(f"{path}/retry", json={"depth": "deep"}), 422, "invalid_request")
    assert api.post(f"{path}/retry", json={"budget": {"max_searches": 50}}).status_code == 202
    assert api.settled(path)["status"] == "completed"
