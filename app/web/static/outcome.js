// How a run ended, and the way on from there.

import { attempt, problemLine } from "./actions.js";
import { budgetFields, budgetOf, doubled } from "./budget.js";
import { h } from "./dom.js";
import { keepForm } from "./typing.js";
import { count } from "./words.js";

const SPENT = ["budget", "deadline"];

/** `budgets` is given for the latest run alone, since only that can go on. */
export function drawOutcome({ id, status, error, warnings, budgets }, retry) {
  const messages = [...new Set(warnings.map(({ message }) => message))];
  const list = h(
    "ul",
    {},
    messages.map((message) => h("li", { dir: "auto" }, message)),
  );
  const isSpent = [error, ...warnings].some((each) => SPENT.includes(each?.code));
  const wayOn = (text, advice) => budgets && retryForm({ id, text, advice, budgets: isSpent && budgets }, retry);
  const notice = (tone, heading, ...body) =>
    h("div", { class: `notice ${tone}` }, h("div", { role: "alert" }, h("b", {}, heading), body[0]), body[1]);
  if (status === "incomplete") {
    return notice("caution", "This report was cut short.", list, wayOn("Go on", "It keeps what it has found."));
  }
  const advice = error?.retryable || isSpent ? "Retry goes on from where it stopped." : "Mend the cause, then retry.";
  return [
    status === "failed" && notice("danger", "This run failed.", h("p", {}, error.message), wayOn("Retry", advice)),
    status === "cancelled" &&
      notice("", "This run was stopped.", null, wayOn("Retry", "It goes on from where it was.")),
    messages.length > 0 &&
      h("details", { class: "fold warnings" }, h("summary", {}, count(messages.length, "warning")), list),
  ];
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
