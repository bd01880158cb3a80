"""The analyst that asks a model. Related judgements share a file, and the prompts sit together."""

from app.analysts.model.answerer import Answerer
from app.analysts.model.author import Author, Reviser
from app.analysts.model.calculator import Calculator
from app.analysts.model.checker import ModelChecker
from app.analysts.model.evaluator import Evaluator
from app.analysts.model.filler import Filler
from app.analysts.model.planner import Planner
from app.analysts.model.reader import Reader
from app.analysts.model.refresher import Refresher
from app.analysts.model.translator import Translator
from app.analysts.model.verifier import Verifier
from app.domain.usage import Allowance


class ModelAnalyst(
    Planner,
    Reader,
    Evaluator,
    Calculator,
    Translator,
    Author,
    ModelChecker,
    Reviser,
    Filler,
    Answerer,
    Verifier,
    Refresher,
):
    """Each judgement is one single-turn call."""

    def bound_by(self, left: Allowance) -> Allowance:
        return left
