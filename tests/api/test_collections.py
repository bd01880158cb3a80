from app.documents.files import MAX_FILE_BYTES
from tests.documents.making import zipped
from tests.documents.pdfs import Sheet, pdf, scan_of, text

NOTE = ("file", ("notes.md", b"# Reactor notes\n\nThe zirconium valve of the reactor opens at 412 kelvin.\n"))
BROKEN = ("file", ("broken.pdf", b"not a PDF"))
DOCUMENTS = "/collections/plant/documents"


def test_an_uploaded_file_is_listed_researched_and_removed(api, problem):
    uploaded = api.post(DOCUMENTS, files=[NOTE])
    [document] = uploaded.json()["documents"]
    assert (uploaded.status_code, document["name"]) == (201, "notes.md")
    assert api.get(DOCUMENTS).json() == {"documents": [document]}
    assert api.get("/collections").json() == {"collections": ["plant"]}
    assert "plant" in api.get("/info").json()["providers"]

    thread = api.settled(api.start("When does the zirconium valve open?", providers=["plant"]))
    assert [source["url"] for source in thread["report"]["sources"]] == [document["url"]]

    assert api.delete(f"{DOCUMENTS}/{document['id']}").status_code == 204
    problem(api.delete(f"{DOCUMENTS}/{document['id']}"), 404, "not_found")


def test_a_quote_from_an_archive_names_its_file_and_page_and_says_if_ocr_read_it(api):
    filler = "met in the hall and spoke of many things. The board then"
    said = [*[filler] * 52, "left. The zirconium valve of the reactor opens at 412 kelvin."]
    recognised = [text(60, 100 + 13 * line, words, state="3 Tr") for line, words in enumerate(said)]
    report = pdf([text(60, 100, "A cover.")], Sheet(recognised, picture=scan_of(recognised, 30)))
    files = {"a.pdf": pdf([text(60, 100, filler)]), "q1/b.pdf": report, "c.txt": "A zirconium valve weighs 9 kilos."}
    api.post(DOCUMENTS, files=[("file", ("all.zip", zipped(files)))])

    thread = api.settled(api.start("When does the zirconium valve open, and what does it weigh?", providers=["plant"]))

    evidence = thread["report"]["evidence"]
    places = {word: next(each for each in evidence if word in each["quote"]) for word in ("412", "kilos")}
    assert "[OCR]" not in places["412"]["quote"]
    assert [(each["file"], each["page"], each["ocr"]) for each in places.values()] == [
        ("q1/b.pdf", 2, True),
        (None, None, False),
    ]
    assert "q1/b.pdf p. 2, OCR" in api.get(f"/threads/{thread['thread_id']}/report", params={"format": "markdown"}).text


def test_a_bad_file_is_named_and_the_rest_go_on(api):
    huge = ("file", ("huge.txt", b"x" * (MAX_FILE_BYTES + 1)))
    upload = api.post(DOCUMENTS, files=[BROKEN, huge, NOTE]).json()
    assert [document["name"] for document in upload["documents"]] == ["notes.md"]
    rejected = [(each["name"], each["code"]) for each in upload["rejected"]]
    assert rejected == [("broken.pdf", "unreadable_file"), ("huge.txt", "too_large")]


def test_an_upload_that_stores_nothing_is_an_error_that_names_each_file(api, problem):
    detail = problem(api.post(DOCUMENTS, files=[BROKEN, ("file", ("empty.txt", b""))]), 422, "unreadable_file")
    assert "broken.pdf" in detail
    assert "empty.txt" in detail
    assert "file" in problem(api.post(DOCUMENTS, files=[("upload", NOTE[1])]), 422, "invalid_request")
    assert "built-in" in problem(api.post("/collections/web/documents", files=[NOTE]), 422, "invalid_request")
    assert api.get("/collections").json() == {"collections": []}


def test_another_tenants_collection_is_not_found(api, server, problem):
    [document] = api.post(DOCUMENTS, files=[NOTE]).json()["documents"]
    with server.client(server.new_key()) as other:
        problem(other.get(DOCUMENTS), 404, "not_found")
        problem(other.delete(f"{DOCUMENTS}/{document['id']}"), 404, "not_found")
        assert other.post("/research", json={"query": "The valve?", "providers": ["plant"]}).status_code == 422
    assert api.get(DOCUMENTS).json() == {"documents": [document]}


def test_an_upload_keeps_relative_paths_and_says_what_it_replaced(api):
    def upload(*names):
        answer = api.post(DOCUMENTS, files=[("file", (name, f"It is {name}.".encode())) for name in names]).json()
        return [document["name"] for document in answer["documents"]], answer["replaced"]

    assert upload("q1/a.txt", "./q2/a.txt", "../b.txt") == (["q1/a.txt", "q2/a.txt", "b.txt"], [])
    assert upload("q1\\a.txt", "/srv/c.txt", "/home/ann/c.txt") == (["q1/a.txt", "c.txt"], ["q1/a.txt", "c.txt"])
    listed = {document["name"]: document["size"] for document in api.get(DOCUMENTS).json()["documents"]}
    assert (len(listed), listed["c.txt"]) == (4, len("It is /home/ann/c.txt."))


def test_what_was_left_out_of_a_file_is_told_in_the_answer_the_listing_and_the_run(api):
    archive = ("file", ("plant.zip", zipped({"notes.md": NOTE[1][1], "valve.dwg": "?"})))
    [document] = api.post(DOCUMENTS, files=[archive]).json()["documents"]
    [warning] = document["warnings"]
    assert "valve.dwg" in warning["message"]
    assert api.get(DOCUMENTS).json() == {"documents": [document]}
    assert warning in api.settled(api.start("When does the zirconium valve open?", providers=["plant"]))["warnings"]


def test_a_collection_is_deleted_by_its_own_tenant_alone(api, server, problem):
    api.post(DOCUMENTS, files=[NOTE])
    with server.client(server.new_key()) as other:
        problem(other.delete("/collections/plant"), 404, "not_found")
    assert api.delete("/collections/plant").status_code == 204
    assert api.get("/collections").json() == {"collections": []}
    problem(api.delete("/collections/plant"), 404, "not_found")


def test_a_server_with_no_folder_says_how_to_give_it_one(api, problem):
    assert "RESEARCH_DOCS_DIR" in problem(api.get("/folder/documents"), 404, "not_found")
