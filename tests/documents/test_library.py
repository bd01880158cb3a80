import asyncio
from functools import partial

import pytest
from sqlalchemy import delete, insert, make_url, update

from app.documents import collection, indexing, scan
from app.documents.library import open_library
from app.documents.readers import text as text_reader
from app.domain.errors import InvalidInput, NotFound, SettingsError
from app.domain.sources import Query
from app.settings import load_settings
from app.store.database import Database
from app.store.document_tables import documents, parts
from app.store.schema import upgrade


@pytest.fixture(params=["sqlite", "postgresql"])
async def opener(request, tmp_path):
    database = None
    if request.param == "postgresql":
        url = make_url(request.getfixturevalue("database_url")).set(drivername="postgresql+psycopg")
        upgrade(url)
        database = Database(url)
    yield lambda folder=None: open_library(
        load_settings(docs_dir=folder), database and database.engine, tmp_path / "data"
    )
    if database:
        await database.aclose()


def folder_of(path, files):
    path.mkdir()
    for name, text in files.items():
        (path / name).write_text(text)
    return path


async def found(provider, text):
    return [page.url.rpartition("/")[2] for page in (await provider.search(Query(text))).pages]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"RESEARCH_DOCS_DIR.*nowhere does not exist"):
        load_settings(docs_dir=tmp_path / "nowhere")


@pytest.mark.parametrize("obstacle", ["data", "data/documents.db"])
async def test_a_data_folder_that_cannot_be_used_is_named(tmp_path, obstacle):
    (tmp_path / obstacle).parent.mkdir(exist_ok=True)
    (tmp_path / obstacle).write_text("Neither a folder nor a database.")
    with pytest.raises(SettingsError, match="RESEARCH_DATA_DIR"):
        async with open_library(load_settings(), None, tmp_path / "data"):
            pass


async def test_search_ranks_by_rare_words_in_any_language_and_takes_queries_as_text(opener, tmp_path):
    files = {f"{number}.txt": "The harbour is a harbour for the boats." for number in range(6)} | {
        "long.md": "## Weather\n\nRain fell on the hills all week.\n\n" * 200 + "## Lights\n\nThe beacon is red.",
        "zh.txt": "北京最好的咖啡店位于朝阳区。",
        "pt.txt": "As exportações de café não cresceram durante o ano.",
    }
    async with opener(folder_of(tmp_path / "docs", files)) as library:
        search = partial(found, library.folder())
        assert (await search("harbour beacons"))[0] == "long.md"
        assert await search("咖啡店在哪里") == ["zh.txt"]
        assert await search("exportação") == ["pt.txt"]
        assert await search("\"beacon* NEAR( '; -- :x & ! %s \x00") == ["long.md"]
        assert await search("?") == []


async def test_the_index_follows_its_own_folder_and_no_other(opener, tmp_path):
    other = folder_of(tmp_path / "other", {"secret.txt": "An otter."})
    docs = folder_of(tmp_path / "docs", {"a.txt": "An otter.", "b.txt": "A heron.", ".c.txt": "Otter.", "d.pdf": "?"})
    (docs / "link.txt").symlink_to(other / "secret.txt")
    async with opener(other) as neighbour, opener(docs) as library:
        await neighbour.refresh()
        results = await library.folder().search(Query("otter"))
        assert [page.url for page in results.pages] == ["docs://folder/a.txt"]
        assert [warning.message.split()[0] for warning in results.warnings] == ["d.pdf", "link.txt"]
        (docs / "a.txt").write_text("A badger.")
        (docs / "b.txt").rename(docs / "e.txt")
        (docs / "d.pdf").unlink()
        (docs / "link.txt").unlink()
        assert await library.refresh() == []
        assert [await found(library.folder(), word) for word in ("otter", "badger", "heron")] == [
            [],
            ["a.txt"],
            ["e.txt"],
        ]


async def test_refreshes_at_once_index_each_file_once(opener, tmp_path):
    docs = folder_of(tmp_path / "docs", {f"{number}.txt": f"The otter is number {number}." for number in range(250)})

    async def count():
        async with opener(docs) as library:
            return len((await library.folder().search(Query("otter", limit=500))).pages)

    assert await asyncio.gather(count(), count(), count()) == [250] * 3


async def test_a_collection_is_its_tenants_alone_and_an_upload_replaces_its_namesake(opener):
    async with opener() as library, opener() as worker:
        await library.upload("ann", "notes", "a.txt", b"An otter.")
        document = await library.upload("ann", "notes", "C:\\files\\a.txt", b"A badger.")
        assert await worker.documents("ann", "notes") == [document]
        assert await found(worker.collection("ann", "notes"), "otter") == []
        assert await found(worker.collection("ann", "notes"), "badger") == ["a.txt"]
        assert await found(worker.collection("bob", "notes"), "badger") == []
        with pytest.raises(NotFound):
            await worker.remove("bob", "notes", document.id)
        with pytest.raises(InvalidInput, match="built-in"):
            await library.upload("ann", "Web", "a.txt", b"An otter.")
        await worker.remove("ann", "notes", document.id)
        assert await found(library.collection("ann", "notes"), "badger") == []


async def test_uploads_are_found_after_the_index_changes_its_terms(opener, monkeypatch):
    async with opener() as library:
        document = await library.upload("ann", "notes", "a.txt", b"An otter.")
        before = await library.collection("ann", "notes").search(Query("otter"))
        monkeypatch.setattr(indexing, "_hashed", lambda term: sum(term.encode()))
        assert await found(library.collection("ann", "notes"), "otter") == []
        monkeypatch.setattr(collection, "UPLOAD_STAMP", "next")
        after = await asyncio.gather(*(library.collection("ann", "notes").search(Query("otter")) for _ in range(2)))
        assert [[page.text for page in results.pages] for results in (before, *after)] == [["An otter."]] * 3
        assert await library.documents("ann", "notes") == [document]


