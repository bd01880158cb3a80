import shutil
import subprocess

import docx
import pytest

from app.documents.files import read_file
from tests.documents.fuzzing import fuzz
from tests.documents.making import saved, word


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, style="", series=0, depth=0):
    own = f'<w:pStyle w:val="{style}"/>' if style else ""
    own += f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{series}"/></w:numPr>' if series else ""
    return f"<w:p><w:pPr>{own}</w:pPr>{''.join(each if each.startswith('<') else run(each) for each in runs)}</w:p>"


def row(*cells, own=""):
    cells = (each if isinstance(each, tuple) else (each, "") for each in cells)
    inside = "".join(f"<w:tc><w:tcPr>{merge}</w:tcPr>{paragraph(text)}</w:tc>" for text, merge in cells)
    return f"<w:tr><w:trPr>{own}</w:trPr>{inside}</w:tr>"


def table(*rows):
    columns = '<w:gridCol w:w="2000"/>' * 3
    return f"<w:tbl><w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"


def level(depth, kind, template, start=1):
    inside = f'<w:start w:val="{start}"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{template}"/>'
    return f'<w:lvl w:ilvl="{depth}">{inside}</w:lvl>'


def check_box(state):
    start = f'<w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox>{state}</w:checkBox></w:ffData></w:fldChar>'
    parts = (start, "<w:instrText> FORMCHECKBOX </w:instrText>", '<w:fldChar w:fldCharType="end"/>')
    return "".join(f"<w:r>{part}</w:r>" for part in parts)


