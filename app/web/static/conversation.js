// What was said in a run, and the way to the thread's other runs.

import { h } from "./dom.js";
import { threadLink } from "./links.js";
import { hasReport } from "./runs.js";
import { count, moment, STATUS } from "./words.js";

const LINKS_AT_ONCE = 6;

/** Without what shows elsewhere: the query, an open question, and the closing summary. */
export function conversationOf(run) {
  const [query, ...rest] = run.messages;
  const endsElsewhere = (hasReport(run) || run.pending) && rest.at(-1)?.role === "assistant";
  const messages = rest.slice(0, endsElsewhere ? -1 : undefined).filter(({ content }) => content !== query.content);
  return messages.length > 0 && { messages, isFolded: hasReport(run) || (run.plan.length > 0 && messages.length > 1) };
}

export function drawConversation({ messages, isFolded }) {
  const turns = messages.map(({ role, content }) => h("p", { class: role, dir: "auto" }, content));
  const summary = h("summary", {}, "Conversation", h("small", {}, count(messages.length, "message")));
  return isFolded ? h("details", { class: "fold" }, summary, h("div", { class: "conversation" }, turns)) : turns;
}

export function runLinksOf(groups, shown) {
  return groups.map(([run], place) => ({
    id: run.id,
    text: `${place + 1}. ${nameOf(run)}`,
    isShown: run === shown[0],
  }));
}

export function drawRunLinks(threadId, runs) {
  const links = runs.map(({ id, text, isShown }) =>
    h("a", { href: threadLink(threadId, id), "aria-current": isShown && "page", dir: "auto" }, text),
  );
  const list = h("div", { class: "runs" }, links);
  if (runs.length <= LINKS_AT_ONCE) return list;
  const place = runs.findIndex(({ isShown }) => isShown) + 1;
  return h("details", { class: "fold" }, h("summary", {}, `Run ${place} of ${runs.length}`), list);
}

/** A refresh repeats its question, so it goes by its day and by what it found. */
function nameOf(run) {
  if (run.kind !== "refresh") return run.question;
  const found = run.changes ? count(run.changes, "change") : "no change";
  return `Refresh, ${moment(run.createdAt)}: ${hasReport(run) ? found : STATUS[run.status].toLowerCase()}`;
}

export function drawUnsent({ text }) {
  return h(
    "div",
    { class: "notice caution", role: "alert" },
    h("b", {}, `This thread has moved on elsewhere, so ${text ? "these words were" : "your reply was"} not sent.`),
    text && h("p", { class: "unsent", dir: "auto" }, text),
  );
}
