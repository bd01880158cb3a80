from datetime import date

import pytest

from app.domain.sources import Page
from app.text.cards import card_of, dated, titled, with_card

BODY = "Arnholt ran the ferry all year, and the harbour office kept its ledger.\n" * 20
LINE = "All year the Arnholt-Line ran the ferry, and the harbour office, as ever, kept its ledger.\n" * 20
COVER = f"# PORT AUTHORITY OF THE REALM\nForm 7\n## Arnholt Ferries Ltd\n{BODY}"


@pytest.mark.parametrize(
    ("name", "given", "text", "title"),
    [
        ("rfc-0042.txt", "Abstract", f"RFC: 42\nTitle: Ferry signals\n\n# Abstract\n{BODY}", "RFC 42: Ferry signals"),
        ("a.eml", "", f"From: Ann\nSubject: Winter timetable\n\n{BODY}", "Winter timetable"),
        ("notes.md", "", f"# Harbour dues\n{BODY}", "Harbour dues"),
        ("dues.md", "", f"{BODY}# Appendix B\nMore.", "dues"),
        ("dues.md", "Introduction", f"# 1. Introduction\n{BODY}", "dues"),
        ("会议记录.md", "", "# 摘要\n今天开会。", "会议记录"),
        ("ARNHOLT_2024.pdf", "0001018724-18-000005", COVER, "Arnholt Ferries Ltd · 2024"),
        ("ARNHOLT_2024_F7.pdf", "Arnholt 2024 Brochure", COVER, "Arnholt Ferries Ltd · 2024 F7"),
        ("ARNHOLTLINE_2024.pdf", "", f"| Twelve Arnholt-Line Quay | 4410 |\n{LINE}", "Arnholt-Line · 2024"),
        ("scan7.pdf", "Microsoft Word - final.docx", f"# Tides of the sound\n{BODY}", "Tides of the sound"),
        ("lee2020.pdf", "", f"# Tides of the sound\nAnn Lee\n{BODY}", "Tides of the sound"),
    ],
)
def test_a_title_is_what_tells_the_document_from_others(name, given, text, title):
    assert titled(name, given, text, has_pages=name.endswith(".pdf")) == title
    assert titled(name, title, text, has_pages=name.endswith(".pdf")) == title


@pytest.mark.parametrize(
    ("text", "day"),
    [
        (f"Title: Signals\nCreated: 19-Aug-2025\n\n{BODY}", date(2025, 8, 19)),
        (f"# Relatório\n5 de março de 2021\n{BODY}", date(2021, 3, 5)),
        ("# 通知\n发布日期：2021年3月5日\n正文。", date(2021, 3, 5)),
        (f"ARNHOLT - April 25, 2023 - The ferry is back.\n{BODY}", date(2023, 4, 25)),
        (f"{BODY}Date: February 7, 2019\nAnn Lee", date(2019, 2, 7)),
        (f"For the year ended December 31, 2018\n{BODY}", None),
        (f"Date: 03/04/2021\n{BODY}", None),
        (f"{BODY}Date: 1 May 2020\n{BODY}Date: 2 June 2020\n", None),
    ],
)
def test_a_date_is_the_documents_own_and_never_a_guess(text, day):
    assert dated(text) == day


def test_a_card_gives_the_name_the_date_and_what_is_declared_on_one_line():
    text = f"Title: Signals\nAuthor: Ann\nStatus: Rejected\nVersion: 2.1\nDate: 2020-01-05\n\n{BODY}"
    page = with_card(Page(url="https://www.example.org/rfc/42?x=1", title="Document", text=text, provider="web"))
    assert card_of(page) == "Signals (example.org/rfc/42; 2020-01-05; Status: Rejected; Version: 2.1)"
