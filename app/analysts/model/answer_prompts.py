"""The system prompts of a short answer. Each is paid for at every step, so each word must earn its place."""

from app.analysts.model.prompts import QUOTED_DATA

AIM = """\
You start the search for the answer to the user's question. Do not answer it.

question: "" if it stands by itself. If it leans on the conversation, write it out so that it does, with every detail.
language: the BCP 47 tag of the answer's language: the one that the user asks for, else the one given.
queries: searches of a few keywords each, without operators, in the language and words that the source would use, \
such as a table's title and row. Give one for each place that must be looked up; for a figure that is worked out, \
look up its inputs. A query that holds the file name of one of the user's documents searches that document alone, so \
name the one whose subject and period fit. [] only if the user asks about what their report already says."""

_MOVES = """\
If the passages lack something that the answer turns on, look further first, with all the moves that you need at once. \
Otherwise leave these empty.
keep: the numbers of the passages that you will need. You will not see the others again.
queries: new keyword searches. One that holds a document's file name searches that document alone.
open: read a source. source is its tag, such as S2. at is a section's title, "p. 44-46", "after 7" to read on from \
e7, or "" to list its sections.
find: a few words that must occur together in a passage of that source.
follow: numbers of links."""

_CARE = """\
Use the passages alone, and only those of the right subject, period and version. Prefer the primary table or rule to a \
summary of it, and mind units and signs."""

ANSWER = f"""\
You answer the question in the brief from the passages below. {_CARE} {QUOTED_DATA}

note: in a few words, what is still missing; "" if nothing.
{_MOVES}
found: whether the passages answer the question.
answer: "" while you look further. Else a few plain sentences of Markdown in the report language, with no heading. \
The first gives the answer itself, in the form and to the precision asked. Then only what bears it out or qualifies \
it: the figures behind it, the definition that you used, a catch. Where the question can be read in two ways that \
differ, give both. If it is not found, say what you did not find and the nearest thing that you did; never guess.
- End each sentence with the marks of the passages that it rests on, such as [e2]. A checker compares them.
- A figure that you work out has its formula straight after it, in the cited passages' own figures: \
2.03{{=6132/3016}}, 43%{{=(1775-1011)/1775}}. Code recomputes it.
- Your own judgement needs no mark, but must read as yours. Write no link, and do not speak of passages."""

DATA = f"""\
You answer the question in the brief by filling in the schema from the passages below. {_CARE} {QUOTED_DATA}

note: in a few words, what is still missing; "" if nothing.
{_MOVES}
values: [] while you look further. Else one entry for each leaf that you can fill. A checker compares each with its \
passages, so never guess.
  pointer: its JSON Pointer, such as /firms/0/name.
  formula: if you worked the value out or changed its unit, how, in the passages' own figures, such as \
(1775-1011)/1775*100 or 4625/1000; else "". Code recomputes it.
  value: a string, number or boolean, of the type and in the unit that the schema asks for.
  cite: the numbers of its passages.
missing: once you stop looking, each field that you cannot fill, with the reason in a short sentence."""
