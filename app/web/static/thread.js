// A thread: follows its events, and shows one of its runs with the answers that were asked after it.

import { ApiError, get, post, postOnce, threadPath } from "./api.js";
import { drawRunLinks, drawUnsent, runLinksOf } from "./conversation.js";
import { fill, h, region } from "./dom.js";
import { refreshHistory } from "./history.js";
import { shownRun, threadLink } from "./links.js";
import { offerRefresh } from "./refresh.js";
import { drawFollowUp } from "./replies.js";
import { runView } from "./run.js";
import { applyEvent, groupsOf, hasEnded, hasReport, isWorking } from "./runs.js";
import { Stream } from "./stream.js";
import { nameTab } from "./words.js";

const REDRAW_MS = 50;

export async function showThread(main, id) {
  const [thread, { limits }] = await Promise.all([get(threadPath(id)), get("info")]);
  const view = new ThreadView(thread, limits);
  fill(main, view.element);
  await view.follow();
}

class ThreadView {
  #runs = new Map();
  #views = new Map();
  #lastEvent = 0;
  #redraw = null;
  #fail;
  /** What the reader has just done, until it is drawn: `started` a run, `steered` one, or `linked` to one. */
  #deed = shownRun && "linked";

  constructor(thread, limits) {
    Object.assign(this, { thread, limits, id: thread.thread_id, path: threadPath(thread.thread_id) });
    // The reader stays with this run, even if someone else follows up.
    this.shown = shownRun ?? thread.run_id;
    this.awaitedEvent = thread.last_event_id;
    this.actions = {
      send: (reply) => this.#send(reply),
      cancel: () => this.#act(post(`${this.path}/cancel`)),
      retry: (body) => this.#act(post(`${this.path}/retry`, body)),
      refresh: () => this.#offerRefresh(),
    };
    this.offline = h("p", { class: "offline waiting", role: "status", hidden: true }, "Connection lost. Reconnecting…");
    this.links = region(h("nav", { "aria-label": "Runs" }), (data) => drawRunLinks(this.id, data));
    this.unsent = region(h("div"), drawUnsent);
    this.list = h("div", { class: "shown-runs" }, h("p", { class: "waiting" }, "Loading…"));
    this.followUp = region(h("div"), (data) => drawFollowUp(this.id, data, this.actions.send));
    const parts = [this.offline, this.links.element, this.unsent.element, this.list, this.followUp.element];
    this.element = h("div", { class: "thread" }, parts);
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

  async #send(reply) {
    try {
      await this.#act(postOnce(`${this.path}/messages`, reply));
    } catch (error) {
      if (error.status !== 409) throw error;
      this.#showUnsent(reply.content);
      throw new Error("This thread has moved on elsewhere, so nothing was sent.");
    }
  }

  #offerRefresh() {
    offerRefresh(this.path, this.thread.schedule, {
      start: () => this.#act(postOnce(`${this.path}/refresh`, {})),
      onScheduled: (schedule) => {
        this.thread.schedule = schedule;
        this.#draw();
      },
    });
  }

  /** Even a refusal is news: it may mean that the view is stale. */
  async #act(answer) {
    const thread = await answer.finally(() => this.stream.wake());
    this.awaitedEvent = Math.max(this.awaitedEvent, thread.last_event_id);
    this.unsent.show(null);
    this.#deed = this.#views.has(thread.run_id) ? "steered" : "started";
    this.shown = thread.run_id;
    this.#redraw ??= setTimeout(() => this.#draw(), REDRAW_MS);
  }

  #showUnsent(text) {
    this.unsent.show({ text });
    this.unsent.element.scrollIntoView({ block: "nearest" });
  }

  #take(event) {
    applyEvent(this.#runs, event);
    this.#lastEvent = event.id;
    if (event.name === "status" && event.id > this.thread.last_event_id) this.#fetchAgain(event.data);
    this.#redraw ??= setTimeout(() => this.#draw(), REDRAW_MS);
  }

  /** The stream tells neither of a new budget, nor of the warnings that a retry has mended, nor of the schedule. */
  #fetchAgain(run) {
    refreshHistory();
    if (!hasEnded(run)) return;
    const keep = (thread) => {
      if (thread.last_event_id > this.thread.last_event_id) this.thread = thread;
      this.#draw();
    };
    get(this.path).then(keep, () => {});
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
    const groups = groupsOf(this.#runs);
    const group = groups.find((runs) => runs.some(({ id }) => id === this.shown));
    if (!group) return this.#fail(new ApiError("This thread has no such run.", 404, { code: "no_run" }));
    const focused = document.activeElement;
    const box = this.element.querySelector(".message:not(:has([aria-busy])) textarea");
    const loading = this.#show(group, groups);
    if (box?.value.trim() && !box.isConnected) this.#showUnsent(box.value);
    this.#lead(group[0].id !== this.shown, loading);
    const isFocusLost = !focused.isConnected && document.activeElement === document.body;
    if (isFocusLost) this.#views.get(this.shown).heading.focus({ preventScroll: true });
  }

  /** Resolves once the results in view are loaded. */
  #show(group, groups) {
    const latest = this.#latest();
    const canGoOn = group.includes(latest) && hasEnded(latest);
    const canRefresh = canGoOn && group[0].kind !== "verify" && [...this.#runs.values()].some(hasReport);
    const mode = ["answer", "verify"].includes(latest.kind) ? "answer" : "report";
    if (!this.#views.has(group[0].id)) {
      this.#views.clear();
      fill(this.list);
    }
    const loading = group.map((run, place) =>
      this.#viewOf(run, place > 0).show(run, { thread: this.thread, isLatest: run === latest, canRefresh }),
    );
    this.links.show(groups.length > 1 && runLinksOf(groups, group));
    this.followUp.show(group.includes(latest) ? canGoOn && { runId: latest.id, mode } : { isEarlier: true });
    nameTab(group.at(-1).status, group[0].question);
    return Promise.all(loading);
  }

  #viewOf({ id }, isAside) {
    if (!this.#views.has(id)) {
      this.#views.set(id, runView(this.id, { isAside, limits: this.limits, actions: this.actions }));
      this.list.append(this.#views.get(id).element);
    }
    return this.#views.get(id);
  }

  /** Takes the focus and the eye to the run that the reader acted on, or followed a link to. */
  #lead(isAside, loading) {
    const [deed, { heading }] = [this.#deed, this.#views.get(this.shown)];
    this.#deed = null;
    if (!deed) return;
    // A plan or a question takes the focus for itself.
    if (deed !== "linked" && !document.activeElement.closest(".pending")) heading.focus({ preventScroll: true });
    if (deed === "steered") return;
    if (isAside) loading.then(() => heading.scrollIntoView({ block: "center" }));
    else if (deed === "started") {
      history.replaceState(null, "", threadLink(this.id));
      scrollTo(0, 0);
    }
  }
}
