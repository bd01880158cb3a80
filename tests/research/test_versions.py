import pytest

ASKED = "What is the budget for the Arnholt ferry?"
CREW = "The Arnholt ferry has a crew of seven, whose wages are outside the budget."


def memo(millions):
    return f"# Memo\n\nThe budget for the Arnholt ferry is {millions} million crowns, as the board agreed."


def quotes(report):
    return " ".join(each.quote for each in report.evidence)


@pytest.fixture(params=["production", "embedded"])
def deployment(request):
    """Each database once, and each analyst."""
    deployed = request.getfixturevalue(request.param)
    deployed.environment["RESEARCH_ALLOW_HOSTS"] = "127.0.0.1"
    return deployed if deployed.production else deployed.without_model()


@pytest.fixture
def upload(service):
    return lambda name, text: service.library.upload("default", "memos", name, text.encode())


async def test_a_follow_up_reads_the_replaced_file_and_the_earlier_report_keeps_its_quote(lab, upload):
    await upload("memo.md", memo(42))
    first = await lab.research(ASKED, providers=["memos"])
    await upload("memo.md", memo(99))
    lab.edit("Plan", {"sub_questions": []})

    second = await lab.say(first, "And what is the ferry's budget now?")

    assert ("99 million" in second.report.markdown, "42" in quotes(second.report)) == (True, False)
    assert [(each.code, "memo.md" in each.message) for each in second.warnings][:1] == [("source_changed", True)]
    [old] = first.report.evidence
    source = await lab.threads.source("default", first.thread_id, old.source_id)
    assert "42 million" in source.text[old.start : old.end]


async def test_a_removed_file_is_not_cited_anew_and_an_unchanged_one_is(lab, service, upload):
    document = await upload("memo.md", memo(42))
    await upload("crew.txt", CREW)
    first = await lab.research(ASKED, providers=["memos"])
    assert len(first.report.sources) == 2
    await service.library.remove("default", "memos", document.id)

    second = await lab.say(first, "What does the budget of the Arnholt ferry leave out?")

    assert [source.url for source in second.report.sources] == ["docs://collections/memos/crew.txt"]
    assert [each.code for each in second.warnings if each.code.startswith("source")] == ["source_removed"]


@pytest.mark.parametrize("is_given", [False, True], ids=["found", "given"])
async def test_a_follow_up_that_reads_a_changed_page_says_so(lab, is_given):
    def publish(millions):
        text = f"{memo(millions)}\n\n{CREW} " + "It sails daily. " * 20
        lab.pages(memo={"text": text, "html": f"<title>Memo</title><p>{text[8:]}</p>"})

    publish(42)
    if is_given:
        lab.standin.script("search", body={"results": []})
    first = await lab.research(ASKED, urls=[f"{lab.standin.url}/page/memo"] * is_given)
    publish(99)

    second = await lab.say(first, "What is the Arnholt ferry's budget now?")

    assert ("99 million" in quotes(second.report), "42" in quotes(second.report)) == (True, False)
    assert "source_changed" in [each.code for each in second.warnings]
