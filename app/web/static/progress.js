// The research as it happens: the phase, and each sub-question's searches, sources, reflections and coverage.

import { h, region } from "./dom.js";
import { hasReport, isWorking } from "./runs.js";
import { openSource } from "./source.js";
import { count, moment, site } from "./words.js";

/** By the run's kind. */
const PHASES = {
  report: { scoping: "Scope", planning: "Plan", researching: "Search", evaluating: "Evaluate", reporting: "Write" },
  answer: { scoping: "Aim", researching: "Search", reporting: "Answer" },
  verify: { scoping: "Read", researching: "Check", reporting: "Mark" },
  refresh: { researching: "Read again", evaluating: "Compare", reporting: "Update" },
};
const WAITING = { queued: "Waiting for a worker…", scoping: "Reading what you asked…", planning: "Making a plan…" };
const SUFFICIENT_COVERAGE = 0.7;

export function progressView(threadId) {
  const phases = region(h("div"), drawPhases);
  const summary = region(h("summary"), drawSummary);
  const list = h("ol", { class: "trail" });
  const trail = h("details", { class: "fold", hidden: true }, summary.element, list);
  const items = [];
  let wasFolded;

  function show(run) {
    phases.show(isWorking(run) && { kind: run.kind, status: run.status, phase: run.phase, waiting: run.waiting });
    trail.hidden = !run.plan.length || (hasReport(run) && !run.steps.length) || run.pending?.kind === "plan";
    const sources = new Set(run.steps.map((step) => step.source_id).filter(Boolean));
    summary.show({ subQuestions: run.plan.length, sources: sources.size });
    // It folds away once there is something better to read, and otherwise stays as the reader left it.
    const isFolded = hasReport(run) || Boolean(run.draft);
    if (isFolded !== wasFolded) trail.open = !isFolded;
    wasFolded = isFolded;
    for (const item of items.splice(run.plan.length)) item.element.remove();
    run.plan.forEach(({ question }, index) => {
      items[index] ??= region(list.appendChild(h("li")), (data) => drawSubQuestion(threadId, data));
      const steps = run.steps.filter((step) => step.sub_question === index);
      items[index].show({ question, steps, coverage: run.coverage[index] });
    });
  }

  return { element: h("div", {}, phases.element, trail), show };
}

export function coverageMeter(score) {
  const meter = h("meter", { value: score, low: SUFFICIENT_COVERAGE, optimum: 1, "aria-label": "Coverage" });
  return h("small", { class: "coverage" }, meter, `${Math.round(score * 100)}% covered`);
}

function drawPhases({ kind, status, phase, waiting }) {
  const phases = PHASES[kind] ?? PHASES.answer;
  const current = phases[phase] ?? Object.values(phases)[0];
  const steps = Object.values(phases).map((text) => h("li", { "aria-current": text === current && "step" }, text));
  const note = WAITING[status] ?? WAITING[phase];
  return [
    h("ol", { class: "phases" }, steps),
    waiting ? drawWait(waiting) : note && h("p", { class: "waiting" }, note),
  ];
}

function drawWait({ service, reason, message, until }) {
  const heading = `Waiting for ${service}, which ${reason === "outage" ? "is down" : "is limiting requests"}.`;
  const advice = `The run goes on by itself${until ? `, and waits until ${moment(until)} at the latest` : ""}.`;
  return h(
    "div",
    { class: "notice caution", role: "status" },
    h("b", {}, heading),
    h("p", {}, message),
    h("p", {}, advice),
  );
}

function drawSummary({ subQuestions, sources }) {
  const figures = [subQuestions > 1 && count(subQuestions, "sub-question"), sources && count(sources, "source")];
  return ["Research trail", h("small", {}, figures.filter(Boolean).join(" · "))];
}

function drawSubQuestion(threadId, { question, steps, coverage }) {
  const gaps = coverage?.gaps.map((gap) => h("p", { class: "gap", dir: "auto" }, gap));
  return [
    h("div", { class: "heading" }, h("h3", { dir: "auto" }, question), coverage && coverageMeter(coverage.score)),
    h(
      "div",
      { class: "steps" },
      steps.map((step) => drawStep(threadId, step)),
      gaps,
    ),
  ];
}

function drawStep(threadId, step) {
  if (step.kind === "search") {
    const outcome = h("small", { class: step.error && "problem" }, step.error ?? count(step.results, "result"));
    return h("p", { class: "search" }, h("q", { dir: "auto" }, step.query), outcome);
  }
  if (step.kind === "reflection") {
    return h("p", { class: "reflection", dir: "auto" }, step.text, h("small", {}, count(step.facts, "fact")));
  }
  const onclick = () => openSource(threadId, { ...step, id: step.source_id });
  const title = h("span", { dir: "auto" }, step.title || step.url);
  return h(
    "button",
    { type: "button", class: "source", title: step.url, onclick },
    title,
    h("small", {}, site(step.url)),
  );
}
