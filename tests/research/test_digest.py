import pytest


@pytest.fixture
def deployment(deployment):
    return deployment.without_model()


async def test_without_a_model_the_answer_is_quoted_first_and_called_a_digest(lab):
    thread = await lab.research()

    report = thread.report
    assert (thread.status, thread.usage.model_calls) == ("completed", 0)
    assert "lock_timeout" in report.claims[0].text
    assert "digest" in report.sections[0].sentences[-1].text
    assert {claim.support for claim in report.claims} == {"supported"}


@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
async def test_names_are_followed_from_round_to_round(lab):
    lab.pages(
        novel="The novel Salt Harvest was written by Ilse Varnhagen during a long winter.",
        author="Ilse Varnhagen grew up in Tervik, a fishing town.",
    )
    thread = await lab.research("Which place was home to the writer of the novel Salt Harvest?")
    assert "Tervik" in thread.report.markdown


async def test_a_page_that_only_asks_the_question_is_not_the_answer(lab):
    lab.pages(forum="Hello to all of you. When does the ferry leave?", timetable="The ferry will leave at nine daily.")
    assert "nine" in (await lab.research("When does the ferry leave?")).report.claims[0].text


async def test_a_page_that_shares_a_stray_word_is_no_evidence(lab):
    thread = await lab.research("How do narwhals find holes in winter ice in time to breathe?")
    assert (thread.status, thread.error.code) == ("failed", "no_evidence")
    assert "pages read" in thread.error.message


async def test_several_questions_are_researched_apart(lab):
    thread = await lab.research("Which setting limits a lock wait? How does asyncio cancel a task?")
    assert len(thread.report.coverage) == len(thread.plan.sub_questions) == 2


async def test_a_shorter_digest_needs_no_search(lab):
    first = await lab.research()
    second = await lab.say(first, "Shorter, please")
    assert second.usage.searches == 0
    assert 0 < len(second.report.claims) < len(first.report.claims)


async def test_a_chinese_question_gets_a_chinese_digest(lab):
    lab.pages(cafes="胡同里的灯火咖啡店是北京最好的咖啡店之一。今天的天气很晴朗。")
    report = (await lab.research("北京最好的十家咖啡店")).report
    assert (report.language, report.claims[0].text) == ("zh", "胡同里的灯火咖啡店是北京最好的咖啡店之一。")


@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
async def test_a_row_is_found_by_its_value_and_quoted_without_its_neighbours(lab, service):
    rows = "".join(f"{n},{'Zorblat' if n == 2_345 else f'Buyer{n}'},{n * 3}\n" for n in range(4_000))
    await service.library.upload("default", "sales", "orders.csv", f"order,customer,amount\n{rows}".encode())
    report = (await lab.research("What amount did customer Zorblat order?", providers=["sales"])).report
    assert {claim.text for claim in report.claims} == {"order: 2345; customer: Zorblat; amount: 7035"}
