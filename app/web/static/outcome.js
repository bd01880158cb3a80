// How a run or a table ended, and the way on from there.

import { attempt, problemLine } from "./actions.js";
import { budgetFields, budgetOf, doubled } from "./budget.js";
import { h } from "./dom.js";
import { keepForm } from "./typing.js";
import { count, plain } from "./words.js";

const SPENT = ["budget", "deadline"];
const UNFINISHED = { failed: "failed", incomplete: "cut short", cancelled: "stopped" };
const RESULTS = { verify: "verification" };

/** `budgets` is given for the latest run alone, since only that can go on. */
export function drawOutcome({ id, kind, status, error, warnings, budgets, noChange }, retry) {
  const isSpent = [error, ...warnings].some((each) => SPENT.includes(each?.code));
  const wayOn = (text, advice) => budgets && retryForm({ id, text, advice, budgets: isSpent && budgets }, retry);
  if (status === "incomplete") {
    const advice = kind === "answer" ? "It looks afresh." : "It keeps what it has found.";
    return notice("caution", `This ${RESULTS[kind] ?? kind} was cut short.`, listOf(warnings), wayOn("Go on", advice));
  }
  const advice = error?.retryable || isSpent ? "Retry goes on from where it stopped." : "Mend the cause, then retry.";
  return [
    noChange && h("p", { class: "notice unchanged", dir: "auto" }, noChange),
    status === "failed" &&
      notice("danger", "This run failed.", h("p", {}, plain(error.message)), wayOn("Retry", advice)),
    status === "cancelled" &&
      notice("", "This run was stopped.", null, wayOn("Retry", "It goes on from where it was.")),
    foldOf(warnings),
  ];
}

export function drawTableOutcome({ id, status, counts, warnings, budgets }, retry) {
  if (status === "completed") return foldOf(warnings);
  const left = Object.entries(UNFINISHED).filter(([name]) => counts[name]);
  const heading = left.map(([name, fate]) => `${count(counts[name], "row")} ${fate}.`).join(" ");
  const isSpent = warnings.some(({ code }) => SPENT.includes(code));
  const form = retryForm(
    { id, text: "Retry", advice: "Only those are run again.", budgets: isSpent && budgets },
    retry,
  );
  return notice({ failed: "danger", incomplete: "caution" }[status] ?? "", heading, listOf(warnings), form);
}

function notice(tone, heading, cause, wayOn) {
  return h("div", { class: `notice ${tone}` }, h("div", { role: "alert" }, h("b", {}, heading), cause), wayOn);
}

function listOf(warnings) {
  const messages = [...new Set(warnings.map(({ message }) => message))];
  const items = messages.map((message) => h("li", { dir: "auto" }, message));
  return items.length > 0 && h("ul", {}, items);
}

function foldOf(warnings) {
  const list = listOf(warnings);
  return (
    list && h("details", { class: "fold warnings" }, h("summary", {}, count(list.children.length, "warning")), list)
  );
}

function retryForm({ id, text, advice, budgets }, retry) {
  const problem = problemLine();
  const form = h(
    "form",
    { novalidate: true, onsubmit: attempt(problem, () => retry(budgets ? { budget: budgetOf(form) } : undefined)) },
    h("p", {}, advice, budgets && " Give it a larger budget, which includes what it has spent:"),
    budgets && budgetFields(doubled(budgets.own, budgets.most)),
    h("div", { class: "actions" }, h("button", { type: "submit", class: "primary" }, text)),
    problem,
  );
  if (budgets) keepForm(form, `${id}:${JSON.stringify(budgets.own)}`);
  return form;
}
