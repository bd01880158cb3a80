// What was said in a run, and the way to the thread's other runs.

import { h } from "./dom.js";
import { threadLink } from "./links.js";
import { hasReport } from "./runs.js";
import { count } from "./words.js";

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

export function drawRunLinks(threadId, { shown, runs }) {
  return runs.map(([id, query], index) => {
    const attributes = { href: threadLink(threadId, id), "aria-current": id === shown && "page", dir: "auto" };
    return h("a", attributes, `${index + 1}. ${query}`);
  });
}

export function drawUnsent({ text }) {
  return h(
    "div",
    { class: "notice caution", role: "alert" },
    h("b", {}, `This thread has moved on elsewhere, so ${text ? "these words were" : "your reply was"} not sent.`),
    text && h("p", { class: "unsent", dir: "auto" }, text),
  );
}
