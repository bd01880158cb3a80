// Lines of text as headings, lists, tables and code. A stored source and a draft are both written so.

import { h } from "./dom.js";

const FENCE = /^\s*```/;
const HEADING = /^(#{1,6}) +/;
const ITEM = /^( *)([-*+]|\d{1,3}[.)]) +/;
const RULE = /^\s*\|[\s|:]*-[\s|:-]*$/;
const CELL = /(?<=\|)(?:\\.|[^|\\])+/g;

/**
 * The elements for `text` from `start` to `end`. `words(start, end, isCode)` gives the nodes for a stretch of it.
 * A heading is `below` levels lower than it says.
 */
export function structured(text, words, { start = 0, end = text.length, below = 0 } = {}) {
  return blocksOf(linesOf(text, start, end)).map(({ kind, lines }) => DRAW[kind](lines, words, below));
}

const DRAW = {
  text: (lines, words) => h("p", { dir: "auto" }, words(lines[0].start, lines.at(-1).end)),
  heading([line], words, below) {
    const [marker, hashes] = HEADING.exec(line.text);
    return h(`h${Math.min(hashes.length + below, 6)}`, { dir: "auto" }, words(line.start + marker.length, line.end));
  },
  list: (lines, words) =>
    h(
      "ul",
      { class: "items", dir: "auto" },
      lines.map((line) => listItem(line, words)),
    ),
  table(lines, words) {
    const rows = lines.filter((line, place) => place !== 1 || !RULE.test(line.text));
    const drawn = rows.map((line, place) => h("tr", {}, cells(line, place ? "td" : "th", words)));
    return h("div", { class: "table", tabindex: 0 }, h("table", {}, drawn));
  },
  code(lines, words) {
    const inside = lines.filter((line) => !line.isFence);
    return h(
      "pre",
      { dir: "ltr" },
      h("code", {}, inside.length > 0 && words(inside[0].start, inside.at(-1).end, true)),
    );
  },
};

function linesOf(text, from, to) {
  let start = from;
  return text
    .slice(from, to)
    .split("\n")
    .map((line) => {
      const found = { text: line, start, end: start + line.length };
      start = found.end + 1;
      return found;
    });
}

function blocksOf(lines) {
  const blocks = [];
  let open = null;
  for (const line of lines) {
    if (open?.kind === "code") {
      // A fence that is further in than the opening one is part of the code.
      line.isFence = FENCE.test(line.text) && line.text.indexOf("`") <= open.lines[0].text.indexOf("`");
      open.lines.push(line);
      if (line.isFence) open = null;
      continue;
    }
    const kind = kindOf(line.text);
    line.isFence = kind === "code";
    if (kind && kind === open?.kind && kind !== "heading") open.lines.push(line);
    else {
      open = kind && { kind, lines: [line] };
      if (open) blocks.push(open);
    }
  }
  return blocks;
}

function kindOf(line) {
  if (FENCE.test(line)) return "code";
  if (HEADING.test(line)) return "heading";
  if (line.startsWith("|") && line.lastIndexOf("|") > 0) return "table";
  if (ITEM.test(line)) return "list";
  return line.trim() ? "text" : null;
}

function listItem(line, words) {
  const [whole, indent, marker] = ITEM.exec(line.text);
  const attributes = { "data-marker": marker.length > 1 ? marker : "•", class: indent.length > 1 && "inner" };
  return h("li", attributes, words(line.start + whole.length, line.end));
}

function cells(line, tag, words) {
  return [...line.text.trimEnd().matchAll(CELL)].map(({ 0: cell, index }) => {
    const start = line.start + index + cell.length - cell.trimStart().length;
    return h(tag, { dir: "auto" }, words(start, start + cell.trim().length));
  });
}
