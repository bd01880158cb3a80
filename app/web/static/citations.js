// A citation shows its quotes under the pointer or the focus, and opens the stored page when it is activated.

import { fill, h } from "./dom.js";
import { openSource } from "./source.js";
import { structured } from "./structure.js";
import { site } from "./words.js";

const MARGIN = 8;
const ENOUGH_ROOM = 220;
// Long enough for the pointer to cross from the citation to its card.
const LINGER_MS = 150;

const card = document.body.appendChild(h("div", { id: "quote-card", class: "quotes", role: "tooltip", hidden: true }));
let anchor = null;
let leaving;

export function wireCitations(article, threadId, report) {
  const evidence = new Map(report.evidence.map((item) => [item.id, item]));
  for (const link of article.querySelectorAll("a.citation")) {
    const quotes = link.dataset.evidence.split(" ").map((id) => evidence.get(id));
    const source = report.sources.find(({ id }) => id === quotes[0].source_id);
    link.removeAttribute("title");
    wireQuotes(link, threadId, source, quotes);
  }
}

export function wireQuotes(link, threadId, source, quotes) {
  for (const type of ["mouseenter", "focus"]) link.addEventListener(type, () => show(link, source, quotes));
  link.addEventListener("mouseleave", hideSoon);
  link.addEventListener("blur", hide);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    hide();
    openSource(threadId, source, quotes);
  });
}

export function drawQuote({ quote, page, file, ocr, section }) {
  const text = structured(quote, (start, end) => quote.slice(start, end), { below: 3 });
  return [
    h("blockquote", { dir: "auto" }, text),
    (page || section) && h("small", { dir: "auto" }, page ? `${file ?? ""} p. ${page}`.trim() : section),
    ocr && h("small", {}, " Read by OCR"),
  ];
}

function show(link, source, quotes) {
  hide();
  anchor = link;
  link.setAttribute("aria-describedby", card.id);
  fill(
    card,
    h("p", {}, h("b", { dir: "auto" }, source.title), h("small", {}, site(source.url))),
    quotes.map(drawQuote),
  );
  card.hidden = false;
  place();
}

/** Below the citation, which leaves its sentence in view, or above it where there is too little room. */
function place() {
  if (!anchor) return;
  const { top, bottom, left } = anchor.getBoundingClientRect();
  const [above, below] = [top - 2 * MARGIN, innerHeight - bottom - 2 * MARGIN];
  const goesBelow = Math.min(card.scrollHeight, ENOUGH_ROOM) <= below || below >= above;
  card.style.setProperty("--room", `${goesBelow ? below : above}px`);
  const rightmost = document.documentElement.clientWidth - card.offsetWidth - MARGIN;
  card.style.left = `${Math.max(MARGIN, Math.min(left - 4 * MARGIN, rightmost))}px`;
  card.style.top = `${goesBelow ? bottom + MARGIN : top - MARGIN - card.offsetHeight}px`;
}

function hide() {
  clearTimeout(leaving);
  anchor?.removeAttribute("aria-describedby");
  anchor = null;
  card.hidden = true;
}

function hideSoon() {
  leaving = setTimeout(hide, LINGER_MS);
}

card.addEventListener("mouseenter", () => clearTimeout(leaving));
card.addEventListener("mouseleave", hideSoon);
addEventListener("scroll", place, { passive: true });
addEventListener("keydown", (event) => event.key === "Escape" && hide());
