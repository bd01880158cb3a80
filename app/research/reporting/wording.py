"""What code itself says in a report, in the report's language."""

from dataclasses import astuple, dataclass, fields
from string import Formatter

from app.domain.report import Labels
from app.research.state import State

_ENGLISH_LABELS = Labels()


@dataclass(frozen=True)
class Wording:
    summary: str = "Summary"
    findings: str = "What the sources say"
    gaps: str = "Gaps"
    sources: str = _ENGLISH_LABELS.sources
    contents: str = _ENGLISH_LABELS.contents
    quotes: str = _ENGLISH_LABELS.quotes
    working: str = _ENGLISH_LABELS.working
    page: str = _ENGLISH_LABELS.page
    partial: str = _ENGLISH_LABELS.partial
    unsupported: str = _ENGLISH_LABELS.unsupported
    unchecked: str = _ENGLISH_LABELS.unchecked
    approve_plan: str = "Approve this plan, or say what to change."
    approve_findings: str = "Approve these findings, or say what else to look for."
    digest: str = "This is a digest of sentences quoted from the sources, chosen without a language model."
    little_found: str = "The sources say little on: {question}"
    unfinished: str = "The report could not be finished."
    cut_short: str = "Research was cut short for: {question}"
    missing_type: str = "No source of a required type was found: {type}."
    missing_value: str = "No value was found for: {fields}."
    over_budget: str = "The budget cut the work short, so this report is incomplete."
    answer: str = "Answer"
    not_found: str = "Not found."
    looked: str = "Where it was looked for"
    searched_for: str = "Searched for: {queries}."
    read_in: str = "Read in: {sources}."
    changes: str = "What changed"
    added: str = "New:"
    changed: str = "Changed:"
    removed: str = "Gone:"
    before: str = "Before: “{quote}”"
    after: str = "Now: “{quote}”"
    more_changes: str = "Further changes, not shown here: {number}."
    unchanged: str = "Nothing has changed."
    none_found: str = "No change was found, but not all could be looked at."

    @property
    def labels(self) -> Labels:
        return Labels(**{name: getattr(self, name) for name in Labels.model_fields})


