// The grid of a table. A cell opens its quotes, or the reason that it is empty.

import { drawQuote } from "./citations.js";
import { fill, h, openDialog, region } from "./dom.js";
import { statusBadge } from "./history.js";
import { threadLink } from "./links.js";
import { openSource } from "./source.js";
import { plain, valueText } from "./words.js";

const DOUBTS = { partial: "partly supported", unsupported: "unsupported", unchecked: "unchecked" };

export function gridView() {
  const head = region(h("tr"), drawHead);
  const body = h("tbody");
  const table = h("table", {}, h("thead", {}, head.element), body);
  const element = h("div", { class: "grid", tabindex: 0, role: "group", "aria-label": "Table" }, table);
  let shown = { rows: [] };

  function show({ columns, rows }, offset) {
    const inputs = [...new Set(rows.flatMap(({ input }) => Object.keys(input)))];
    head.show({ inputs, columns });
    if (offset !== shown.offset) {
      shown = { offset, rows: rows.map(() => region(h("tr"), drawRow)) };
      fill(
        body,
        shown.rows.map((row) => row.element),
      );
      element.scrollTop = 0;
    }
    for (const [place, row] of rows.entries()) {
      shown.rows[place].show({ row, number: offset + place + 1, inputs, names: Object.keys(columns) });
    }
  }

  return { element, show };
}

function drawHead({ inputs, columns }) {
  const heading = (name, attributes) =>
    h("th", { scope: "col", dir: "auto", ...attributes }, h("span", { class: "clamped" }, name));
  return [
    heading("#", { class: "number" }),
    inputs.map((name) => heading(name, { class: "given" })),
    Object.entries(columns).map(([name, { description, type }]) => {
      const isFigure = [type].flat().some((each) => ["number", "integer"].includes(each));
      return heading(name, { title: description, class: isFigure && "figure" });
    }),
  ];
}

function drawRow({ row, number, inputs, names }) {
  const { input, cells, status, error, thread_id } = row;
  const link =
    thread_id && h("a", { href: threadLink(thread_id), "aria-label": `How row ${number} was researched` }, number);
  const hasCells = ["completed", "incomplete"].includes(status);
  return [
    h("th", { scope: "row", class: "number" }, link || number),
    inputs.map((name) =>
      h("td", { class: "given", dir: "auto" }, h("span", { class: "clamped" }, valueText(input[name]))),
    ),
    hasCells
      ? names.map((name) => drawCell(name, cells[name], row))
      : h(
          "td",
          { colspan: names.length, class: "unfilled" },
          statusBadge(status),
          error && `: ${plain(error.message)}`,
        ),
  ];
}

function drawCell(name, cell, row) {
  const { value, support } = cell;
  const text = h("span", { class: "clamped" }, value === null ? "no value" : valueText(value));
  const attributes = {
    type: "button",
    dir: "auto",
    class: value === null && "empty",
    onclick: () => openCell(name, cell, row),
  };
  const doubt = DOUBTS[support] && h("small", {}, DOUBTS[support]);
  return h("td", { class: typeof value === "number" && "figure" }, h("button", attributes, text, doubt));
}

function openCell(name, { value, support, formula, reason, evidence }, { input, thread_id }) {
  const sources = [...Map.groupBy(evidence, ({ source_id }) => source_id)].map(([id, quotes]) => {
    const [{ title, url }] = quotes;
    const onclick = () => openSource(thread_id, { id, title, url }, quotes);
    return h(
      "div",
      { class: "quotes" },
      h(
        "p",
        {},
        h("b", { dir: "auto" }, title),
        h("button", { type: "button", class: "quiet", onclick }, "Open the source"),
      ),
      quotes.map(drawQuote),
    );
  });
  openDialog(
    name,
    h("p", { class: "hint", dir: "auto" }, valueText(Object.values(input))),
    value !== null &&
      h("p", { class: "value", dir: "auto" }, valueText(value), formula && h("small", {}, ` = ${formula}`)),
    (reason || DOUBTS[support]) &&
      h("p", { class: "notice caution", dir: "auto" }, reason || `This value is ${DOUBTS[support]}.`),
    sources,
  ).classList.add("cell");
}
