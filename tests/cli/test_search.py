import json

from evals.standin import PAGES

QUESTION = "Which setting aborts a statement that waits too long for a lock?"


def test_the_best_passages_of_a_folder_are_printed_with_their_places(deepresearch, standin):
    finished = deepresearch("search", QUESTION, "--docs", PAGES)
    assert finished.code == 0
    assert finished.out.splitlines()[1] == "   docs://folder/postgres-timeouts.html"
    assert "lock_timeout" in finished.out
    assert standin.meter.calls() == []


def test_documents_narrows_the_search_and_a_wrong_name_is_refused(deepresearch):
    search = ("search", "lock", "--docs", PAGES, "--format", "json", "--documents")
    passages = json.loads(deepresearch(*search, "asyncio-*").out)["passages"]
    assert {each["url"].split("/")[-1][:8] for each in passages} == {"asyncio-"}
    refused = deepresearch(*search, "trio-*")
    assert (refused.code, "'trio-*' matches no document" in refused.err) == (2, True)


def test_finding_nothing_exits_with_1(deepresearch):
    assert deepresearch("search", "zorblat", "--docs", PAGES).code == 1
