// A report: its draft as it is written, and then the article of the HTML export, so there is one renderer for that.

import { button, problemLine } from "./actions.js";
import { download, get, request, threadPath } from "./api.js";
import { wireCitations } from "./citations.js";
import { drawData } from "./data.js";
import { fill, h } from "./dom.js";
import { isWorking } from "./runs.js";
import { structured } from "./structure.js";
import { count } from "./words.js";

const MARKUP = /(`[^`]+`|\*\*\S.*?\*\*)/;
const DOWNLOADS = [
  ["markdown", "Markdown", "md"],
  ["html", "HTML", "html"],
  ["pdf", "PDF", "pdf"],
  ["docx", "Word", "docx"],
  ["json", "JSON", "json"],
];

export function reportView(threadId, isAside) {
  const element = h("div");
  const note = h("p", { class: "hint draft-note" });
  const draft = h("div", { class: "report draft" });
  let shown = { draft: "" };
  let loading;

  /** Resolves once a finished report is in view. */
  function show(run) {
    // A report that was cut short stays in view through a retry, but for while its successor is being written.
    const version = run.reportEvent && !(isWorking(run) && run.draft) && `${run.id} ${run.reportEvent}`;
    if (version && version !== shown.version) {
      const pathOf = (format) => `${threadPath(threadId)}/report?${new URLSearchParams({ format, run: run.id })}`;
      const setting = {
        threadId,
        runId: run.id,
        query: run.question,
        isAnswer: run.kind === "answer",
        isAside,
        pathOf,
      };
      loading = load(setting, (...parts) => shown.version === version && fill(element, parts));
      // The draft stays until the report is ready, so that its reader keeps their place.
      if (!draft.isConnected) fill(element, h("p", { class: "waiting" }, "Loading…"));
    } else if (!version) {
      if (run.draft !== shown.draft || shown.version) showDraft(draft, run.draft);
      if (!run.draft) fill(element);
      else if (!draft.isConnected) fill(element, note, draft);
      note.textContent = `A draft, not yet checked.${isWorking(run) ? " Its citations come with the check." : ""}`;
    }
    shown = { version, draft: run.draft };
    return loading;
  }

  return { element, show };
}

/** Blocks that have not changed stay, and with them the reader's selection. */
function showDraft(element, text) {
  const words = (start, end, isCode) => (isCode ? text.slice(start, end) : marked(text.slice(start, end)));
  const blocks = structured(text, words);
  const changed = blocks.findIndex((block, place) => !block.isEqualNode(element.children[place] ?? null));
  const kept = changed < 0 ? blocks.length : changed;
  for (const old of [...element.children].slice(kept)) old.remove();
  element.append(...blocks.slice(kept));
}

function marked(text) {
  return text.split(MARKUP).map((part, place) => {
    if (place % 2 === 0) return part.replace(/\\([\\`*_[\]|()$])/g, "$1");
    return part.startsWith("`") ? h("code", {}, part.slice(1, -1)) : h("strong", {}, marked(part.slice(2, -2)));
  });
}

async function load(run, show) {
  const { threadId, runId, query, isAnswer, isAside, pathOf } = run;
  try {
    const [report, html] = await Promise.all([get(pathOf("json")), request(pathOf("html")).then((got) => got.text())]);
    const article = articleOf(html);
    if (isAnswer || query.endsWith(report.title)) article.querySelector("h1").remove(); // it already heads the run
    if (isAside) trimAside(article, runId);
    // Without prose, the export has the values as a table. The page draws its own, whose quotes open their sources.
    if (report.sections.every(({ role }) => role === "changes")) article.querySelector("[data-role=body]")?.remove();
    wireCitations(article, threadId, report);
    if (report.data !== null) placeData(article, drawData(threadId, report));
    // What changed is the news, so it comes before the title and the contents.
    article.prepend(...article.querySelectorAll("[data-role=changes]"));
    show(h("div", { class: "reading" }, !isAside && reportBar(report, article, pathOf), article));
    if (location.hash && !isAside) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  } catch (error) {
    const problem = h("p", { class: "problem", role: "alert" }, error.message);
    show(
      problem,
      button("Load it again", null, problem, () => load(run, show)),
    );
  }
}

function articleOf(html) {
  // Without the export's head, whose inline style the page's policy would refuse.
  const parsed = new DOMParser().parseFromString(html.slice(html.indexOf("<article")), "text/html");
  const article = parsed.querySelector("article");
  for (const link of article.querySelectorAll("a[rel]")) link.target = "_blank";
  return article;
}

/** Below a report, an answer is only its words, with its sources folded away. No id may be the report's too. */
function trimAside(article, runId) {
  const sources = article.querySelector("#sources ol");
  for (const part of article.querySelectorAll("nav, #sources, section:first-of-type > h2")) part.remove();
  if (sources) {
    const summary = h("summary", {}, count(sources.children.length, "source"));
    article.append(h("details", { class: "fold cited" }, summary, sources));
  }
  for (const name of ["id", "popovertarget"]) {
    for (const each of article.querySelectorAll(`[${name}]`)) each.setAttribute(name, each.getAttribute(name) + runId);
  }
}

function placeData(article, table) {
  const first = article.querySelector("section");
  if (first) first.before(table);
  else article.append(table);
}

function reportBar(report, article, pathOf) {
  const problem = problemLine();
  const buttons = DOWNLOADS.map(([format, text, suffix]) =>
    button(text, "quiet", problem, () => download(pathOf(format), report.title, suffix)),
  );
  const [tally, doubts] = tallyOf(report, article);
  return h(
    "div",
    { class: "report-bar" },
    tally,
    h("span", { class: "downloads" }, "Download", buttons),
    doubts,
    problem,
  );
}

/** How many claims are supported, and a list that leads to each of the others. */
function tallyOf({ claims, sections }, article) {
  const supported = claims.filter((claim) => claim.support === "supported").length;
  const tally = `${supported} of ${count(claims.length, "claim")} supported`;
  const marks = article.querySelectorAll(".mark:not(.supported)");
  if (!marks.length) return [h("span", {}, claims.length > 0 && tally)];
  const doubted = sections
    .flatMap(({ blocks }) => blocks.flatMap(({ sentences }) => sentences))
    .filter(({ kind, support }) => kind !== "remark" && support !== "supported");
  const items = doubted.map(({ text, reason }, place) => {
    const claim = h(
      "button",
      { type: "button", dir: "auto", onclick: () => goTo(marks[place]) },
      marked(text.replaceAll(" | ", " · ")),
    );
    return h(
      "li",
      {},
      claim,
      h("small", { dir: "auto" }, h("b", {}, marks[place].textContent), reason && `: ${reason}`),
    );
  });
  const list = h("ol", { class: "doubts", id: "doubts", hidden: true }, items);
  const onclick = () => toggle.setAttribute("aria-expanded", String(!list.toggleAttribute("hidden")));
  const attributes = { type: "button", class: "quiet", "aria-expanded": "false", "aria-controls": list.id, onclick };
  const toggle = h("button", attributes, `${tally} · see the other ${doubted.length}`);
  return [toggle, list];
}

function goTo(mark) {
  mark.tabIndex = -1;
  mark.focus({ preventScroll: true });
  mark.scrollIntoView({ block: "center" });
}
