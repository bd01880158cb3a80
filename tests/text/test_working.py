import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.text.working import Derivation, faults, take_working

CASH = """Orla Marine, annual report 2031
(Dollars in millions, except per share data)
| | 2031 | 2030 |
|---|---|---|
| Free cash flow | 5,240 | 7,310 |
| Dividends | 2,580 | 2,410 |
| Buybacks | 6,900 | 3,150 |
| Shares | 645 | 660 |
| Dividends per share | 4.00 | 3.65 |
| Margin | 12.4% | 10.9% |"""
PROSE = "Licences cost $1.9 billion, and $9.0 billion is left. It has 7 yards and 10 docks, with 120 and 150 staff."
REQUEST = "Can we move 3 TB in five minutes?"


def check(sentence, evidence=(CASH, PROSE, REQUEST)):
    return faults(*take_working(sentence), evidence)


@pytest.mark.parametrize(
    ("text", "prose", "working"),
    [
        ("Cover was 2.03×{=5,240/2,580}.", "Cover was 2.03×.", [("2.03×", "5,240/2,580")]),
        ("It is **0.96x**{=a/b} now", "It is **0.96x** now", [("0.96x", "a/b")]),
        ("A gap of $4.2 billion {= 9-5 }.", "A gap of $4.2 billion.", [("$4.2 billion", "9-5")]),
        ("A gap of $4.2{=9-5} billion.", "A gap of $4.2 billion.", [("$4.2 billion", "9-5")]),
        ("(4,240){=1-2} and −142{=3-4}", "(4,240) and −142", [("4,240", "1-2"), ("−142", "3-4")]),
        ("20%{=1/5}–43%{=3/7}", "20%–43%", [("20%", "1/5"), ("43%", "3/7")]),
        ("20–43%{=1/5}{=3/7}", "20–43%", [("20", "1/5"), ("43%", "3/7")]),
        ("about 10 GB/s{=3000/300}", "about 10 GB/s", [("10 GB/s", "3000/300")]),
        ("是3.2倍{=8/2.5}。", "是3.2倍。", [("3.2倍", "8/2.5")]),
        ("2.03× in 2031{=5240/2580}", "2.03× in 2031", [("2.03×", "5240/2580")]),
        ("270 staff in all{=120+150}", "270 staff in all", [("270", "120+150")]),
        ("It rose by a third{=4/3-1}.", "It rose by a third.", [("a third", "4/3-1")]),
        ("Of 5,240, about half{=2580/5240}", "Of 5,240, about half", [("half", "2580/5240")]),
        ("**4.2**{=9-5} billion", "**4.2** billion", [("4.2 billion", "9-5")]),
        ("Down 2 percentage points{=7-5}", "Down 2 percentage points", [("2 percentage points", "7-5")]),
        ("Of 7, four minutes{mine}", "Of 7, four minutes", [("four minutes", "")]),
        ("Start by March 2033{mine}.", "Start by March 2033.", [("March 2033", "")]),
        ("For 70, set `n = 24`{mine}.", "For 70, set `n = 24`.", []),
        ("Allow 15–20{mine} by 3:30{mine}", "Allow 15–20 by 3:30", [("15–20", ""), ("3:30", "")]),
        (r"Use `f'{=x}'` or \(a_{=1}\), {a, b}.", r"Use `f'{=x}'` or \(a_{=1}\), {a, b}.", []),
    ],
)
def test_working_is_taken_out_of_the_prose_with_its_figure(text, prose, working):
    assert take_working(text) == (prose, [Derivation(*each) for each in working])


