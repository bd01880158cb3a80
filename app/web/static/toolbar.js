// A run's usage, and what can be done to its thread.

import { button, copyButton, problemLine } from "./actions.js";
import { request, threadPath } from "./api.js";
import { h } from "./dom.js";
import { threadLink } from "./links.js";
import { offerShare } from "./share.js";
import { count, dollars, duration, interval, moment } from "./words.js";

export function drawControls(threadId, { id, isAside, isOver, canShare, canRefresh }, actions) {
  const problem = problemLine();
  // With the run in it, the link still opens this report after a follow-up.
  const link = new URL(threadLink(threadId, id), location.href).href;
  const warning = "Delete this thread, with its reports and stored pages? This cannot be undone.";
  return [
    !isOver && button("Cancel", null, problem, actions.cancel),
    !isAside && canRefresh && button("Refresh", "quiet", problem, actions.refresh),
    canShare && button("Share", "quiet", problem, () => offerShare(threadId, id)),
    !isAside && [copyButton("Copy link", "quiet", problem, link), deleteButton(threadPath(threadId), warning, problem)],
    problem,
  ];
}

export function deleteButton(path, warning, problem) {
  return button("Delete", "quiet", problem, async () => {
    if (!confirm(warning)) return;
    await request(path, { method: "DELETE" });
    location.replace("./");
  });
}

export function drawUsage({ usage, seconds, schedule }) {
  const figures = [seconds !== undefined && duration(seconds), usage && count(usage.searches, "search", "searches")];
  if (usage?.model_calls) {
    figures.push(`${usage.estimated ? "about " : ""}${count(usage.input_tokens + usage.output_tokens, "token")}`);
    figures.push(usage.cost_usd === null ? "cost unknown" : dollars(usage.cost_usd));
  }
  return [figures.filter(Boolean).join(" · "), schedule && drawSchedule(schedule)];
}

function drawSchedule({ every_hours, next_at, stopped, last_failure, failures }) {
  if (stopped) return h("span", { class: "schedule problem" }, `Its refreshes have stopped. ${stopped.message}`);
  const trouble = failures > 0 && last_failure && ` The last one failed. ${last_failure.message}`;
  return h("span", { class: "schedule" }, `Refreshes ${interval(every_hours)}, next ${moment(next_at)}.`, trouble);
}
