from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.sources import Candidate, Page, Span
from app.text.outline import outline_of
from app.text.ranking import pick_passages, relevance
from app.text.sentences import split_sentences

FILLER = "\n".join(
    f"Paragraph {n} tells of gardens, of the weather and of little else worth noting." for n in range(60)
)
PARTS = ["lock ", "Wait. ", "\n", "\n\n", "# Locks\n", "| a | b |\n", "锁。", "x" * 700, "word " * 30, " ", "Dr. "]
texts = st.lists(st.sampled_from(PARTS), max_size=30).map("".join)


def page(text, **fields):
    return Page(**{"url": "docs://folder/a.txt", "title": "A", "text": text, "provider": "docs"} | fields)


def quotes(text, query, budget=600, **fields):
    source = page(text, **fields)
    return [outline_of(source).with_lead(pick.span) for pick in pick_passages("", [Candidate(source, query)], budget)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $3.50 in the U.S. on Jan. 5, e.g. for tea. ", "J. K. Smith left. ", "Why?"],
        ["O Sr. Silva mora na Av. Paulista, n.º 5. ", "É longe."],
        ["La Sra. Ruiz vive en EE. UU. desde 2020. ", "¿Por qué? ", "¡Nadie sabe!"],
        ["他说：“好。”", "价格是3.5元！", "真的吗？"],
        ["# 1. Locks. Waits\n", "| a. B | c |\n", "1. Call asyncio.wait_for() first. ", "lock_timeout ends it."],
        ["A line of plain text that was wrapped by some editor at a fixed\nwidth stays one sentence."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == [each.strip() for each in sentences]


@settings(derandomize=True, deadline=None)
@given(st.lists(texts, max_size=3), st.integers(0, 6_000), st.integers(0, 500))
def test_picks_fit_the_budget_and_never_overlap_each_other_or_what_was_read(pages, budget, read):
    picks = pick_passages("", [Candidate(page(text), "lock", skip=[Span(0, read)]) for text in pages], budget)
    assert sum(len(outline_of(page(pages[number])).with_lead(span)) for number, span in picks) <= budget
    assert all(read <= pick.span.start < pick.span.end for pick in picks)
    places = sorted((pick.candidate, pick.span) for pick in picks)
    assert all(a.end <= b.start for (one, a), (other, b) in pairwise(places) if one == other)


@pytest.mark.parametrize(
    ("filler", "answer", "query"),
    [
        (FILLER, "Deadlocks are detected after one second.", "deadlock detection"),
        ("O tempo está bom na cidade hoje.\n" * 60, "As bibliotecas fecham às seis.", "Quando fecha a biblioteca?"),
        ("今天天气很好，大家去公园散步。\n" * 99, "这家咖啡店在胡同里。", "北京最好的咖啡店"),
    ],
    ids=["en", "pt", "zh"],
)
def test_the_best_pick_holds_the_answer_from_deep_in_a_page(filler, answer, query):
    assert answer in quotes(f"{filler}\n{answer}\n{filler}", query)[0]


def test_a_definition_is_quoted_whole_from_its_term():
    definition = (
        "lock_timeout (integer)\nAbort any statement that waits too long for a lock.\nThe default of zero turns it off."
    )
    text = f"{FILLER}\n\n{definition}\n\nidle_timeout (integer)\nEnd a session that does nothing.\n\n{FILLER}"
    assert quotes(text, "default lock_timeout", 18_000)[0] == definition


@pytest.mark.parametrize("budget", [300, 18_000])
def test_a_row_of_a_long_table_is_found_by_its_value_and_comes_with_its_header(budget):
    rows = "\n".join(f"| {'Zorblat' if n == 700 else f'C{n}'} | {n} | {n * 7} |" for n in range(900))
    text = f"# Sales\n(In euros)\n| Customer | Order | Amount |\n{rows}"
    best = quotes(text, "What amount did customer Zorblat order?", budget)[0]
    assert best.startswith("(In euros)\n| Customer | Order | Amount |\n| ")
    assert "| Zorblat | 700 | 4900 |" in best


def test_a_contents_page_loses_to_the_section_that_it_names():
    contents = "Harbour dues 2\nPilots and tugs 2\nWinter mooring 3\nWinter mooring fees 3\nComplaints 3\n\n"
    section = "Boats may use a mooring through the winter, from October, if their owners have paid the fees by then."
    text = f"{contents}{FILLER}\n\n{section}"
    starts = [0, len(contents), len(text) - len(section)]
    assert quotes(text, "winter mooring fees", 18_000, page_starts=starts)[0] == section


def printed(*pages):
    return {"text": "\n\n".join(pages), "page_starts": [0, *accumulate(len(each) + 2 for each in pages[:-1])]}


def test_the_words_of_a_cover_name_the_document_and_leave_the_choice_to_the_others():
    cover = "# Hafenamt Arnholt\nJährlicher Bericht nach dem Hafengesetz\nGeschäftsjahr 2024"
    filler = "\n".join(f"Der Absatz {n} erzählt von den Gärten und dem Wetter, und von wenig mehr." for n in range(60))
    answer = "# Schulden\nDie Schulden sind auf vier Millionen gestiegen, weil die neue Fähre auf Kredit gekauft wurde."
    query = "Hafenamt Arnholt jährlicher Bericht Geschäftsjahr 2024 Schulden"
    assert quotes(query=query, budget=18_000, **printed(cover, filler, filler, answer))[0] == answer


@pytest.mark.parametrize(("dated", "is_first"), [("filed in May 2019", True), ("at any time of day", False)])
def test_a_list_of_references_loses_to_content_but_numbered_clauses_do_not(dated, is_first):
    entry = "The terms of winter mooring, and winter mooring fees, as set down by the harbour office"
    entries = "\n".join(f"10.{n} {entry}, {dated}." for n in range(1, 12))
    section = "Boats may use a mooring through the winter, from October, if their owners have paid the fees by then."
    shown = quotes(query="winter mooring fees", budget=18_000, **printed(FILLER, section, f"Annex\n{entries}"))
    assert (shown[0] == section) == is_first


def test_what_is_weak_is_left_out_though_there_is_room():
    answer = "Deadlocks are detected after one second, and the younger transaction is then rolled back by the server."
    shown = "".join(quotes(f"{FILLER}\n\n# Deadlocks\n{answer}\n\n# Gardens\n{FILLER}", "deadlock detection", 18_000))
    assert answer in shown
    assert len(shown) < 1_500


def test_each_query_is_heard_before_any_is_heard_twice():
    rich = "\n\n".join(f"Advisory locks of kind {n} are locks that an application takes itself." for n in range(30))
    pages = [Candidate(page(rich), "advisory locks", weight=5), Candidate(page(f"{FILLER}\nIt has queues."), "queue")]
    assert {pick.candidate for pick in pick_passages("", pages, 900)[:2]} == {0, 1}


def test_a_short_page_that_is_named_for_the_query_is_read_before_one_that_mentions_it():
    limits = "\n".join(f"Item {n} is not copied, so move it by hand. {'It takes a while. ' * 40}" for n in range(4))
    named = page(f"Replication has these limits.\n{limits}", title="Replication limits")
    other = page(f"{FILLER}\nReplication is on by default.\n{FILLER}\nThe disk has limits.", url="https://b.example")
    picks = pick_passages("", [Candidate(other, "replication limits"), Candidate(named, "replication limits")], 4_000)
    assert sum(named.text[start:end].count("Item") for number, (start, end) in picks if number) == 4


def test_a_near_copy_gives_only_what_it_adds():
    shared = "# Notice\nEither party may end this lease by giving notice in writing to the other, at the address above."
    leases = [f"{shared}\n\n# Period of notice\nThe notice is {days} days. {FILLER[:90]}" for days in (30, 90)]
    picks = pick_passages("", [Candidate(page(text), "lease notice days") for text in leases], 18_000)
    shown = "".join(leases[number][start:end] for number, (start, end) in picks)
    assert [shown.count(words) for words in ("Either party", "30 days", "90 days")] == [1, 1, 1]


def test_a_query_in_another_language_gets_the_opening_of_the_page():
    assert quotes(FILLER, "花园的天气")[0].startswith("Paragraph 0 ")


def test_relevance_runs_from_nothing_shared_to_the_best_match():
    none, some, best = relevance("row locks", ["Gardens grow.", "A table lock.", "Locking a row."])
    assert 0 == none < some < best == 1
