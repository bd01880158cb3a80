"""A cooperative stand-in for a model, for the product's prompts: `respond(request)` takes a chat request's JSON.

It understands nothing. It quotes what it is shown, so it measures cost, time and fault handling, never quality. On the
benchmark's question its replies have the workload's fixed lengths. It asks one question when the query holds XQZ.
It is one file that needs only the standard library, so that any loopback server can load it.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

Json = dict[str, Any]

WORKLOAD_QUERY = (
    "Compare how PostgreSQL and Python's asyncio handle concurrency, locking, cancellation and timeouts, and what that "
    "means for a job queue"
)
WORKLOAD_ROUNDS = {
    "concurrency": (
        ["PostgreSQL MVCC transaction isolation levels", "asyncio event loop tasks run concurrently"],
        ["PostgreSQL serialization failure retry", "asyncio TaskGroup gather exceptions"],
    ),
    "locking": (
        ["PostgreSQL row-level locks FOR UPDATE SKIP LOCKED", "asyncio Lock Semaphore synchronization primitives"],
        ["PostgreSQL advisory locks deadlock detection", "asyncio Queue join task_done"],
    ),
    "cancellation": (
        ["PostgreSQL cancel query pg_cancel_backend", "asyncio task cancellation CancelledError"],
        ["libpq canceling queries in progress", "asyncio shield uncancel"],
    ),
    "timeouts": (
        ["PostgreSQL statement_timeout lock_timeout", "asyncio timeout wait_for"],
        ["idle_in_transaction_session_timeout tcp keepalives", "PostgreSQL LISTEN NOTIFY asynchronous notification"],
    ),
}
CHARS_PER_TOKEN = 4
BRIEF_TOKENS, SUB_QUESTION_TOKENS, REFLECTION_TOKENS, REPORT_TOKENS = 150, 75, 120, 4_250
FACTS_PER_ROUND = 9
ANSWER_CHARS = 300
NO_MOVES: Json = {"note": "", "keep": [], "queries": [], "open": [], "find": [], "follow": []}
CLAIMS_PER_FAULT = 20
SENTENCES_PER_PARAGRAPH, PARAGRAPHS_PER_SECTION = 5, 3

FRAMES = {
    "Portuguese": "A fonte consultada também trata do tema «{}», que é relevante para a questão.",
    "Spanish": "La fuente consultada también trata el tema «{}», que es relevante para la pregunta.",
    "Chinese": "所查阅的来源也讨论了“{}”这一主题，它与本问题有关。",
}
NATIVE = {
    "Portuguese": r"\b(?:não|uma|são|é|do|da|em)\b",
    "Spanish": r"\b(?:el|los|las|y|es)\b",
    "Chinese": "[一-鿿]{4}",
}
COMMON_WORDS = r"\b(?:wh\w+|does|that|this|with|from|have|many|much|about|type|string|number|properties|required)\b"
ORDINALS = {"first": 1, "second": 2, "third": 3}
LANGUAGE_NAMES = {"portugu": "pt", "spanish": "es", "español": "es", "chinese": "zh", "中文": "zh", "english": "en"}


@dataclass(frozen=True)
class Prompt:
    text: str

    def field(self, label: str) -> str:
        found = re.search(rf"^{label}: (.*)$", self.text, re.M)
        return found[1] if found else ""

    def number(self, pattern: str, otherwise: int = 0) -> int:
        found = re.findall(pattern, self.text)
        return int(found[-1]) if found else otherwise

    @property
    def is_workload(self) -> bool:
        return " ".join((self.field("Brief") or self.field("The report answers")).split()).startswith(WORKLOAD_QUERY)

    @property
    def items(self) -> dict[int, str]:
        """Whatever is numbered: a fact or a phrase on its line, or a passage in the quoted lines under its label."""
        found = re.findall(r"^\[e?(\d+)\] ?(.*)((?:\n> .*)*)", self.text, re.M)
        return {int(number): quoted.replace("\n> ", "\n").strip() or line for number, line, quoted in found}


def respond(request: Json) -> str | Json | None:
    system, user = (_content(message) for message in (request["messages"][0], request["messages"][-1]))
    if len(request["messages"]) > 2:  # asked again: the prompt is the first message of the user's
        user = _content(request["messages"][1])
    judge = next((judge for opening, judge in JUDGES.items() if opening in system[:80]), None)
    if judge is None:
        return None
    reply = judge(Prompt(user))
    if isinstance(reply, str):
        return reply
    if request.get("tools"):
        return {"tool_calls": [{"name": request["tools"][0]["function"]["name"], "arguments": reply}]}
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


def scope(prompt: Prompt) -> Json:
    conversation = prompt.text.rsplit("\n\nLanguage: ", 1)[0]
    said = [turn.strip() for turn in re.findall(r"^User: (.*?)(?=^Assistant: |^User: |\Z)", conversation, re.M | re.S)]
    said = said or [conversation]
    language = prompt.field("Language") or "en"
    sections = [number for name, number in ORDINALS.items() if f"{name} section" in said[-1] and number in prompt.items]
    if "XQZ" in said[0] and len(said) == 1 and "You may ask." in prompt.text:
        question = "What does XQZ stand for here: a database setting, or something else?"
        return {"unclear": True, "question": question, "brief": "", "language": language, "words": None, "sections": []}
    brief, words = " ".join(" ".join(said).split())[:1_500], None
    if earlier := prompt.number(r"earlier report has (\d+) words"):
        language = next((tag for name, tag in LANGUAGE_NAMES.items() if name in said[-1].lower()), language)
        words = max(earlier // 2, 20) if "short" in said[-1].lower() else None
        brief = f"Follow-up: {brief} Now: {' '.join(said[-1].split())[:300]}"
    elif brief.startswith(WORKLOAD_QUERY):
        brief = _padded(f"{brief}.", "Draw on the two official manuals, and keep their exact terms.", BRIEF_TOKENS)
    return {
        "unclear": False,
        "question": "",
        "brief": brief,
        "language": language,
        "words": words,
        "sections": sections,
    }


def plan(prompt: Prompt) -> Json:
    brief, feedback, current = prompt.field("Brief"), prompt.field("The user says"), prompt.field("Current plan")
    if feedback:
        kept = json.loads(current)["sub_questions"][: prompt.number(r"at most (\d+) sub") - 1] if current else []
        return {"sub_questions": [*kept, _sub_question(feedback)]}
    if prompt.is_workload:
        return {"sub_questions": [_workload_question(name) for name in WORKLOAD_ROUNDS]}
    if brief.startswith("Follow-up: "):
        latest = brief.rsplit(" Now: ", 1)[-1]
        only_restyles = len(latest.split()) < 8 and re.search("|".join(["short", *LANGUAGE_NAMES]), latest.lower())
        return {"sub_questions": [] if only_restyles else [_sub_question(latest)]}
    questions = [each for each in _sentences(brief) if each.endswith(("?", "？")) and "XQZ" not in each]
    return {"sub_questions": [_sub_question(each) for each in (questions if len(questions) > 1 else [brief])]}


def read(prompt: Prompt) -> Json:
    question, tried, passages = prompt.field("Sub-question"), prompt.field("Queries so far"), prompt.items
    best = sorted(passages, key=lambda number: -_overlap(passages[number], f"{question[:200]} {tried}"))
    cited = islice(cycle(best), FACTS_PER_ROUND) if prompt.is_workload else best[:FACTS_PER_ROUND]
    facts = [_fact(_closest(passages[number], f"{question} {tried}"), [number]) for number in cited]
    reflection, queries = "The passages answer the sub-question." if facts else "Nothing was found.", []
    if prompt.is_workload:
        reflection = _padded(
            "The manuals settle the main points.", "Their limits are still to be read.", REFLECTION_TOKENS
        )
        rounds = next((each for each in WORKLOAD_ROUNDS.values() if each[0][0] in tried), None)
        queries = rounds[1] if rounds and passages and rounds[1][0] not in tried else []
    elif not facts and "Kept so far:" not in prompt.text:
        queries = [" ".join(_words(question)[:3])]
    return {
        "keep": [],
        "facts": facts,
        "opinions": [],
        "reflection": reflection,
        "enough": not queries,
        "queries": queries,
        "open": [],
        "find": [],
        "follow": [],
    }


def evaluate(prompt: Prompt) -> Json:
    questions = dict(re.findall(r"^(Q\d+): (.*)$", prompt.text, re.M))
    answered = {fact.split()[0] for fact in prompt.items.values()}
    scores = [{"q": int(tag[1:]), "score": 0.9 if tag in answered else 0} for tag in questions]
    outline = [_heading(question, prompt) for tag, question in questions.items() if tag in answered]
    return {
        "coverage": [score | {"gaps": [], "filled_cells": [], "queries": []} for score in scores],
        "new_sub_questions": [],
        "conflicts": [],
        "calculation": "Add up the figures." if re.search(r"\bcalculate\b", prompt.field("Brief"), re.I) else "",
        "outline": outline if "Give an outline." in prompt.text else [],
    }


def write(prompt: Prompt) -> str:
    passages, words = prompt.items, prompt.number(r"(?:about|at most) (\d+) (?:words|characters)", 100)
    is_full = prompt.is_workload and words >= 2_000
    lines = _lines(passages, REPORT_TOKENS * CHARS_PER_TOKEN if is_full else 5 * words, prompt, repeat=is_full)
    goes_on = "Go on with your report" in prompt.text
    title = _heading(prompt.field("Brief").removeprefix("Follow-up: "), prompt)
    parts = [] if goes_on else [f"# {title}", lines.pop(0)]
    for at in range(0, len(lines), SENTENCES_PER_PARAGRAPH):
        if at % (SENTENCES_PER_PARAGRAPH * PARAGRAPHS_PER_SECTION) == 0:
            parts.append(f"## {_in_language(' '.join(_words(lines[at])[:4]).capitalize(), prompt).rstrip('.。')}")
        parts.append(" ".join(lines[at : at + SENTENCES_PER_PARAGRAPH]))
    return "\n\n".join(parts + ([] if prompt.is_workload else _tables(passages)[:1]))


def check(prompt: Prompt) -> Json:
    claims = [int(number) for number in re.findall(r"^Claim (\d+): ", prompt.text, re.M)]
    failed = claims[CLAIMS_PER_FAULT // 2 :: CLAIMS_PER_FAULT] if prompt.is_workload else []
    return {
        "failed": [
            {"n": number, "reason": "It drops the source's condition.", "support": "partial"} for number in failed
        ],
        "supported": [number for number in claims if number not in failed],
    }


def revise(prompt: Prompt) -> Json:
    report, _, rest = prompt.text.partition("</report>")
    passages, edits = prompt.items, []
    written = dict(re.findall(r"<(\d+)> (.*?)(?= <\d+> |$)", report, re.M))
    for label in re.findall(r"^<(\d+)> ", rest, re.M):
        cited = [int(each) for each in re.findall(r"\[e(\d+)\]", written[label]) if int(each) in passages]
        for number in [*cited, *passages][:1]:
            others = [each for each in _whole_sentences(passages[number]) if each not in written[label]]
            closest = _closest("\n".join(others) or passages[number], written[label])
            closest = f"In short: {closest}" if prompt.is_workload and not others else closest
            edits.append({"id": label, "text": _line(closest, number, prompt)})
    for label in re.findall(r"§\d+", prompt.field("Sections to change")):
        edits.append({"id": label, "text": _lines(passages, 1, prompt)[0]})
    return {"edits": edits}


def calculate(prompt: Prompt) -> Json:
    figures = [(float(found), cite) for cite, text in prompt.items.items() for found in _figures(text)][:2]
    inputs = [{"name": name, "value": value, "cite": cite} for name, (value, cite) in zip("ab", figures, strict=False)]
    return {"calculations": [{"label": "Sum of the figures", "inputs": inputs, "code": "a + b"}] * (len(inputs) == 2)}


def extract(prompt: Prompt) -> Json:
    schema = json.loads(prompt.field("Schema"))
    return {"values": list(_leaves(schema, schema, "", prompt.items))}


def aim(prompt: Prompt) -> Json:
    question = prompt.text.rpartition("\nQuestion: ")[2].rpartition("\nLanguage: ")[0].split("\nSchema: ")[0]
    report = prompt.text.partition("<report>")[2].partition("</report>")[0]
    is_in_report = 2 * _overlap(report, question) > len(set(_words(question)))
    queries = [] if is_in_report else [" ".join(question.replace("XQZ", "").split())[:300]]
    return {"question": "", "language": prompt.field("Language") or "en", "queries": queries}


def answer(prompt: Prompt) -> Json:
    passages = _bearing_on_the_question(prompt)
    missing = _in_language("I found nothing on this question.", prompt)
    text = " ".join(_lines(passages, ANSWER_CHARS, prompt)[:3]) if passages else missing
    return NO_MOVES | {"found": bool(passages), "answer": text}


def fill_answer(prompt: Prompt) -> Json:
    schema = json.loads(prompt.field("Schema"))
    values = [leaf | {"formula": ""} for leaf in _leaves(schema, schema, "", _bearing_on_the_question(prompt))]
    fields = [f"/{name.replace('~', '~0').replace('/', '~1')}" for name in schema.get("properties", {})] or [""]
    missing = [each for each in fields if not any(f"{leaf['pointer']}/".startswith(f"{each}/") for leaf in values)]
    reasons = [{"pointer": pointer, "reason": "The sources do not give it."} for pointer in missing]
    return NO_MOVES | {"values": values, "missing": reasons}


def verify(prompt: Prompt) -> Json:
    """It goes by words: a sentence is borne out by one with most of them, unless a figure or a "not" differs."""
    passages = prompt.items
    reply: Json = {"failed": [], "supported": [], "no_claim": []}
    for number, claim, about in re.findall(r"^Sentence (\d+): (.*)((?:\n[A-Z][\w ]+: .*)*)", prompt.text, re.M):
        shown = re.findall(r"\d+", " ".join(re.findall(r"^(?:Passages of .*|Other passages): (.*)", about, re.M)))
        said = [(int(cite), each) for cite in shown for each in _sentences(passages.get(int(cite), ""))]
        cite, closest = max(said, key=lambda pair: (_overlap(pair[1], claim), pair[1] in claim), default=(0, ""))
        grounds = {"n": int(number), "passages": [cite], "follows": [], "working": []}
        if re.search(r"\b(?:I|[Ww]e) (?:think|recommend|suggest)\b|\?$", claim):
            reply["no_claim"].append(int(number))
        elif 2 * _overlap(closest, claim) <= _overlap(claim, claim):
            query = " ".join(sorted(re.findall(r"\w+", claim), key=len, reverse=True)[:8])
            missing = {"passages": [], "reason": "", "verdict": "not_found", "says": "", "look_for": [query]}
            reply["failed"].append(grounds | missing)
        elif _differs(claim, closest):
            against = {"reason": "The source says otherwise.", "verdict": "contradicted", "says": closest[:80]}
            reply["failed"].append(grounds | against | {"look_for": []})
        else:
            reply["supported"].append(grounds)
    return reply


def weigh(prompt: Prompt) -> Json:
    """Other figures are news, and so is what shares words with the brief or is gone. Other words alone are not."""
    lists: Json = {"news": [], "same": [], "noise": []}
    for number, item in re.findall(r"^Item (\d+), (.*?)(?=^Item \d+, |\Z)", prompt.text, re.M | re.S):
        before, after = _quoted(item, "Before:"), _quoted(item, "Now:")
        is_on_topic = _overlap(f"{before} {after}", re.sub(COMMON_WORDS, "", prompt.field("Brief"), flags=re.I)) > 1
        if not is_on_topic and "The report says" not in item:
            lists["noise"].append(int(number))
        elif before and after and sorted(re.findall(r"\d+", before)) == sorted(re.findall(r"\d+", after)):
            lists["same"].append(int(number))
        else:
            lists["news"].append({"n": int(number), "note": ""})
    return lists


def update(prompt: Prompt) -> Json:
    """A sentence that quotes the old words quotes the new. Other new words follow the first sentence."""
    report, _, rest = prompt.text.partition("</report>")
    written, edits, added = dict(re.findall(r"<(\d+)> (.*?)(?= <\d+> |$)", report, re.M)), {}, []
    for change in re.split(r"^Change \d+, ", rest.partition("\nPassages, as")[0], flags=re.M)[1:]:
        before, after = _quoted(change, "Before:"), _quoted(change, "Now, in .*:")
        cite = Prompt(change).number(r"Now, in \[e(\d+)")
        due = [label for label, text in written.items() if any(each in text for each in _sentences(before))]
        for label in due:
            edits[label] = _line(_closest(after, written[label]), cite, prompt) if after else ""
        if after and not due:
            added.append(_line(_closest(after, prompt.field("Brief")), cite, prompt))
    if added:
        first = next(iter(written), "§1")
        edits[first] = " ".join([edits.get(first, written.get(first, "")), *added]).strip()
    return {"edits": [{"id": label, "text": text} for label, text in edits.items()], "title": ""}


def translate(prompt: Prompt) -> Json:
    return {"phrases": [text.splitlines()[0] for text in prompt.items.values()]}


JUDGES: dict[str, Callable[[Prompt], Json | str]] = {
    "You open a research project": scope,
    "You plan a research project": plan,
    "You are a researcher": read,
    "You lead a research project": evaluate,
    "You are the author of a research report": write,
    "You check a report's claims": check,
    "You are the author of the research report below": revise,
    "You do the computing": calculate,
    "You fill in a JSON document": extract,
    "You start the search for the answer": aim,
    "You answer the question in the brief from": answer,
    "You answer the question in the brief by filling": fill_answer,
    "You verify someone else's text": verify,
    "You watch the sources of a research report": weigh,
    "You bring your own research report up to date": update,
    "Translate the numbered phrases": translate,
    "You answer in JSON": lambda _: {"ok": True},
}


def _content(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _quoted(text: str, label: str) -> str:
    found = re.search(rf"^{label}((?:\n> .*)+)", text, re.M)
    return found[1].replace("\n> ", "\n").strip() if found else ""


def _words(text: str) -> list[str]:
    return re.findall(r"[一-鿿]{2}|[^\W\d]{4,}", text.lower())


def _overlap(text: str, about: str) -> int:
    return len({word[:5] for word in _words(text)} & {word[:5] for word in _words(about)})


def _bearing_on_the_question(prompt: Prompt) -> dict[int, str]:
    """The passages, closest first; none if they share next to no word with the question, in the same language."""
    asked, passages = prompt.text.partition("\nBrief: ")[2].partition("\nPassages:")[0], prompt.items
    asked = re.split(r"\n(?:From the report|Searches go to|Queries so far)", asked)[0]
    shown = prompt.text.partition("\nPassages:")[2]
    is_english = prompt.field("Report language").startswith("English")
    if is_english and _words(asked) and not _overlap(shown, re.sub(COMMON_WORDS, "", asked, flags=re.I)):
        return {}
    return dict(sorted(passages.items(), key=lambda item: -_overlap(item[1], asked)))


def _sentences(text: str) -> list[str]:
    return [part.strip("# ") for part in re.split(r"(?<=[.!?]) +(?=[A-Z¿])|(?<=[。！？])|\n", text) if part.strip("# ")]


def _whole_sentences(text: str) -> list[str]:
    parts = _sentences(text)
    whole = [part for part in parts if part.endswith((".", ".)", "。")) and (len(part) > 30 or not part.isascii())]
    whole = [part for part in whole if not re.search(r"\.\)? [(#]|\. import | = ", part)] or whole  # no code, no asides
    return whole or [f"{max(parts, key=len, default='Nothing').strip('| :;.')}."]


def _closest(text: str, about: str) -> str:
    return max(_whole_sentences(text), key=lambda sentence: _overlap(sentence, about))


def _figures(text: str) -> list[str]:
    return re.findall(r"(?<![\w.,-])\d+(?:\.\d+)?(?![\w-]|[.,]\d| (?:million|billion|thousand))", text)


def _differs(claim: str, source: str) -> bool:
    figures = [set(re.findall(r"\d+(?:[.,]\d+)*", each)) for each in (claim, source)]
    is_negated = [bool(re.search(r"\b(?:not|never|cannot)\b", each)) for each in (claim, source)]
    return bool(figures[1] and figures[0] - figures[1]) or is_negated[0] != is_negated[1]


def _padded(opening: str, filler: str, tokens: int) -> str:
    return f"{opening} {f'{filler} ' * tokens}"[: tokens * CHARS_PER_TOKEN - 1] + "."


def _sub_question(question: str) -> Json:
    query = question.replace("XQZ", "")[:300]
    return {"question": question[:300], "queries": [query], "cells": [], "source_types": [], "sources_needed": 1}


def _workload_question(name: str) -> Json:
    queries = WORKLOAD_ROUNDS[name][0]
    tokens = SUB_QUESTION_TOKENS - len("".join(queries)) // CHARS_PER_TOKEN
    question = _padded(f"How do PostgreSQL and asyncio handle {name}?", "What follows for a job queue?", tokens)
    return _sub_question(question) | {"queries": queries, "source_types": ["official_doc"], "sources_needed": 2}


def _fact(sentence: str, cite: list[int]) -> Json:
    words = sentence.rstrip(".").replace("|", " ").split()[:18]
    subject, predicate, thing = (
        (words[:2], words[2:3], words[3:]) if len(words) > 3 else (["The source"], ["says"], words)
    )
    return {"triple": " | ".join(" ".join(part) for part in (subject, predicate, thing)), "cite": cite}


def _heading(text: str, prompt: Prompt) -> str:
    return _in_language(" ".join(_sentences(text)[0].split()[:12]), prompt).rstrip(".。")


def _in_language(sentence: str, prompt: Prompt) -> str:
    """It cannot translate, so of a sentence in another language it says only what it is about."""
    language = prompt.field("Report language").split(" ")[0]
    if language not in FRAMES or re.search(NATIVE[language], sentence):
        return sentence
    return FRAMES[language].format(max(_words(sentence), key=len, default="…"))


def _line(sentence: str, cite: int, prompt: Prompt) -> str:
    return f"{_in_language(sentence, prompt).lstrip('#>-*+| ')} [e{cite}]"


def _lines(items: dict[int, str], chars: int, prompt: Prompt, repeat: bool = False) -> list[str]:
    """A sentence from each item in turn, those nearest the brief first, until there are `chars` of them."""
    brief = prompt.field("Brief")
    ranked = sorted(
        (turn, -_overlap(sentence, brief), cite, sentence)
        for cite, text in items.items()
        for turn, sentence in enumerate(sorted(_whole_sentences(text), key=lambda each: -_overlap(each, brief)))
    )
    lines: list[str] = []
    for *_, cite, sentence in islice(cycle(ranked), 1_000 if repeat else len(ranked)):
        if chars <= 0:
            break
        lines.append(_line(sentence, cite, prompt))
        chars -= (len(sentence) + 1) * (1 if sentence.isascii() or " " in sentence else 5)
    return lines


def _tables(passages: dict[int, str]) -> list[str]:
    tables = []
    for cite, text in passages.items():
        header, *rows = [line for line in text.splitlines() if line.startswith("| ") and "---" not in line] or [""]
        if len(rows) > 1:
            cited = [row.replace(" |", f" [e{cite}] |", 1) for row in rows[:8]]
            tables.append("\n".join([header, "|---" * (header.count("|") - 1) + "|", *cited]))
    return tables


def _leaves(part: Any, schema: Json, pointer: str, passages: dict[int, str]) -> Iterator[Json]:
    """A value from the passages for each leaf of the schema for which they have one of the right type."""
    if not isinstance(part, dict) or pointer.count("/") > 8 or not passages:
        return
    if "$ref" in part:
        target: Any = schema
        for step in part["$ref"].split("/")[1:]:
            target = target[step]
        part = target
    options = [each for key in ("anyOf", "oneOf", "allOf") for each in part.get(key, []) if each != {"type": "null"}]
    kinds = part.get("type", "object" if "properties" in part else "string")
    kind = kinds if isinstance(kinds, str) else next((each for each in kinds if each != "null"), "null")
    if options:
        yield from _leaves(options[0], schema, pointer, passages)
    elif kind == "object":
        for name, inner in part.get("properties", {}).items():
            yield from _leaves(inner, schema, f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}", passages)
    elif kind == "array":
        for place in range(max(part.get("minItems", 0), min(2, len(passages)))):
            rotated = dict(list(passages.items())[place % len(passages) :])
            yield from _leaves(part.get("items", {}), schema, f"{pointer}/{place}", rotated)
    else:
        found = (
            {"pointer": pointer, "value": v, "cite": [n]} for n, t in passages.items() for v in _values(part, kind, t)
        )
        yield from islice(found, 1)


def _values(part: Json, kind: str, text: str) -> list[Any]:
    if "enum" in part or "const" in part:
        return list(part.get("enum", [part.get("const")]))
    if kind in ("integer", "number"):
        numbers = [json.loads(found.lstrip("0") or "0") for found in _figures(text) if found.isdigit()]
        return [each for each in numbers if part.get("minimum", 0) <= each <= part.get("maximum", each)]
    if kind != "string":
        return [True] * (kind == "boolean")
    if part.get("format") == "date":
        return re.findall(r"\d{4}-\d\d-\d\d", text)
    texts = [_whole_sentences(text)[0][: part.get("maxLength")], *re.findall(r"[\w.-]*\w", text)]
    return [each for each in texts if re.search(part.get("pattern", ""), each)]
