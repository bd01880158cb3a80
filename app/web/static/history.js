// The list of threads, newest first. It can be searched, and keeps itself current.

import { button, problemLine } from "./actions.js";
import { get } from "./api.js";
import { fill, h, region } from "./dom.js";
import { shownThread, threadLink } from "./links.js";
import { moment, STATUS } from "./words.js";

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
    const { threads, hasMore } = await fetchThreads(words);
    if (turn !== newest) return;
    showThreads(threads);
    const hint = words ? "No thread has those words." : "Your threads will be listed here.";
    footer.show({ hasMore, hint: !threads.length && hint });
  } catch (error) {
    const hint = error.status === 401 ? "Enter a key to see your threads." : "The history could not be loaded.";
    if (turn === newest) footer.show({ hint });
  }
}

export function statusBadge(status) {
  return h("span", { class: "status", "data-status": status }, STATUS[status]);
}

async function fetchThreads(q) {
  const threads = [];
  let cursor;
  do {
    const limit = Math.min(wanted - threads.length, LARGEST_PAGE);
    const query = new URLSearchParams({ limit, ...(q && { q }), ...(cursor && { cursor }) });
    const page = await get(`threads?${query}`, { asksForKey: false });
    threads.push(...page.threads);
    cursor = page.next_cursor;
  } while (cursor && threads.length < wanted);
  return { threads, hasMore: Boolean(cursor) };
}

/** In place, so that a link keeps its focus. */
function showThreads(threads) {
  const ids = new Set(threads.map(({ thread_id }) => thread_id));
  for (const [id, { item }] of entries) {
    if (!ids.has(id) && entries.delete(id)) item.remove();
  }
  threads.forEach((thread, place) => {
    if (!entries.has(thread.thread_id)) entries.set(thread.thread_id, entry(thread));
    const { item, status } = entries.get(thread.thread_id);
    status.show(thread.status);
    if (list.children[place] !== item) list.insertBefore(item, list.children[place] ?? null);
  });
}

function entry(thread) {
  const status = region(h("span"), statusBadge);
  const link = h(
    "a",
    { href: threadLink(thread.thread_id), "aria-current": thread.thread_id === shownThread && "page" },
    h("span", { class: "clamped", dir: "auto" }, thread.query.slice(0, MAX_TITLE_CHARS)),
    h("small", {}, status.element, moment(thread.created_at)),
  );
  return { item: h("li", {}, link), status };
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
