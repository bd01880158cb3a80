"""A draft's sections and sentences have ids, so that its author can be shown them and can change them one by one."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from app.domain.report import CELL_SEPARATOR, Block, Section, Sentence
from app.text.drafts import read_draft
from app.text.marks import Shown, marks_for, run_together, with_marks

_LABEL = re.compile(r"(?<![\w<])<(?:§?\d+)> ?")
_LIST_MARKER = re.compile(r"(?:[-*+]|\d+[.)]) ")


@dataclass(frozen=True)
class Spot:
    """A sentence, list item or table row or, with no `sentence`, the block's code."""

    id: str
    section_id: str
    section: Section
    block: Block
    sentence: Sentence | None


def section_id(index: int) -> str:
    return f"§{index + 1}"


def places(sections: Sequence[Section]) -> list[Spot]:
    numbers = count(1)
    return [
        Spot(str(next(numbers)), section_id(index), section, block, sentence)
        for index, section in enumerate(sections)
        for block in section.blocks
        for sentence in [*block.sentences, *([None] if block.code else [])]
    ]


def as_written(sentence: Sentence, block: Block) -> str:
    """With its marks and its working."""
    if not sentence.parts:
        return with_marks(sentence)
    parts = [with_marks(part) for part in sentence.parts]
    cells = (part.replace("|", r"\|") for part in parts)
    text = CELL_SEPARATOR.join(cells) if block.type == "table" else run_together(parts)
    return text if any(part.evidence for part in sentence.parts) else f"{text} {marks_for(sentence.evidence)}".strip()


def to_draft(sections: Sequence[Section], *, labelled: bool = False, only: Collection[str] | None = None) -> str:
    """The author's Markdown, with each id as a label such as <12> if asked. `only` picks places by their ids."""
    picked = [place for place in places(sections) if only is None or place.id in only]
    paragraphs = []
    for index, section in enumerate(sections):
        within = [place for place in picked if place.section is section]
        if within or only is None:
            paragraphs.append(f"{'#' * section.level} {f'<{section_id(index)}> ' * labelled}{section.heading}")
        for block in section.blocks:
            paragraphs += _written_block(block, [place for place in within if place.block is block], labelled)
    return "\n\n".join(paragraphs)


def edited(sections: Sequence[Section], edits: Mapping[str, str], shown: Shown) -> list[Section]:
    """Each edit replaces what has its id, and an empty one removes it. What is new is `unchecked`."""
    sections = [section.model_copy(deep=True) for section in sections]
    edits = {key: _LABEL.sub("", text).strip() for key, text in edits.items()}
    lead_in = None
    for place in places(sections):
        if place.id in edits and place.sentence:
            _replace_sentence(place.sentence, place.block, edits[place.id], shown)
        elif place.id in edits:
            _replace_code(place.block, edits[place.id], lead_in, shown)
        lead_in = place.sentence or lead_in
    for section in sections:
        section.blocks = [block for block in section.blocks if block.sentences or block.code]
    replaced = (_replace_section(each, edits.get(section_id(index)), shown) for index, each in enumerate(sections))
    return [section for group in replaced for section in group]


def _written_block(block: Block, picked: list[Spot], labelled: bool) -> Iterator[str]:
    def label(place: Spot) -> str:
        return f"<{place.id}> " * labelled

    indent = "   " * block.depth
    lines = [label(place) + as_written(place.sentence, block) for place in picked if place.sentence]
    if lines and block.type == "table":
        yield "\n".join([*_table_top(block), *(f"| {line} |" for line in lines)])
        yield from [f"{{chart: {block.chart.title}}}"] if block.chart else []
    elif lines and block.type == "paragraph":
        yield indent + " ".join(lines)
    elif lines:
        markers = (f"{number}." if block.type == "ranking" else "-" for number in count(block.start))
        yield "\n".join(f"{indent}{marker} {line}" for marker, line in zip(markers, lines, strict=False))
    for place in picked:
        if not place.sentence:
            yield f"{label(place)}\n```{block.code_language}\n{block.code}\n```".lstrip()


def _table_top(block: Block) -> list[str]:
    return [f"| {CELL_SEPARATOR.join(block.columns)} |", "|---" * len(block.columns) + "|"]


def _replace_sentence(old: Sentence, block: Block, text: str, shown: Shown) -> None:
    if text.strip("| ") == as_written(old, block):
        return
    if block.type == "table":
        text = "\n".join([*_table_top(block), text])
    elif block.type != "paragraph" and not _LIST_MARKER.match(text):
        text = f"- {text}"
    new = [sentence for section in read_draft(text, shown).sections for sentence in section.sentences]
    at = next(index for index, sentence in enumerate(block.sentences) if sentence is old)
    block.sentences[at : at + 1] = new


def _replace_code(block: Block, text: str, lead_in: Sentence | None, shown: Shown) -> None:
    """Code is checked with the sentence that leads into it."""
    fenced = text if "```" in text else f"```{block.code_language}\n{text}\n```"
    blocks = [each for section in read_draft(fenced, shown).sections for each in section.blocks]
    block.code = next((each.code for each in blocks if each.code), None)
    if lead_in:
        lead_in.support, lead_in.reason = "unchecked", ""


def _replace_section(old: Section, text: str | None, shown: Shown) -> list[Section]:
    if text is None:
        return [old]
    new = read_draft(text, shown).sections
    if new and not new[0].heading:
        new[0].heading, new[0].level = old.heading, old.level
    if new:
        new[0].role = old.role
    return new
