// The list of threads and tables, newest first. It can be searched, and keeps itself current.

import { button, problemLine } from "./actions.js";
import { get } from "./api.js";
import { fill, h, region } from "./dom.js";
import { shownTable, shownThread, tableLink, threadLink } from "./links.js";
import { moment, STATUS, tableTitle } from "./words.js";

const PAGE_SIZE = 30;
const LARGEST_PAGE = 200;
const MAX_TITLE_CHARS = 200;
const REFRESH_MS = 5000;
const TYPING_MS = 200;

const search = document.querySelector("#search");
const list = h("ul");
const footer = region(h("div"), drawFooter);
const entries = new Map();
let wanted = PAGE_SIZE;
let newest = 0;

export function showHistory() {
  let typing;
  fill(document.querySelector("#history"), list, footer.element);
  search.value = sessionStorage.getItem("search") ?? "";
  search.addEventListener("input", () => {
    sessionStorage.setItem("search", search.value);
    wanted = PAGE_SIZE;
    clearTimeout(typing);
    typing = setTimeout(refreshHistory, TYPING_MS);
  });
  const refreshIfSeen = () => !document.hidden && list.checkVisibility() && refreshHistory();
  setInterval(refreshIfSeen, REFRESH_MS);
  document.addEventListener("visibilitychange", refreshIfSeen);
  refreshHistory();
}

export async function refreshHistory() {
  const turn = ++newest;
  const words = search.value.trim();
  try {
    const [threads, tables] = await Promise.all([fetchThreads(words), fetchTables(words)]);
    if (turn !== newest) return;
    const items = [...threads.items, ...tables.items].sort((one, other) => other.time - one.time);
    const hasMore = threads.hasMore || tables.hasMore || items.length > wanted;
    showItems(items.slice(0, wanted));
    const hint = words ? "No thread has those words." : "Your threads will be listed here.";
    footer.show({ hasMore, hint: !items.length && hint });
  } catch (error) {
    const hint = error.status === 401 ? "Enter a key to see your threads." : "The history could not be loaded.";
    if (turn === newest) footer.show({ hint });
  }
}

export function statusBadge(status) {
  return h("span", { class: "status", "data-status": status }, STATUS[status]);
}

function fetchThreads(q) {
  return fetchList("threads", q && { q }, ({ thread_id: id, query: title }) => ({ id, title, href: threadLink(id) }));
}

/** The server does not search them, but they are few. */
function fetchTables(words) {
  const sought = words.toLowerCase().split(/\s+/);
  return fetchList("tables", {}, (table) => {
    const title = `Table: ${tableTitle(table)}`;
    const fits = sought.every((word) => title.toLowerCase().includes(word));
    return fits && { id: table.table_id, title, href: tableLink(table.table_id) };
  });
}

/** `itemOf` may leave one out. */
async function fetchList(name, filter, itemOf) {
  const items = [];
  let cursor;
  do {
    const query = new URLSearchParams({ limit: Math.min(wanted, LARGEST_PAGE), ...filter, ...(cursor && { cursor }) });
    const page = await get(`${name}?${query}`, { asksForKey: false });
    for (const each of page[name]) {
      const item = itemOf(each);
      if (item) items.push({ ...item, status: each.status, time: Date.parse(each.created_at) });
    }
    cursor = page.next_cursor;
  } while (cursor && items.length < wanted);
  return { items, hasMore: Boolean(cursor) };
}

/** In place, so that a link keeps its focus. */
function showItems(items) {
  const ids = new Set(items.map(({ id }) => id));
  for (const [id, { line }] of entries) {
    if (!ids.has(id) && entries.delete(id)) line.remove();
  }
  items.forEach((item, place) => {
    if (!entries.has(item.id)) entries.set(item.id, entry(item));
    const { line, status } = entries.get(item.id);
    status.show(item.status);
    if (list.children[place] !== line) list.insertBefore(line, list.children[place] ?? null);
  });
}

function entry({ id, title, href, time }) {
  const status = region(h("span"), statusBadge);
  const link = h(
    "a",
    { href, "aria-current": [shownThread, shownTable].includes(id) && "page" },
    h("span", { class: "clamped", dir: "auto" }, title.slice(0, MAX_TITLE_CHARS)),
    h("small", {}, status.element, moment(time)),
  );
  return { line: h("li", {}, link), status };
}

function drawFooter({ hasMore, hint }) {
  const showOlder = async () => {
    const place = list.children.length;
    wanted += PAGE_SIZE;
    await refreshHistory();
    list.children[place]?.firstChild.focus();
  };
  return [hint && h("p", { class: "hint" }, hint), hasMore && button("Show older", "quiet", problemLine(), showOlder)];
}
