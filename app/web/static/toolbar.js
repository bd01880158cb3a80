// A run's usage, and what can be done to its thread.

import { button, problemLine } from "./actions.js";
import { request, threadPath } from "./api.js";
import { threadLink } from "./links.js";
import { count, dollars, duration } from "./words.js";

export function drawControls(threadId, run, cancel) {
  const problem = problemLine();
  // With the run in it, the link still opens this report after a follow-up.
  const link = new URL(threadLink(threadId, run.id), location.href).href;
  return [
    !run.isOver && button("Cancel", null, problem, () => cancel()),
    button("Copy link", "quiet", problem, ({ target }) => copy(link, target)),
    button("Delete", "quiet", problem, () => deleteThread(threadId)),
    problem,
  ];
}

export function drawUsage({ usage, seconds }) {
  const figures = [duration(seconds), usage && count(usage.searches, "search", "searches")];
  if (usage?.model_calls) {
    figures.push(`${usage.estimated ? "about " : ""}${count(usage.input_tokens + usage.output_tokens, "token")}`);
    figures.push(usage.cost_usd === null ? "cost unknown" : dollars(usage.cost_usd));
  }
  return figures.filter(Boolean).join(" · ");
}

async function copy(link, target) {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!navigator.clipboard) return prompt("Copy this link:", link);
  await navigator.clipboard.writeText(link);
  target.textContent = "Copied";
  setTimeout(() => target.replaceChildren("Copy link"), 2000);
}

async function deleteThread(threadId) {
  if (!confirm("Delete this thread, with its reports and stored pages? This cannot be undone.")) return;
  await request(threadPath(threadId), { method: "DELETE" });
  location.replace("./");
}