@pytest.mark.parametrize(
    "sentence",
    [
        "Cover was 2.03{=5240/2580}.",
        "Cover was **2.03x**{=5,240 ÷ 2,580 = 2.03}.",
        "A cobertura foi de 2,03×{=5.240/2.580}.",
        "覆盖倍数为2.03倍{=5240/2580}。",
        "Cover was 2.0×{=$5.2 billion / $2.6 billion}, or 2.0×{=5.24/2.58}.",
        "The gap was $4.2 billion{=2580+6900-5240}, or $4,240 million{=2580+6900−5240}.",
        "The gap was $4.2 billion{=(2580+6900-5240)/1000}.",
        "缺口为42.4亿美元{=2580+6900-5240}。",
        "(4,240){=5240-2580-6900}",
        "4.2{=2580+6900-5240}",
        "Cash fell 28%{=(7310-5240)/7310}, or 28.3%{=(5240/7310-1)*100}.",
        "It changed by about 30%{=1-5240/7310}.",
        "Payouts rose 7%{=2580/2410-1}–119%{=6900/3150-1}.",
        "That is $2.4{=min(2,580, 2,410)}–6.9 billion{=max(6900,3150)}.",
        "The margin rose 1.5 percentage points{=12.4-10.9}, or 150 basis points{=(12.4-10.9)*100}.",
        "A margem subiu 1,5 p.p.{=12,4−10,9}.",
        "Costs took 87.6%{=100-12.4}, and the margin is worth $650 million{=5240 × 12.4%}.",
        "After licences, $3.3 billion{=5240-1900} is left, or 1.29×{=(5240-1.9*1000)/2580}.",
        "That is $3.0 billion{=9.0/3} a year.",
        "Dividends come to $2.6 billion{=4.00*645}.",
        "Over four years that is 21.7%{=((6900/3150)**(1/4)-1)*100} a year, or 21.7%{=(6900/3150)^(1/4)-1}.",
        "That takes 10 GB/s{=3000/300}, for 300 seconds{=5*60}.",
        "At 200 MB/s{mine}, it takes 4.2 hours{=3*1000000/200/3600}.",
        "It covers 0.55×{=5240/9480} of payouts of $9,480 million{=2580+6900}.",
        "The mean is 135{=(120+150)/2}, at 17{=7+10} sites.",
        "Dividends took about half{=2580/5240}.",
        "Start by March 2033{mine}, and finish in 2041{=2031+10}.",
        "The gap of $4.2 billion{=2580+6900-5240} is 4.2{=5240/1250} times the $1,250 million{mine} that I assume.",
        "Set it to 24{mine}, and allow 15–25{mine} minutes.",
    ],
)
def test_sound_working_passes(sentence):
    assert check(sentence) == []


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("Cover was 2.30×{=5240/2580}.", "5240/2580 gives 2.03, not 2.30×."),
        ("Cover was 2.04×{=5240/2580}.", "5240/2580 gives 2.03, not 2.04×."),
        ("Cash fell 29%{=1-5240/7310}.", "gives 28%, not 29%."),
        ("Cash fell 0.28%{=1-5240/7310}.", "gives 28.32%, not 0.28%."),
        ("The gap was $4.2 million{=2580+6900-5240}.", "gives 4,240.0 million, not $4.2 million."),
        ("The gap was $4,240 billion{=2580+6900-5240}.", "gives 4.2 billion, not $4,240 billion."),
        ("The gap was $4.2 million{=(2580+6900-5240)/1000}.", "not $4.2 million."),
        ("There are 270 million{=120+150} staff.", "not 270 million."),
        ("+4,240{=5240-2580-6900}", "gives -4,240, not +4,240."),
        ("That leaves $5,238 million{=5240-1.9}.", "different scales"),
        ("The gap was $5.2 billion{=2580+7,900-5240}.", "The cited evidence does not hold 7,900"),
        ("It sold 9999{=9999}.", "does not hold 9999"),
        ("It sold 700{=10*10*7}.", "does not work out 700"),
        ("It sold 8{=5240/5240*8}.", "does not work out 8"),
        ("It sold 5,248{=5240+8}.", "does not hold 8"),
        ("It sold 13,240{=5240+8*1000}.", "does not hold"),
        ("It sold 444{=888/2} and then 888{=444*2}.", "does not hold 888"),
        ("Cover was 2.03×{=5240/2580}, and 3.07× before.", "The cited evidence does not hold 3.07."),
        ("Staff rose 25% from 120 to 150.", "does not hold 25%"),
        ("Dividends took a third{=2580/5240}.", "gives 0.49, not a third."),
        ("It is 5{=5240/0}.", "has no value"),
        ("It is 5{=5240**5240**5240}.", "has no value"),
        ("It is 5{=cash/dividends}.", "cannot be read"),
        ("It is 5{=__import__('os').getpid()}.", "cannot be read"),
        ("It is 5{=" + "(" * 190 + "5" + ")" * 189 + "}.", "cannot be read"),
        ("It is 5{=" + "120+" * 5_000 + "1}.", "cannot be read"),
        ("It is well covered{=5240/2580}.", "No figure stands"),
    ],
    ids=lambda each: each[:50],
)
def test_a_fault_says_what_to_mend(sentence, reason):
    assert reason in " ".join(check(sentence))


def test_a_result_from_elsewhere_in_the_report_may_be_repeated_rounded_or_built_on():
    results = "2.03×; 4,240; 28%; 270"
    assert check("One has 56%{=150/270} of the staff, and 120{=270-150} are left.", [PROSE, results]) == []
    assert check("Cover is 2.0×, $4.2 billion short, or 1.6×{=4240/2580} the dividend.", [CASH, results]) == []
    assert check("It is $4,240 billion short.", [CASH, results]) == ["The cited evidence does not hold 4,240 billion."]


def test_a_table_that_lost_its_unit_takes_that_of_another_cited_passage():
    table = "| | 2031 |\n| Debt | $8,470 |"
    assert "also cite a passage that does" in check("Debt was $8,470 million.", [table])[0]
    assert check("Debt was $8,470 million.", [table, CASH]) == []
    assert check("Debt was $8,470 billion.", [table, CASH]) == ["The cited evidence does not hold 8,470 billion."]


def test_a_table_with_no_unit_leaves_the_scale_open():
    assert check("The gap was $4.2 billion{=9480-5240}.", ["| Cash | 5,240 |\n| Payouts | 9,480 |"]) == []


PIECES = [*"{}=()+-*/^.,%×$ 0127²`|", "{=", "{mine}", "5240", " million", "min(", "half", "1e99", "万", "2031"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=16).map("".join),
    st.lists(st.sampled_from(PIECES), max_size=8).map("".join),
)
def test_no_text_breaks_the_check_or_passes_an_invented_figure(text, formula):
    prose, working = take_working(f"{text}{{={formula}}}")
    assert all(each.figure in prose for each in working)
    faults(prose, working, [CASH, text])
    assert "{mine}" in formula or check(f"It sold 83,917{{={formula}}}.")
