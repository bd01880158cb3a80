"""Evaluation without a model: a sub-question is covered as far as its words occur in its two best facts."""

from app.analysts.extractive.matching import gist, share
from app.domain.judgements import Evaluating, Evaluation, InquiryStanding
from app.domain.report import Coverage
from app.text.language import detect_language


def evaluate(evaluating: Evaluating) -> Evaluation:
    return Evaluation(
        coverage=list(map(_coverage, evaluating.progress)),
        next_queries=[[] for _ in evaluating.progress],
        outline=[each.sub_question.question for each in evaluating.progress if each.facts],
    )


def _coverage(progress: InquiryStanding) -> Coverage:
    question = progress.sub_question.question
    language = detect_language(question)
    wanted = set(gist(question, language))
    held = [wanted.intersection(gist(fact.statement, language)) for fact in progress.facts]
    best: set[str] = max(held, key=len, default=set())
    pair = max((best | other for other in held), key=len, default=best)
    return Coverage(sub_question=question, score=share(wanted, pair))
