async def test_the_brief_is_made_from_the_whole_conversation(lab):
    waiting = await lab.research("Which XQZ setting limits the wait for a lock?")
    assert (waiting.status, waiting.pending.kind) == ("needs_input", "clarification")
    assert lab.queries() == []

    thread = await lab.say(waiting, "The first one")

    assert thread.status == "completed"
    for said in ("Which XQZ setting", waiting.pending.question, "The first one"):
        assert said in lab.prompts("Scope")[-1]
    assert "limits the wait for a lock" in thread.brief


async def test_a_model_that_keeps_asking_is_heard_twice(lab):
    questions = iter(["Which database?", "Which year do you mean?", "And in what country?"])
    lab.edit("Scope", lambda *_: {"unclear": True, "question": next(questions), "brief": ""})

    thread = await lab.say(await lab.say(await lab.research(), "PostgreSQL"), "This one")

    assert thread.status == "completed"
    assert "waits too long for a lock" in thread.brief


async def test_the_same_question_is_never_asked_twice(lab):
    lab.edit("Scope", {"unclear": True, "question": "Which database do you mean?"})
    assert (await lab.say(await lab.research(), "PostgreSQL")).status == "completed"


async def test_clarify_false_never_waits(lab):
    lab.edit("Scope", {"unclear": True, "question": "Which database do you mean?"})
    assert (await lab.research(clarify=False)).status == "completed"


async def test_the_plan_is_cut_to_the_depth(lab):
    lab.edit("Plan", {"sub_questions": [{"question": f"Lock question {n}?", "queries": ["lock"]} for n in range(9)]})
    assert len((await lab.research(depth="quick")).plan.sub_questions) == 3


async def test_the_request_reaches_the_planner_the_search_and_the_writer(lab):
    await lab.research(
        instructions="For a child of ten", words=400, topic="news", required_source_types=["academic_paper"]
    )
    assert "Required source types: academic_paper" in lab.prompts("Plan")[0]
    assert lab.standin.meter.calls("search")[0].request["topic"] == "news"
    assert "For a child of ten" in lab.prompts("Write")[0]
    assert "about 400 words" in lab.prompts("Write")[0]
