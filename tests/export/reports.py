"""Reports to export. Their figures are made up."""

from datetime import UTC, date, datetime

import typst

from app.domain.report import (
    Block,
    Chart,
    Cited,
    Evidence,
    Labels,
    Point,
    Reference,
    Report,
    Section,
    Sentence,
    Working,
)

QUOTES = {
    "e1": ("s1", "The North plant made 120 GWh in 2024, and the South plant 80 GWh.", None),
    "e2": ("s2", "Output at the Harbour plant reached 45.5 GWh.", 4),
    "e3": ("s1", "Turbines are serviced each spring.", None),
}


def hide_system_fonts(monkeypatch):
    fonts = typst.Fonts
    monkeypatch.setattr(typst, "Fonts", lambda _include_system_fonts=False, **options: fonts(False, **options))


def claim(text, *evidence, support="supported", **fields):
    return Sentence(text=text, evidence=list(evidence), support=support, **fields)


def part(text, *evidence, formula=None):
    working = [] if formula is None else [Working(figure=text, formula=formula)]
    return Cited(text=text, evidence=list(evidence), working=working)


def whole(*parts, between=" ", **fields):
    """A list item or a table row whose parts cite for themselves."""
    parts = [part(each) if isinstance(each, str) else each for each in parts]
    evidence = dict.fromkeys(id_ for each in parts for id_ in each.evidence)
    working = [line for each in parts for line in each.working]
    return claim(between.join(each.text for each in parts), *evidence, parts=parts, working=working, **fields)


def row(*cells, **fields):
    return whole(*cells, between=" | ", **fields)


def quoted(id_, source_id, quote, start=0, **place):
    return Evidence(id=id_, source_id=source_id, quote=quote, start=start, end=start + len(quote), **place)


def source(id_, number, url, title, published_at=None):
    return Reference(
        id=id_,
        number=number,
        url=url,
        title=title,
        type="other",
        quality=0.5,
        relevance=0.5,
        published_at=published_at,
        retrieved_at=datetime(2025, 1, 1, tzinfo=UTC),
    )


def report_of(*sections, **fields):
    defaults = {
        "title": "Wind power on the coast",
        "language": "en",
        "evidence": [quoted(id_, source_id, quote, page=page) for id_, (source_id, quote, page) in QUOTES.items()],
        "sources": [
            source("s2", 2, "docs://audit.pdf", "Harbour audit"),
            source("s1", 1, "https://example.org/wind?year=2024", "Annual figures", date(2025, 3, 1)),
            source("s3", None, "https://example.org/uncited", "Never cited"),
        ],
    }
    empty = {"markdown": "", "claims": [], "facts": [], "conflicts": [], "coverage": []}
    return Report(sections=list(sections), **empty, **defaults | fields)


def saying(*sentences, **fields):
    return report_of(Section(heading="Summary", blocks=[Block(sentences=list(sentences))]), **fields)


def table(columns, rows, kind="bar"):
    return Block(
        type="table",
        columns=columns,
        sentences=[claim(f"{label} | {value} GWh", evidence) for label, value, evidence in rows],
        chart=Chart(
            kind=kind,
            title=columns[1],
            unit="GWh",
            points=[Point(label=label, value=value, evidence=[evidence]) for label, value, evidence in rows],
        ),
    )


def english():
    summary = [
        claim("The **North plant** made the most power.", "e1", "e3"),
        claim("Harbour is the smallest.", "e2", support="partial"),
        claim("Output will double.", support="unsupported"),
        claim("Set `lock_timeout` first.", "e3", support="unchecked"),
        Sentence(text="The rest gives the detail.", kind="remark"),
    ]
    formula = claim(r"The mean is \(\bar{x} = \frac{1}{n}\sum_{i=1}^{n} x_i \approx \sqrt{6697}\) GWh.", "e1", "e2")
    return report_of(
        Section(heading="Summary", role="summary", blocks=[Block(sentences=summary)]),
        Section(
            heading="Output",
            blocks=[
                table(
                    ["Plant", "Output in 2024"], [("North", 120, "e1"), ("South", 80, "e1"), ("Harbour", 45.5, "e2")]
                ),
                Block(sentences=[formula], code="outputs = [120, 80, 45.5]\nsum(outputs) / len(outputs)"),
            ],
        ),
        Section(
            heading="Ranking",
            blocks=[
                Block(type="ranking", sentences=[claim("North leads.", "e1"), claim("South follows.", "e1")]),
                Block(type="bullets", sentences=[claim("Service is yearly.", "e3")]),
                Block(type="ranking", sentences=[claim("Spring is busiest.", "e3")]),
            ],
        ),
    )


