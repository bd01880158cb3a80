import pytest

FILLER = "The year brought calm seas, and the board thanks the crews for their work on every route.\n\n" * 12


def table(year, cash):
    return f"(In millions)\n\n| Item | {year} |\n| Cash from operations | {cash} |\n| Dividends paid | 12 |"


def report(company, year, cash):
    ruled = table(year, cash).replace(" |\n", " |\n|---|---|\n", 1)
    return f"# Annual report\n\n{company} runs ferries.\n\n{FILLER}## Cash flows\n\n{ruled}\n"


@pytest.fixture
def reports(api):
    files = {
        "NORTHSOUND_2023.md": report("North Sound", 2023, 411),
        "NORTHSOUND_2024.md": report("North Sound", 2024, 468),
        "ARNHOLT_2024 [final].md": report("Arnholt", 2024, 97),
    }
    api.post("/collections/reports/documents", files=[("file", (name, text)) for name, text in files.items()])

    def search(query, **fields):
        response = api.post("/search", json={"query": query, "providers": ["reports"], **fields})
        assert response.status_code == 200, response.text
        return response.json()["passages"]

    return search


def files_of(passages):
    return {passage["url"].rpartition("/")[2] for passage in passages}


def test_the_named_document_comes_first_with_its_table_whole(reports):
    assert reports("How much cash did North Sound make in 2024?", queries=["North Sound 2024 cash flows"])[0] == {
        "url": "docs://collections/reports/NORTHSOUND_2024.md",
        "title": "Annual report",
        "section": "Cash flows",
        "page": None,
        "file": None,
        "ocr": False,
        "text": f"## Cash flows\n{table(2024, 468)}",
    }


def test_the_texts_total_at_most_max_chars(reports):
    assert 0 < sum(len(passage["text"]) for passage in reports("cash from operations", max_chars=150)) <= 150


@pytest.mark.parametrize(
    ("fields", "files"),
    [
        ({"documents": ["northsound_*"]}, {"NORTHSOUND_2023.md", "NORTHSOUND_2024.md"}),
        ({"documents": ["ARNHOLT_2024 [final].md"], "providers": None}, {"ARNHOLT_2024 [final].md"}),
        ({"queries": ["cash flows in NORTHSOUND_2023.md"]}, {"NORTHSOUND_2023.md"}),
    ],
)
def test_a_request_or_a_query_can_name_its_documents(reports, fields, files):
    assert files_of(reports("cash flows", **fields)) == files


@pytest.mark.parametrize("path", ["/search", "/research"])
def test_a_name_that_matches_no_document_of_the_tenants_is_refused(api, server, reports, problem, path):
    asked = {"query": "Cash?", "documents": ["ARNHOLT*", "NORTHSUND_2023.md"]}
    detail = problem(api.post(path, json=asked), 422, "invalid_request")
    assert "'NORTHSUND_2023.md'" in detail
    assert "NORTHSOUND_2023.md" in detail
    with server.client(server.new_key()) as other:
        assert "'ARNHOLT*'" in problem(other.post(path, json=asked), 422, "invalid_request")


def test_a_run_reads_only_its_documents(api, reports):
    thread = api.settled(api.start("What was the cash from operations?", documents=["arnholt*"]))
    assert files_of(thread["report"]["sources"]) == {"ARNHOLT_2024 [final].md"}


def test_the_web_is_searched_with_no_model_and_no_thread(api, outside, problem):
    calls = len(outside.meter.calls("chat"))
    passages = api.post("/search", json={"query": "Which setting aborts a long wait for a lock?"}).json()["passages"]
    assert any("lock_timeout" in passage["text"] for passage in passages)
    assert (len(outside.meter.calls("chat")), api.get("/threads").json()["threads"]) == (calls, [])

    outside.script("search", status=401)
    assert "Tavily" in problem(api.post("/search", json={"query": "locks"}), 502, "search_failed")
