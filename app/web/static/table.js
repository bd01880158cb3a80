// A table: its state, and a page of its rows, which fill as they end.

import { button, problemLine } from "./actions.js";
import { download, get, post } from "./api.js";
import { fill, h, region } from "./dom.js";
import { gridView } from "./grid.js";
import { refreshHistory, statusBadge } from "./history.js";
import { drawTableOutcome } from "./outcome.js";
import { deleteButton, drawUsage } from "./toolbar.js";
import { count, nameTab, plain, tableTitle } from "./words.js";

const PAGE_ROWS = 100;
const ROWS_NAMED = 5;
const RUNNING_MS = 1000;
const ENDED_MS = 15_000; // someone else may retry it
const DOWNLOADS = { xlsx: "Excel", csv: "CSV", json: "JSON" };

export async function showTable(main, id) {
  const view = new TableView(id, (await get("info")).limits);
  await view.load();
  fill(main, view.element);
  await view.follow();
}

class TableView {
  #offset = 0;
  #turn = 0;
  #wake = () => {};

  constructor(id, limits) {
    Object.assign(this, { limits, path: `tables/${encodeURIComponent(id)}`, problem: problemLine() });
    this.#offset = history.state?.offset ?? 0;
    this.offline = h("p", { class: "offline waiting", role: "status", hidden: true }, "Connection lost. Reconnecting…");
    this.parts = {
      title: region(h("h1", { class: "query", dir: "auto", tabindex: -1 }), (title) => title),
      status: region(h("p", { class: "state", role: "status" }), statusBadge),
      controls: region(h("div", { class: "controls" }), (data) => this.#drawControls(data)),
      usage: region(h("p", { class: "usage" }), drawUsage),
      outcome: region(h("div"), (data) => drawTableOutcome(data, (body) => this.#act("retry", body))),
    };
    this.tally = region(h("span", { class: "tally" }), drawTally);
    this.pages = region(h("nav", { class: "pages", "aria-label": "Pages" }), (data) => this.#drawPages(data));
    this.grid = gridView();
    const bar = h("div", { class: "report-bar" }, this.tally.element, this.#drawDownloads(), this.problem);
    const heading = Object.values(this.parts).map((part) => part.element);
    this.element = h("div", { class: "run wide" }, this.offline, heading, bar, this.pages.element, this.grid.element);
    document.addEventListener("visibilitychange", () => this.#wake());
  }

  /** While it runs only the rows in view are fetched, so a large table costs no more than a small one. */
  async load() {
    const [turn, offset] = [++this.#turn, this.#offset];
    const table = await get(`${this.path}?${new URLSearchParams({ offset, limit: PAGE_ROWS })}`, { cache: "no-store" });
    const isUnfinished = ["incomplete", "failed"].includes(table.status);
    const isKnown = table.updated_at === this.table?.updated_at;
    const troubles = isUnfinished && (isKnown ? this.troubles : troublesOf(await get(this.path)));
    if (turn !== this.#turn) return;
    if (this.table && this.table.status !== table.status) refreshHistory();
    Object.assign(this, { table, troubles: troubles || [] });
    this.#show(table, offset);
  }

  /** Ends only by a refusal, such as a deleted table's. */
  async follow() {
    for (;;) {
      await new Promise((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, this.table.status === "running" && !document.hidden ? RUNNING_MS : ENDED_MS);
      });
      await this.#look();
    }
  }

  async #look() {
    this.offline.hidden = await this.load().then(
      () => true,
      (error) => (error.isPassing ? false : Promise.reject(error)),
    );
  }

  #show(table, offset) {
    const { table_id: id, status, counts, usage } = table;
    const warnings = [...this.troubles, ...table.warnings];
    const focused = document.activeElement;
    const budgets = { own: table.budget, most: this.limits.max_budget };
    this.parts.title.show(tableTitle(table));
    this.parts.status.show(status);
    this.parts.controls.show({ isRunning: status === "running" });
    this.parts.usage.show({ usage });
    this.parts.outcome.show(status !== "running" && { id, status, counts, warnings, budgets });
    this.tally.show(counts);
    this.pages.show(counts.total > PAGE_ROWS && { total: counts.total });
    this.grid.show(table, offset);
    nameTab(status, tableTitle(table));
    if (!focused.isConnected) this.parts.title.element.focus({ preventScroll: true });
  }

  async #act(route, body) {
    await post(`${this.path}/${route}`, body);
    await this.load();
    this.#wake();
  }

  #drawControls({ isRunning }) {
    const problem = problemLine();
    const warning = "Delete this table, with all its rows and their stored pages? This cannot be undone.";
    return [
      isRunning && button("Cancel", null, problem, () => this.#act("cancel")),
      deleteButton(this.path, warning, problem),
      problem,
    ];
  }

  #drawDownloads() {
    const save = (format) => download(`${this.path}?format=${format}`, tableTitle(this.table), format);
    const buttons = Object.entries(DOWNLOADS).map(([format, text]) =>
      button(text, "quiet", this.problem, () => save(format)),
    );
    return h("span", { class: "downloads" }, "Download", buttons);
  }

  #drawPages({ total }) {
    const options = Array.from({ length: Math.ceil(total / PAGE_ROWS) }, (_, page) => {
      const value = page * PAGE_ROWS;
      const range = [value + 1, Math.min(value + PAGE_ROWS, total)].map((number) => number.toLocaleString("en"));
      return h("option", { value, selected: value === this.#offset }, range.join("–"));
    });
    const turnBy = (pages) => {
      choice.selectedIndex = (choice.selectedIndex + pages + options.length) % options.length;
      this.#offset = Number(choice.value);
      history.replaceState({ offset: this.#offset }, ""); // for a reload, and for the way back from a row's thread
      this.#look().catch((error) => fill(this.problem, error.message));
    };
    const choice = h("select", { onchange: () => turnBy(0) }, options);
    const turner = (text, pages) => h("button", { type: "button", class: "quiet", onclick: () => turnBy(pages) }, text);
    return [h("label", {}, "Rows ", choice), turner("Previous", -1), turner("Next", 1)];
  }
}

/** Why rows did not finish, each cause with the numbers of its rows. */
function troublesOf({ rows }) {
  const failures = rows.flatMap(({ error }, place) => (error ? { ...error, number: place + 1 } : []));
  return [...Map.groupBy(failures, ({ code }) => code)].map(([code, alike]) => {
    const named = alike.slice(0, ROWS_NAMED).map(({ number }) => number);
    const more = alike.length > ROWS_NAMED ? ` and ${(alike.length - ROWS_NAMED).toLocaleString("en")} more` : "";
    return {
      code,
      message: `${alike.length > 1 ? "Rows" : "Row"} ${named.join(", ")}${more}: ${plain(alike[0].message)}`,
    };
  });
}

function drawTally({ total, completed, queued, running }) {
  const meter = queued + running > 0 && h("progress", { value: total - queued - running, max: total });
  return [meter, `${completed.toLocaleString("en")} of ${count(total, "row")} done`];
}
