// The stored text of a source, page by page, with the quoted passages highlighted.

import { get, threadPath } from "./api.js";
import { fill, h, showModal, webLink } from "./dom.js";
import { structured } from "./structure.js";
import { address, moment } from "./words.js";

export async function openSource(threadId, { id, title, url }, quotes = []) {
  const text = h("div", { class: "stored", tabindex: 0 }, h("p", { class: "waiting" }, "Loading…"));
  const footer = h("div", { class: "footer" });
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const heading = h("div", {}, h("h2", { id: "source-title", dir: "auto" }, title), webLink(url, address(url)));
  const dialog = h("dialog", { class: "drawer", "aria-labelledby": "source-title" }, [
    h("div", { class: "heading" }, heading, close),
    text,
    footer,
  ]);
  openUntilBack(dialog);
  text.focus();
  try {
    const source = await get(`${threadPath(threadId)}/sources/${encodeURIComponent(id)}`);
    const marks = [];
    fill(text, h("p", { class: "hint" }, describe(source)), pagesOf(source, quotes, marks));
    fill(footer, quoteSteps(marks.filter(Boolean)));
  } catch (error) {
    fill(text, h("p", { class: "problem", role: "alert" }, error.message));
  }
}

/** The dialog has a step of its own in the browser's history, so that Back closes it and stays on the report. */
function openUntilBack(dialog) {
  const close = () => dialog.close();
  history.pushState({ isSource: true }, "");
  addEventListener("popstate", close, { once: true });
  dialog.addEventListener("close", () => {
    dialog.remove();
    removeEventListener("popstate", close);
    if (history.state?.isSource) history.back();
  });
  showModal(dialog);
}

function describe(source) {
  const details = [
    source.type !== "other" && source.type.replace("_", " "),
    source.published_at && `published ${source.published_at}`,
    `as stored ${moment(source.retrieved_at)}`,
  ];
  return details.filter(Boolean).join(" · ");
}

/** `marks` gains the first highlight of each quote. */
function pagesOf({ text, page_starts, first_page }, quotes, marks) {
  const indexOf = indicesIn(text);
  const spans = quotes.map(({ start, end }) => [indexOf(start), indexOf(end)]).sort(([one], [other]) => one - other);
  const words = (start, end) => highlighted(text, start, end, spans, marks);
  if (!page_starts.length) return structured(text, words, { below: 2 });
  const starts = page_starts.map(indexOf);
  return starts.map((start, place) => {
    const page = `Page ${first_page + place}`;
    const blocks = structured(text, words, { start: place && start, end: starts[place + 1], below: 2 });
    return h("section", { "data-page": page }, h("p", { class: "page" }, page), blocks);
  });
}

/** Offsets count code points. A string's own indices count UTF-16 units, and an emoji is two of those. */
function indicesIn(text) {
  const wide = [...text.matchAll(/[\u{10000}-\u{10ffff}]/gu)].map(({ index }, before) => index - before);
  return (offset) => offset + wide.findLastIndex((each) => each < offset) + 1;
}

function highlighted(text, start, end, spans, marks) {
  const parts = [];
  let done = start;
  spans.forEach((span, place) => {
    const [from, to] = [Math.max(span[0], done), Math.min(span[1], end)];
    if (from >= to) return;
    parts.push(text.slice(done, from), h("mark", {}, text.slice(from, to)));
    marks[place] ??= parts.at(-1);
    done = to;
  });
  return [...parts, text.slice(done, end)];
}

function quoteSteps(marks) {
  const place = h("span", { role: "status" });
  let shown = -1;
  const showNext = () => {
    shown = (shown + 1) % marks.length;
    const page = marks[shown].closest("[data-page]")?.dataset.page;
    fill(place, `Quote ${shown + 1} of ${marks.length}`, page && ` · ${page}`);
    marks[shown].scrollIntoView({ block: "start", inline: "nearest" });
  };
  if (!marks.length) return null;
  showNext();
  return [place, h("button", { type: "button", onclick: showNext }, marks.length > 1 ? "Next quote" : "Show it")];
}
