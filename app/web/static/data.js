// A result that was asked for as data: each value with its quotes, its formula, or the reason that it is missing.

import { wireQuotes } from "./citations.js";
import { h } from "./dom.js";
import { valueText } from "./words.js";

export function drawData(threadId, report) {
  const { data, reasons, formulas } = report;
  const values = new Map(leavesOf(data, ""));
  const pointers = new Set([...values.keys(), ...Object.keys(reasons)]);
  const rows = [...pointers].map((pointer) => {
    const value = values.get(pointer) ?? null;
    const note = value === null ? (reasons[pointer] ?? "Not found.") : formulas[pointer] && `= ${formulas[pointer]}`;
    const cell = [value !== null && valueText(value), citationsOf(pointer, threadId, report)];
    return h(
      "tr",
      {},
      h("th", { scope: "row", dir: "auto" }, nameOf(pointer)),
      h("td", { dir: "auto" }, cell, note && h("small", {}, note)),
    );
  });
  return h("div", { class: "table data", tabindex: 0 }, h("table", {}, rows));
}

/** Each plain value, with its JSON Pointer. */
function leavesOf(value, pointer) {
  if (value === null || typeof value !== "object") return [[pointer, value]];
  const step = (key) => key.replaceAll("~", "~0").replaceAll("/", "~1");
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, `${pointer}/${step(key)}`));
}

function nameOf(pointer) {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")).join(" › ") || "Value";
}

function citationsOf(pointer, threadId, { basis, evidence, sources }) {
  const quotes = evidence.filter(({ id }) => basis?.[pointer]?.includes(id));
  return [...Map.groupBy(quotes, ({ source_id }) => source_id)].map(([id, own]) => {
    const source = sources.find((each) => each.id === id);
    const link = h("a", { class: "citation", href: "#sources" }, `[${source.number ?? "quote"}]`);
    wireQuotes(link, threadId, source, own);
    return link;
  });
}