RAISED = '<w:vertAlign w:val="superscript"/>'
NOTE = '<w:r><w:footnoteReference w:id="5"/></w:r>'
PARTS = {
    "styles": '<w:style w:type="paragraph" w:styleId="H1"><w:name w:val="heading 1"/>'
    '<w:pPr><w:numPr><w:numId w:val="2"/></w:numPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="C"><w:name w:val="Source Code"/></w:style>'
    f'<w:style w:type="character" w:styleId="Up"><w:name w:val="Up"/><w:rPr>{RAISED}</w:rPr></w:style>',
    "numbering": f'<w:abstractNum w:abstractNumId="1">{level(0, "decimal", "%1.", 4)}{level(1, "decimal", "%1.%2")}'
    f"{level(2, 'lowerRoman', '(%3)')}</w:abstractNum>"
    f'<w:abstractNum w:abstractNumId="2">{level(0, "upperLetter", "Part %1")}</w:abstractNum>'
    + "".join(f'<w:num w:numId="{each}"><w:abstractNumId w:val="{each}"/></w:num>' for each in "12")
    + '<w:num w:numId="3"><w:abstractNumId w:val="1"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>',
    "footnotes": '<w:footnote w:type="separator" w:id="0"><w:p/></w:footnote>'
    '<w:footnote w:type="continuationSeparator" w:id="1"><w:p/></w:footnote>'
    f'<w:footnote w:id="5">{paragraph("Estimated.")}</w:footnote>',
    "comments": f'<w:comment w:id="1" w:author="Ann">{paragraph("Too low?")}</w:comment>',
    "header": paragraph("Offer T-81"),
    "footer": paragraph("Page 3 of 9"),
}
REPORT = [
    paragraph("Stock", style="H1"),
    paragraph("It is 3 × 10", run("7", '<w:rStyle w:val="Up"/>'), NOTE, " at Třeboň, 北京 and 🌊."),
    paragraph("Pay ", run("15", "<w:strike/>"), "19", run(" or 2", "<w:vanish/>"), " euros."),
    paragraph('<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>', "5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "m"),
    *(paragraph(text, series=1, depth=depth) for text, depth in zip("abcde", (0, 1, 2, 2, 0), strict=True)),
    table(
        row(("Port", '<w:vMerge w:val="restart"/>'), ("2031", '<w:gridSpan w:val="2"/>')),
        row(("", "<w:vMerge/>"), "In", "Out"),
        row(("Hull", '<w:vMerge w:val="restart"/>'), "", "8"),
        row(("", "<w:vMerge/>"), "6", "7"),
    ),
    paragraph("Use", style="H1"),
    paragraph("# count", style="C"),
    paragraph("  go()", style="C"),
    '<w:sectPr><w:headerReference w:type="default" r:id="header"/>'
    '<w:footerReference w:type="default" r:id="footer"/></w:sectPr>',
]
SHOWN = """\
# Part A Stock
It is 3 × 10⁷ ¹ at Třeboň, 北京 and 🌊.
¹ Estimated.
Pay 19 euros.
≤5 µm
4. a
  4.1 b
    (i) c
    (ii) d
5. e

| Port | 2031 In | 2031 Out |
| Hull |  | 8 |
| Hull | 6 | 7 |

# Part B Use
```
# count
  go()
```

Header: Offer T-81"""


@pytest.fixture(scope="module")
def saved_as(tmp_path_factory):
    """The report, as LibreOffice saves it in another format."""
    folder = tmp_path_factory.mktemp("word")
    (folder / "a.docx").write_bytes(word("".join(REPORT), **PARTS))

    def convert(suffix):
        if suffix != "docx":
            if not shutil.which("soffice"):
                pytest.skip("LibreOffice is not installed: apt-get install libreoffice-writer")
            profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
            subprocess.run(["soffice", profile, "--headless", "--convert-to", suffix, "a.docx"], cwd=folder, check=True)
        return (folder / f"a.{suffix}").read_bytes()

    return convert


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf"])
def test_a_document_reads_as_it_is_shown_in_every_format(saved_as, suffix):
    data = saved_as(suffix)
    content = read_file(f"a.{suffix}", data)
    assert content.text == SHOWN
    assert [each.message for each in content.warnings] == [
        f"a.{suffix}: {kind} text was left out" for kind in ("struck-out", "hidden")
    ]
    fuzz(f"a.{suffix}", data)


TWO, THREE = "<m:r><m:t>2</m:t></m:r>", "<m:r><m:t>x+3</m:t></m:r>"


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (paragraph("1", f"<m:oMath><m:f><m:num>{TWO}</m:num><m:den>{THREE}</m:den></m:f></m:oMath>"), "1 2/(x+3)"),
        (paragraph(f"<m:oMath><m:sSup><m:e>{TWO}</m:e><m:sup>{THREE}</m:sup></m:sSup></m:oMath>"), "2ˣ⁺³"),
        (paragraph(f"<m:oMath><m:rad><m:deg/><m:e>{THREE}</m:e></m:rad></m:oMath>"), "√(x+3)"),
        (
            paragraph(check_box('<w:default w:val="1"/>'), " Yes ", check_box('<w:checked w:val="0"/>'), " No"),
            "☒ Yes ☐ No",
        ),
        (paragraph('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', " Paid"), "☑ Paid"),
        (paragraph("Pay ", f"<w:del>{run('4')}</w:del><w:ins>{run('6')}</w:ins>"), "Pay 6"),
        (paragraph(run("Kept", '<w:strike w:val="false"/>')), "Kept"),
        (paragraph("Ten", '<w:r><w:commentReference w:id="1"/></w:r>'), "Ten\nComment by Ann: Too low?"),
        (paragraph("a", series=1) + paragraph("b", series=3) + paragraph("c", series=3), "4. a\n1. b\n2. c"),
        (
            paragraph("So", f"<w:r><w:pict><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></w:pict></w:r>"),
            "So\nBoxed",
        ),
        (table(row("A", "B", own='<w:gridBefore w:val="1"/>'), row("x", "1", "2")), "|  | A | B |\n| x | 1 | 2 |"),
        (table(row("A", "B"), row("old", "1", own="<w:del/>"), row("x", "2")), "| A | B |\n| x | 2 |"),
    ],
    ids=lambda text: ascii(text[-20:]),
)
def test_word_gives_what_a_reader_sees(body, shown):
    assert read_file("a.docx", word(body, **PARTS)).text == shown


def test_a_title_is_the_one_that_the_document_shows_and_its_making_gives_it_no_date():
    document = docx.Document()
    document.add_paragraph("first", style="List Bullet")
    assert (read_file("a.docx", saved(document)).title, read_file("a.docx", saved(document)).published_at) == ("", None)
    document.add_heading("Plan", 0)
    assert read_file("a.docx", saved(document)).title == "Plan"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (rb"\ansicpg1251 \'cc\'ee\'f0\'e5 \uc1\u8364?5 \{a\}", "Море €5 {a}"),
        (rb"{\fonttbl{\f1\fcharset128 Gothic;}}\f1 \'93\'8c\'8b\'9e", "東京"),
        (rb'{\field{\*\fldinst SYMBOL 179 \\f "Symbol" \\s 12}{\fldrslt}}65', "≥65"),
        (rb"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} No", "☒ No"),
        (rb"Pay {\deleted 4}6{\*\unknown 7}{\pict\bin2 }}}", "Pay 6"),
    ],
    ids=lambda text: ascii(text[-12:]),
)
def test_rich_text_reads_as_word_writes_it_even_under_another_name(source, shown):
    assert read_file("a.doc", rb"{\rtf1" + source + b"}").text == shown