def chinese():
    sentences = [
        claim("**北方电厂：**发电量最高。", "e1"),
        Sentence(text="下面是详情。", kind="remark"),
        claim("港口电厂规模最小。", "e2", support="partial"),
    ]
    rows = [("2022年", 45.5, "e2"), ("2023年", 80, "e1"), ("2024年", 120, "e1")]
    return report_of(
        Section(heading="摘要", role="summary", blocks=[Block(sentences=sentences)]),
        Section(heading="发电量", blocks=[table(["年份", "年发电量"], rows, "line")]),
        title="沿海风力发电",
        language="zh",
        labels=Labels(sources="来源", contents="目录", quotes="引文", page="第{number}页", partial="部分支持"),
    )


def runbook():
    """Every form that an author may use."""
    share = Working(figure="60%", formula="120/(120+80)*100")
    lead = [
        claim("Service the North plant first.", "spring"),
        claim("Its turbines are the oldest.", "spring"),
        claim("It makes 60% of the power.", "north", working=[share, Working(figure="3 days")]),
        claim("It never stops.", "spring", "stop", support="partial", reason="The manual says *rarely*."),
    ]
    rows = [
        row(part("North", "north", "south", "later"), "120", part("1.50", formula="120/80"), "Oldest"),
        row("South", part("80", "south"), "none", part("Rebuilt", "rebuilt")),
        row("Harbour", "(4.5)", "0.06", "Idle", support="unsupported", reason="No source gives 4.5."),
    ]
    steps = [
        Block(type="ranking", sentences=[whole(part("Stop it.", "stop"), part("Wait.", "stop"), "Then look.")]),
        Block(sentences=[], code="turbine stop --all\n\nturbine status", code_language="sh", depth=1),
        Block(type="ranking", start=2, sentences=[claim("Check these:")]),
        Block(type="bullets", depth=1, sentences=[claim("Blades", "spring"), claim("Brakes", "spring")]),
        Block(type="ranking", start=3, sentences=[claim("Start it for 60% of the power.", "north", working=[share])]),
    ]
    return report_of(
        Section(heading="", role="summary", blocks=[Block(sentences=lead)]),
        Section(
            heading="Plants", blocks=[Block(type="table", columns=["Plant", "GWh", "Ratio", "State"], sentences=rows)]
        ),
        Section(heading="Runbook", blocks=[]),
        Section(heading="On the day", level=3, blocks=steps),
        Section(heading="Afterwards", level=3, blocks=[Block(sentences=[], code="all clear", code_language="")]),
        evidence=[
            quoted("spring", "manual", "Turbines are serviced each spring.", 900, section="Servicing"),
            quoted("stop", "manual", "A turbine rarely stops by itself.", 100, section="Stopping"),
            quoted("north", "audit", "The North plant made 120 GWh.", page=4, section="Output"),
            quoted("south", "audit", "The South plant made 80 GWh.", 50, page=5),
            quoted("later", "audit", "North is the oldest plant.", 99, page=9),
            quoted("rebuilt", "news", "The South plant was rebuilt.", section="History"),
        ],
        sources=[
            source("manual", 1, "docs://collections/uploads/turbine manual.html", "Turbine manual"),
            source("audit", 2, "docs://folder/.part-2/AUDIT_2024.pdf", "AUDIT_2024", date(2025, 2, 1)),
            source("news", 3, "https://example.org/south", "South reopens"),
        ],
    )