async def test_an_interrupted_index_goes_on_where_it_stopped(opener, tmp_path):
    docs = folder_of(tmp_path / "docs", {f"{number}.txt": f"The otter is number {number}." for number in range(250)})
    steps = []

    def interrupt(done, changed):
        if done:
            steps.append(changed - done)
            raise InterruptedError

    async with opener(docs) as library:
        with pytest.raises(InterruptedError):
            await library.refresh(interrupt)
    async with opener(docs) as library:
        again = [0]
        await library.refresh(lambda done, changed: again.append(changed))
        assert max(again) <= steps[0] < 250
        assert len((await library.folder().search(Query("otter", limit=500))).pages) == 250


async def test_a_very_long_file_is_one_source_which_its_old_addresses_open(opener):
    rows = "animal,note\n" + f"otter,{'x' * 200}\n" * 5_200 + "badger,last\n"
    async with opener() as library:
        await library.upload("ann", "notes", "a.csv", rows.encode())
        notes = library.collection("ann", "notes")
        [page] = (await notes.search(Query("badger otter"))).pages
        assert await notes.open("docs://collections/notes/.part-6/a.csv") == page
    assert (page.url, page.text.count("| otter |")) == ("docs://collections/notes/a.csv", 5_200)
    assert page.text.endswith("| badger | last |")


async def test_an_upload_that_was_stored_in_parts_is_put_together_and_gets_its_card(opener):
    header, first, second = (
        "| animal | seen |\n",
        "Title: Census\n| animal | seen |\n| otter | 1 |\n",
        "| heron | 2 |\n",
    )
    async with opener() as library:
        document = await library.upload("ann", "notes", "a.txt", b"Nothing yet.")
        async with library._engine.begin() as connection:
            await connection.execute(update(documents).values(stamp="2", title="Abstract"))
            await connection.execute(delete(parts))
            stored = [(1, 1, [0], first), (2, 1, [0, len(header + second)], f"{header}{second}| badger | 3 |")]
            await connection.execute(insert(parts).values([(document.id, *part) for part in stored]))
        [page] = (await library.collection("ann", "notes").search(Query("badger"))).pages
    assert (page.title, page.text) == ("Census", f"{first}{second}| badger | 3 |")
    assert page.page_starts == [0, len(first + second)]


async def test_the_best_document_is_found_however_many_others_hold_the_word(opener, tmp_path):
    minutes = "\n".join(f"# Day {day}\nThe harbour was quiet, and clerk {day} went home." for day in range(90))
    files = {f"{number:03}.md": minutes for number in range(100)}
    files["099.md"] = "The harbour: its harbour walls, harbour dues and harbour lights."
    async with opener(folder_of(tmp_path / "docs", files)) as library:
        assert (await found(library.folder(), "harbour"))[0] == "099.md"


async def test_a_files_folders_and_name_are_searched(opener, tmp_path):
    docs = folder_of(tmp_path / "docs", {"other.txt": "The fee is due in May."})
    (docs / "contracts").mkdir()
    (docs / "contracts/BlueHeron_007.txt").write_text("The fee is due in June.")
    async with opener(docs) as library:
        for query in ("fee in the contracts", "Blue Heron fee", "fee 7"):
            assert (await found(library.folder(), query))[0] == "BlueHeron_007.txt"


async def test_a_search_names_all_that_was_not_read_and_sums_up_when_it_is_much(opener, tmp_path):
    files = {"a.html": "An <s>old</s> otter.", "b.json": "{", "c.dwg": "?"}
    async with opener(folder_of(tmp_path / "docs", files)) as library:
        assert [(each.code, each.message.split()[0]) for each in await library.refresh()] == [
            ("unreadable_file", "b.json"),
            ("partly_read", "a.html:"),
            ("unsupported_file", "c.dwg"),
        ]
        narrowed = await library.folder().search(Query("otter", documents=("a.*",)))
        assert [each.code for each in narrowed.warnings] == ["partly_read"]
        for number in range(100):
            (tmp_path / "docs" / f"{number:02}.mp3").touch()
        *whole, rest = await library.refresh()
        assert len(whole) == 20
        assert rest.message.startswith("More files are of types that are not supported (83): 18.mp3, 19.mp3")


async def test_a_folder_is_read_again_when_the_readers_improve_but_not_when_a_file_is_touched(
    opener, tmp_path, monkeypatch
):
    docs = folder_of(tmp_path / "docs", {"a.txt": "An otter."})
    async with opener(docs) as library:
        await library.refresh()
        monkeypatch.setattr(text_reader, "plain_form", lambda source: "A badger.")
        (docs / "a.txt").touch()
        await library.refresh()
        assert await found(library.folder(), "otter") == ["a.txt"]
        monkeypatch.setattr(scan, "READERS_VERSION", "next")
        await library.refresh()
        assert await found(library.folder(), "badger") == ["a.txt"]


async def test_an_upload_keeps_its_warnings_when_indexed_again_and_goes_with_its_collection(opener, monkeypatch):
    async with opener() as library:
        document = await library.upload("ann", "notes", "a.html", b"An <s>old</s> otter.")
        await library.upload("bob", "notes", "b.txt", b"An otter.")
        monkeypatch.setattr(collection, "UPLOAD_STAMP", "next")
        assert (await library.collection("ann", "notes").search(Query("otter"))).warnings == document.warnings != []
        await library.drop("ann", "notes")
        assert await library.collections("ann") == []
        await library.upload("ann", "notes", "a.html", b"A badger.")
        assert [await found(library.collection(owner, "notes"), "otter") for owner in ("ann", "bob")] == [[], ["b.txt"]]
