// One run: its question, its state, what it waits for, its progress and its result.

import { conversationOf, drawConversation } from "./conversation.js";
import { h, region } from "./dom.js";
import { statusBadge } from "./history.js";
import { drawOutcome } from "./outcome.js";
import { progressView } from "./progress.js";
import { drawPending } from "./replies.js";
import { reportView } from "./report.js";
import { hasEnded, hasReport, secondsWorked } from "./runs.js";
import { drawControls, drawUsage } from "./toolbar.js";

/** `isAside` is for an answer that stands below the report that it is about. `actions` are the thread's. */
export function runView(threadId, { isAside, limits, actions }) {
  const heading = h(isAside ? "h2" : "h1", { class: "query", dir: "auto", tabindex: -1 });
  const parts = {
    title: region(heading, (query) => query),
    status: region(h("p", { class: "state", role: "status" }), statusBadge),
    controls: region(h("div", { class: "controls" }), (data) => drawControls(threadId, data, actions)),
    usage: region(h("p", { class: "usage" }), drawUsage),
    conversation: region(h("div", { class: "conversation" }), drawConversation),
    pending: region(h("div", { "aria-live": "polite" }), (data) => drawPending(data, actions.send)),
    outcome: region(h("div"), (data) => drawOutcome(data, actions.retry)),
    progress: progressView(threadId),
    result: reportView(threadId, isAside),
  };

  /** `thread` is as it was last fetched, which tells what the stream does not. */
  function show(run, { thread, isLatest, canRefresh }) {
    const { id, kind, status, error, pending } = run;
    const isFetched = thread.run_id === id && thread.last_event_id >= run.lastStatusEvent;
    const warnings = isFetched && hasEnded(run) ? thread.warnings : run.warnings;
    const budgets = isLatest && { own: thread.request.budget, most: limits.max_budget };
    const noChange = kind === "refresh" && hasReport(run) && !run.changes && run.messages.at(-1).content;
    parts.title.show(run.question);
    parts.status.show(status);
    parts.controls.show({ id, isAside, isOver: hasEnded(run), canShare: hasReport(run), canRefresh });
    parts.usage.show({ usage: run.usage, seconds: secondsWorked(run), schedule: !isAside && thread.schedule });
    parts.conversation.show(conversationOf(run));
    parts.pending.show(pending && { pending, stopReason: run.stopReason });
    parts.outcome.show({ id, kind, status, error, warnings, budgets, noChange });
    parts.progress.show(run);
    return parts.result.show(run);
  }

  const elements = Object.values(parts).map((part) => part.element);
  return { element: h("section", { class: isAside ? "run aside" : "run" }, elements), heading, show };
}
