import random

import pytest

from app.domain.sources import Span
from app.text.differences import Comparison

WORDS = ["ferry", "budget", "crew", "pier", "harbour", "board", "winter", "ticket", "engine", "route", "cargo", "fuel"]


def differences(old, new):
    return [
        (before and old[slice(*before)], after and new[slice(*after)])
        for before, after in Comparison(old, new).differences
    ]


def sentences(lot, count):
    return [f"The {' '.join(lot.choices(WORDS, k=8))} is number {number}." for number in range(count)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The ferry sails daily. It has a crew.", "The ferry  sails daily.\n\nIt has a CREW."),
        ("Fares\nAdults pay more\nthan children do", "## Fares\nAdults pay more than children do"),
        ("| Route | Fare |\n| North | 4 |\n| South | 6 |", "| Route | Fare |\n| South | 6 |\n| North | 4 |"),
        ("2. Board the ferry.[3]", "3. Board the ferry.[14]"),
        ("Last updated: 3 May 2026, 09:12 UTC", "Last updated: 2026-06-04T10:00:01Z"),
        ("Page generated on Monday, 4 May 2026 at 9:12.", "Page generated on Tuesday, 5 May 2026 at 10:40."),
        ("Updated 3 hours ago\n120 views\n© 2025 Ferries", "Updated 2 days ago\n1,340 views\n© 2026 Ferries"),
        ("As of 3 May 2026, the fare is 4 crowns.", "As of 4 May 2026, the fare is 4 crowns."),
        ("It sails.\nAdvertisement: Shoes, half price. Buy now!", "It sails.\nSponsored: Fly south. From 9 crowns!"),
        ("更新时间：2026年5月3日\n渡轮每天开航。", "更新时间：2026年6月4日\n渡轮每天开航。"),
    ],
)
def test_layout_order_and_stamps_are_no_difference(old, new):
    assert differences(old, new) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The margin was 4.5%.", "The margin was -4.5%."),
        ("| Profit | 45 |", "| Profit | (45) |"),
        ("The fare is $4.", "The fare is €4."),
        ("The ferry sails in winter.", "No longer is it true that the ferry sails in winter."),
        ("The deadline is 3 May 2026.", "The deadline is 9 May 2026."),
        ("The first ferry leaves at 9:15.", "The first ferry leaves at 9:45."),
        ("As of 3 May 2026, the fare is 4 crowns.", "As of 4 May 2026, the fare is 5 crowns."),
        ("1. Arnholt", "2. Arnholt"),
        ("渡轮的预算是四千万元。", "渡轮的预算是五千万元。"),
    ],
)
def test_the_least_change_of_substance_is_one(old, new):
    around = "Ferries of the north are run by the county.\n{}\nThe harbour has a waiting room for them all."
    assert differences(around.format(old), around.format(new)) == [(old, new)]


def test_values_that_swap_their_headings_have_changed():
    fares = "## Adults\nThe fare is {}.\n## Children\nThe fare is {}."
    assert differences(fares.format(5, 3), fares.format(3, 5)) == [
        ("The fare is 5.", "The fare is 3."),
        ("The fare is 3.", "The fare is 5."),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_exactly_the_edits_are_found_however_the_paragraphs_move(seed):
    lot = random.Random(seed)
    old = sentences(lot, 40)
    new = list(old)
    changed, removed = lot.sample(range(40), 2)
    new[changed], new[removed] = old[changed].replace("is number", "was number"), ""
    paragraphs = [" ".join(new[at : at + 5]) for at in range(0, 40, 5)]
    lot.shuffle(paragraphs)

    found = differences("\n".join(old), "\n\n".join(paragraphs))

    assert set(found) == {(old[changed], new[changed]), (old[removed], None)}


@pytest.mark.parametrize("seed", range(30))
def test_a_quote_is_followed_to_where_it_stands_now(seed):
    lot = random.Random(seed)
    lines = sentences(lot, 30)
    first = lot.randrange(27)
    quote, others = "\n".join(lines[first : first + 3]), lines[:first] + lines[first + 3 :]
    lot.shuffle(others)
    old, new = "\n".join(lines), "\n".join([*others[:first], "An aside of some kind.", quote, *others[first:]])

    span = Comparison(old, new).follow(Span(old.index(quote), old.index(quote) + len(quote)))

    assert new[span.start : span.end] == quote
