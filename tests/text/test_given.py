"""Someone else's text is split at its own offsets, and each sentence knows what it cites."""

import random

import pytest

from app.text.given import GivenText

A, B = "https://a.example/x", "https://b.example/y_(z)"


def cited(text):
    given = GivenText(text)
    return [[(each.work, *each.pages) for each in sentence.cited] for sentence in given.sentences]


@pytest.mark.parametrize(
    "text",
    [
        f"Sales rose [by a tenth]({A}). Costs fell in [the spring]({B}).",
        f"Sales rose by a tenth ({A}). Costs fell in the spring, see {B}.",
        f"Sales rose by a tenth.[^a] Costs fell in the spring.[^b]\n\n[^a]: Lee, {A}\n[^b]: <{B}>",
        f"Sales rose by a tenth [1]. Costs fell in the spring [2].\n\n**References**\n\n[1] {A}\n[2] Park. {B}.",
        f"Sales rose by a tenth.¹ Costs fell in the spring.²\n\n¹ {A}\n\n² {B}",
        f"Sales [rose][one] by a tenth. Costs [fell][two] in spring.\n\n[one]: {A}\n[two]: {B}",
        f"Sales rose (Lee, 2020). Park (2019) saw costs fall.\n\n# Works cited\n- Lee (2020). {A}\n- Park (2019). {B}",
        f'<p>Sales rose <a href="{A}">by a tenth</a>.</p><ul><li>Costs fell.<sup><a href="{B}">2</a></sup></li></ul>',
        f"Waits rose to 20 ms.¹ Costs fell in the spring.²\n\n| 1 | {A} |\n| 2 | {B} |",
        f"Sales rose by a tenth [9]. Costs fell in the spring [10].\n\nSources\n\n9. {A} and more 10.Park {B}",
        f"销售额增长了十分之一【1】。成本在春季下降了[2]。\n\n## 参考来源\n\n1. {A}\n2. {B}",
        f"| Item | Change |\n|---|---|\n| Sales | 10% [1] |\n| Costs [2] | -3% |\n\nSources\n1. {A}\n2. {B}",
    ],
)
def test_each_style_of_citing_leads_to_the_same_sources(text):
    assert cited(text) == [[(A,)], [(B,)]]


def test_a_list_may_give_one_file_for_many_pages():
    text = (
        "Sales rose [1]. Costs fell [2][3].\n\n## Sources\n\n- **A_10K.pdf:** [1] p.4; [2] p.10–11\n- [3] Ibid., p. 7"
    )

    assert cited(text) == [[("A_10K.pdf", 4)], [("A_10K.pdf", 10, 11), ("A_10K.pdf", 7)]]


def test_code_headings_and_the_source_list_hold_no_claims():
    text = f"---\ntitle: A\n---\n# Sales rose\n\nUse `a[1]` with care [1].\n\n```\nIt is so.\n```\n\nSources:\n\n1. {A}"

    assert [each.words for each in GivenText(text).sentences] == ["Use `a[1]` with care."]


def test_sentences_of_any_text_lie_in_order_within_it():
    pieces = [
        *(
            "Sales rose 5%. ",
            "成本下降。",
            "🙂",
            "\n",
            "\r\n\r\n",
            "- ",
            "1. ",
            "# ",
            "| a | b |",
            "|---|",
            "```",
            "`",
            "**",
        ),
        *(
            "[1]",
            "[^a]: ",
            f"[so]({A})",
            A,
            "(",
            ")",
            "[",
            "]",
            "<p>",
            "<tr>",
            "<td>",
            "¹",
            "Sources",
            "> ",
            "    ",
            "\\",
        ),
    ]
    for seed in range(500):
        text = "".join(random.Random(seed).choices(pieces, k=30))
        offsets = [0, *(offset for each in GivenText(text).sentences for offset in each.span), len(text)]
        assert offsets == sorted(offsets), text
