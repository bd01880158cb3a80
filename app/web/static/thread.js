// A thread: follows its events, and keeps each part of the view up to date with one of its runs.

import { ApiError, get, post, postOnce, threadPath } from "./api.js";
import { conversationOf, drawConversation, drawRunLinks, drawUnsent } from "./conversation.js";
import { fill, h, region } from "./dom.js";
import { refreshHistory, statusBadge } from "./history.js";
import { shownRun, threadLink } from "./links.js";
import { drawOutcome } from "./outcome.js";
import { progressView } from "./progress.js";
import { drawFollowUp, drawPending } from "./replies.js";
import { reportView } from "./report.js";
import { applyEvent, hasEnded, isWorking, secondsWorked } from "./runs.js";
import { Stream } from "./stream.js";
import { drawControls, drawUsage } from "./toolbar.js";
import { STATUS } from "./words.js";

const REDRAW_MS = 50;
const MAX_TITLE_CHARS = 80;

export async function showThread(main, id) {
  const [thread, { limits }] = await Promise.all([get(threadPath(id)), get("info")]);
  const view = new ThreadView(thread, limits);
  fill(main, view.element);
  await view.follow();
}

class ThreadView {
  #runs = new Map();
  #lastEvent = 0;
  #redraw = null;
  #fail;

  constructor(thread, limits) {
    Object.assign(this, { thread, limits, id: thread.thread_id });
    // The reader stays with this run, even if someone else follows up.
    this.shown = shownRun ?? thread.run_id;
    this.awaitedEvent = thread.last_event_id;
    this.offline = h("p", { class: "offline waiting", role: "status", hidden: true }, "Connection lost. Reconnecting…");
    this.parts = this.#parts();
    const elements = Object.values(this.parts).map((part) => part.element);
    this.element = h("div", { class: "thread" }, this.offline, elements);
    this.parts.title.show(thread.query);
    this.stream = new Stream(this.id, {
      onEvent: (event) => this.#take(event),
      onConnection: (isUp) => this.offline.toggleAttribute("hidden", isUp),
      isWatching: () => this.#isBehind() || (!document.hidden && isWorking(this.#latest())),
    });
  }

  /** Ends only by failing. */
  follow() {
    const clock = setInterval(() => this.#draw(), 1000);
    return new Promise((_, reject) => {
      this.#fail = reject;
      this.stream.follow().catch(reject);
    }).finally(() => clearInterval(clock));
  }

  #parts() {
    const send = (reply) => this.#send(reply);
    const act = (route) => (body) => this.#act(post(`${threadPath(this.id)}/${route}`, body));
    return {
      runs: region(h("nav", { class: "runs", "aria-label": "Runs" }), (data) => drawRunLinks(this.id, data)),
      title: region(h("h1", { class: "query", dir: "auto", tabindex: -1 }), (query) => query),
      status: region(h("p", { class: "state", role: "status" }), statusBadge),
      controls: region(h("div", { class: "controls" }), (data) => drawControls(this.id, data, act("cancel"))),
      usage: region(h("p", { class: "usage" }), drawUsage),
      unsent: region(h("div"), drawUnsent),
      conversation: region(h("div", { class: "conversation" }), drawConversation),
      pending: region(h("div", { "aria-live": "polite" }), (data) => drawPending(data, send)),
      outcome: region(h("div"), (data) => drawOutcome(data, act("retry"))),
      progress: progressView(this.id),
      result: reportView(this.id),
      followUp: region(h("div"), (run) => drawFollowUp(this.id, run, send)),
    };
  }

  async #send(reply) {
    try {
      await this.#act(postOnce(`${threadPath(this.id)}/messages`, reply));
    } catch (error) {
      if (error.status !== 409) throw error;
      this.#showUnsent(reply.content);
      throw new Error("This thread has moved on elsewhere, so nothing was sent.");
    }
  }

  /** Even a refusal is news: it may mean that the view is stale. */
  async #act(answer) {
    const thread = await answer.finally(() => this.stream.wake());
    this.awaitedEvent = Math.max(this.awaitedEvent, thread.last_event_id);
    this.parts.unsent.show(null);
    this.parts.title.element.focus({ preventScroll: true });
    if (thread.run_id === this.shown) return;
    this.shown = thread.run_id;
    history.replaceState(null, "", threadLink(this.id));
    scrollTo(0, 0);
  }

  #showUnsent(text) {
    this.parts.unsent.show({ text });
    this.parts.unsent.element.scrollIntoView({ block: "nearest" });
  }

  #take(event) {
    applyEvent(this.#runs, event);
    this.#lastEvent = event.id;
    if (event.name === "status" && event.id > this.thread.last_event_id) this.#refresh(event.data);
    this.#redraw ??= setTimeout(() => this.#draw(), REDRAW_MS);
  }

  /** The stream tells neither of a new budget nor of the warnings that a retry has mended. */
  #refresh(run) {
    refreshHistory();
    if (!hasEnded(run)) return;
    const keep = (thread) => {
      if (thread.last_event_id > this.thread.last_event_id) this.thread = thread;
      this.#draw();
    };
    get(threadPath(this.id)).then(keep, () => {});
  }

  #latest() {
    return [...this.#runs.values()].at(-1);
  }

  #isBehind() {
    return this.#lastEvent < this.awaitedEvent;
  }

  #draw() {
    this.#redraw = null;
    // Until the replay has caught up, the view would flash through questions that were answered long ago.
    if (this.#isBehind()) return;
    const run = this.#runs.get(this.shown);
    if (!run) return this.#fail(new ApiError("This thread has no such run.", 404, { code: "no_run" }));
    const focused = document.activeElement;
    const box = this.element.querySelector(".message:not(:has([aria-busy])) textarea");
    this.#show(run);
    if (box?.value.trim() && !box.isConnected) this.#showUnsent(box.value);
    const isFocusLost = !focused.isConnected && document.activeElement === document.body;
    if (isFocusLost) this.parts.title.element.focus({ preventScroll: true });
  }

  #show(run) {
    const { parts, thread } = this;
    const { id, status, error, pending } = run;
    const runs = [...this.#runs.values()].map((each) => [each.id, each.messages[0].content]);
    const query = run.messages[0].content;
    const isLatest = run === this.#latest();
    const isFetched = thread.run_id === id && thread.last_event_id >= run.lastStatusEvent;
    const warnings = isFetched && hasEnded(run) ? thread.warnings : run.warnings;
    const budgets = isLatest && { own: thread.request.budget, most: this.limits.max_budget };
    parts.runs.show(runs.length > 1 && { shown: id, runs });
    parts.title.show(query);
    parts.status.show(status);
    parts.controls.show({ id, isOver: hasEnded(run) });
    parts.usage.show({ usage: run.usage, seconds: secondsWorked(run) });
    parts.conversation.show(conversationOf(run));
    parts.pending.show(pending && { pending, stopReason: run.stopReason });
    parts.outcome.show({ id, status, error, warnings, budgets });
    parts.progress.show(run);
    parts.result.show(run, query);
    parts.followUp.show(isLatest && hasEnded(run) && id);
    document.title = `${STATUS[status]}: ${query.slice(0, MAX_TITLE_CHARS)} · deepresearch`;
  }
}