_CHINESE = Wording(
    summary="摘要",
    findings="来源内容",
    gaps="信息缺口",
    sources="参考来源",
    contents="目录",
    quotes="引文",
    working="计算过程",
    page="第{number}页",
    partial="部分有据",
    unsupported="缺乏依据",
    unchecked="未经核查",
    approve_plan="请批准此计划，或说明需要修改之处。",
    approve_findings="请批准这些发现，或说明还需查找什么。",
    digest="本文是来源原句的摘录，未使用语言模型。",
    little_found="来源很少涉及：{question}",
    unfinished="本报告未能写完。",
    cut_short="以下问题的研究提前中止：{question}",
    missing_type="未找到所要求类型的来源：{type}。",
    missing_value="未找到以下字段的值：{fields}。",
    over_budget="预算不足，工作提前结束，本报告不完整。",
    answer="回答",
    not_found="未找到。",
    looked="查找范围",
    searched_for="已搜索：{queries}。",
    read_in="已查阅：{sources}。",
    changes="有何变化",
    added="新增：",
    changed="变更：",
    removed="删除：",
    before="此前：“{quote}”",
    after="现在：“{quote}”",
    more_changes="另有{number}处变化未列出。",
    unchanged="没有变化。",
    none_found="未发现变化，但未能查阅全部来源。",
)
_PORTUGUESE = Wording(
    summary="Resumo",
    findings="O que dizem as fontes",
    gaps="Lacunas",
    sources="Fontes",
    contents="Índice",
    quotes="Citações",
    working="Memória de cálculo",
    partial="parcialmente fundamentado",
    unsupported="sem fundamento",
    unchecked="não verificado",
    approve_plan="Aprove este plano ou diga o que mudar.",
    approve_findings="Aprove estes resultados ou diga o que mais procurar.",
    digest="Esta é uma seleção de frases citadas das fontes, escolhidas sem um modelo de linguagem.",
    little_found="As fontes pouco dizem sobre: {question}",
    unfinished="Não foi possível concluir o relatório.",
    cut_short="A pesquisa foi interrompida em: {question}",
    missing_type="Não foi encontrada nenhuma fonte de um tipo exigido: {type}.",
    missing_value="Não foi encontrado valor para: {fields}.",
    over_budget="O orçamento interrompeu o trabalho, por isso este relatório está incompleto.",
    answer="Resposta",
    not_found="Não encontrado.",
    looked="Onde se procurou",
    searched_for="Pesquisas feitas: {queries}.",
    read_in="Fontes consultadas: {sources}.",
    changes="O que mudou",
    added="Novo:",
    changed="Alterado:",
    removed="Removido:",
    before="Antes: “{quote}”",
    after="Agora: “{quote}”",
    more_changes="Outras mudanças, não mostradas aqui: {number}.",
    unchanged="Nada mudou.",
    none_found="Nenhuma mudança foi encontrada, mas nem tudo pôde ser consultado.",
)
_SPANISH = Wording(
    summary="Resumen",
    findings="Lo que dicen las fuentes",
    gaps="Lagunas",
    sources="Fuentes",
    contents="Índice",
    quotes="Citas",
    working="Operaciones",
    partial="respaldado en parte",
    unsupported="sin respaldo",
    unchecked="sin verificar",
    approve_plan="Apruebe este plan o indique qué cambiar.",
    approve_findings="Apruebe estos hallazgos o indique qué más buscar.",
    digest="Este es un extracto de frases citadas de las fuentes, elegidas sin un modelo de lenguaje.",
    little_found="Las fuentes dicen poco sobre: {question}",
    unfinished="No se pudo terminar el informe.",
    cut_short="La investigación se interrumpió en: {question}",
    missing_type="No se encontró ninguna fuente de un tipo requerido: {type}.",
    missing_value="No se encontró un valor para: {fields}.",
    over_budget="El presupuesto interrumpió el trabajo, por lo que este informe está incompleto.",
    answer="Respuesta",
    not_found="No se encontró.",
    looked="Dónde se buscó",
    searched_for="Búsquedas hechas: {queries}.",
    read_in="Fuentes consultadas: {sources}.",
    changes="Qué cambió",
    added="Nuevo:",
    changed="Modificado:",
    removed="Eliminado:",
    before="Antes: “{quote}”",
    after="Ahora: “{quote}”",
    more_changes="Otros cambios, no mostrados aquí: {number}.",
    unchanged="Nada ha cambiado.",
    none_found="No se encontró ningún cambio, pero no se pudo consultar todo.",
)
_BUILT_IN = {"en": Wording(), "zh": _CHINESE, "pt": _PORTUGUESE, "es": _SPANISH}
_OF_A_REFRESH = ("changes", "added", "changed", "removed", "before", "after", "more_changes", "unchanged", "none_found")
_TRADITIONAL_CHINESE = ("zh-Hant", "zh-TW", "zh-HK", "zh-MO")


def wording_for(state: State) -> Wording:
    """The nearest built-in wording, with whatever a model translated of it."""
    nearest = _nearest(state.assignment.language)
    return Wording(**{each.name: _translated(getattr(nearest, each.name), state) for each in fields(Wording)})


def phrases_to_translate(language: str) -> list[str]:
    """Without those that only a refresh shows."""
    is_built_in = language.split("-")[0] in _BUILT_IN and not language.startswith(_TRADITIONAL_CHINESE)
    names = (each.name for each in fields(Wording) if each.name not in _OF_A_REFRESH)
    return [] if is_built_in else [getattr(_nearest(language), name) for name in names]


def refreshes_phrases(language: str) -> list[str]:
    return list(astuple(_nearest(language))) if phrases_to_translate(language) else []


def answers_phrases(language: str) -> list[str]:
    """The few of `phrases_to_translate` that a short answer can show."""
    shown = {*Labels.model_fields, "answer", "not_found", "looked", "searched_for", "read_in"} - {"contents"}
    return [getattr(_nearest(language), name) for name in sorted(shown) if phrases_to_translate(language)]


def _nearest(language: str) -> Wording:
    return _BUILT_IN.get(language.split("-")[0], Wording())


def _translated(phrase: str, state: State) -> str:
    """A translation is used as a format string, so it must have the phrase's placeholders and no others."""
    translation = state.translated(phrase)
    try:
        return translation if _placeholders(translation) == _placeholders(phrase) else phrase
    except ValueError:
        return phrase


def _placeholders(phrase: str) -> set[tuple[str | None, ...]]:
    return {tuple(field) for _, *field in Formatter().parse(phrase) if field[0] is not None}
