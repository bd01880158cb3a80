// The forms that steer a thread: an answer, a plan to edit, findings to approve, and a follow-up.

import { attempt, button, FieldError, problemLine } from "./actions.js";
import { fill, h } from "./dom.js";
import { threadLink } from "./links.js";
import { coverageMeter } from "./progress.js";
import { keepForm, submitOnEnter } from "./typing.js";
import { count } from "./words.js";

const MAX_SUB_QUESTIONS = 20;
const FORMS = { clarification: clarificationForm, plan: planForm, findings: findingsForm };
const MODES = { report: "with a report", answer: "with a short answer" };
const SPENT = { budget: "The budget is spent", deadline: "The time allowed is used up" };

export function drawPending({ pending, stopReason }, send) {
  const reply = (fields) => send({ ...fields, in_reply_to: pending.id });
  const card = h(
    "section",
    { class: "pending", tabindex: -1 },
    h("h2", { dir: "auto" }, pending.question),
    FORMS[pending.kind](pending, reply, stopReason),
  );
  queueMicrotask(() => (pending.kind === "clarification" ? card.querySelector("textarea") : card).focus());
  return card;
}

export function drawFollowUp(threadId, { runId, mode, isEarlier }, send) {
  if (isEarlier) {
    const latest = h("a", { href: threadLink(threadId) }, "Open the latest");
    return h("p", { class: "notice" }, "The thread has gone on since this run. ", latest, " to follow up.");
  }
  const options = Object.entries(MODES).map(([value, text]) => h("option", { value, selected: value === mode }, text));
  const choice = h("select", { name: "mode", "aria-label": "Reply with" }, options);
  const placeholder = "Ask about it, go deeper, or have it changed";
  const form = { label: "Follow up", submit: "Send", placeholder, draft: threadId, choice };
  return messageForm(form, (fields) => send({ ...fields, mode: choice.value, in_reply_to: runId }));
}

function clarificationForm(pending, reply) {
  return messageForm({ label: "Your answer", submit: "Send", style: "primary", draft: pending.id }, reply);
}

function planForm(pending, reply) {
  const planned = pending.plan.sub_questions.map(({ question }) => question);
  const saved = `plan:${pending.id}`;
  const list = h("ol", { class: "plan", oninput: () => save() });
  const boxes = () => [...list.querySelectorAll("textarea:enabled")];
  const lines = () =>
    boxes()
      .map((box) => box.value.trim())
      .filter(Boolean);
  const save = () => sessionStorage.setItem(saved, JSON.stringify(lines()));
  const edits = () => {
    if (!lines().length) throw new Error("A plan needs at least one sub-question.");
    return JSON.stringify(lines()) === JSON.stringify(planned) ? {} : { sub_questions: lines() };
  };
  const addLine = () => {
    if (boxes().length >= MAX_SUB_QUESTIONS) throw new Error(`A plan holds at most ${MAX_SUB_QUESTIONS}.`);
    list.appendChild(planLine("", save)).querySelector("textarea").focus();
  };
  list.append(...(JSON.parse(sessionStorage.getItem(saved)) ?? planned).map((text) => planLine(text, save)));
  const problem = problemLine();
  const revision = { label: "Or say what to change", submit: "Revise", draft: pending.id, canApprove: true };
  return [
    list,
    button("Add a sub-question", "quiet", problem, addLine),
    problem,
    messageForm(revision, (fields) => reply({ ...edits(), ...fields })),
  ];
}

/** A removed line keeps its place, so that it can be brought back and nothing moves under the pointer. */
function planLine(text, onChange) {
  const box = h("textarea", { rows: 1, dir: "auto", "aria-label": "Sub-question" }, text);
  const toggle = () => {
    box.disabled = !box.disabled;
    const next = h("button", { type: "button", class: "quiet", onclick: toggle }, box.disabled ? "Undo" : "Remove");
    line.lastChild.replaceWith(next);
    next.focus();
    onChange();
  };
  const line = h("li", {}, box, h("button", { type: "button", class: "quiet", onclick: toggle }, "Remove"));
  return line;
}

function findingsForm({ id, findings: { coverage, facts, outline } }, reply, stopReason) {
  const item = (...children) => h("li", { dir: "auto" }, children);
  const fold = (summary, items) => h("details", { class: "fold" }, h("summary", {}, summary), h("ul", {}, items));
  return [
    h(
      "ul",
      { class: "findings" },
      coverage.map((each) => item(each.sub_question, coverageMeter(each.score))),
    ),
    fold(
      count(facts.length, "fact"),
      facts.map((fact) => item(`${fact.subject} ${fact.predicate} ${fact.object}`)),
    ),
    outline.length > 0 &&
      fold(
        "Outline",
        outline.map((heading) => item(heading)),
      ),
    SPENT[stopReason]
      ? approvalAlone(SPENT[stopReason], reply)
      : messageForm({ label: "Or say what is missing", submit: "Look further", draft: id, canApprove: true }, reply),
  ];
}

function approvalAlone(cause, reply) {
  const problem = problemLine();
  const advice = "Approve to have the report written from these findings. It can then go on with a larger budget.";
  return [
    h("p", { class: "notice caution" }, h("b", {}, `${cause}, so it cannot look further. `), advice),
    button("Approve", "primary", problem, () => reply({ approve: true })),
    problem,
  ];
}

/** Where it `canApprove`, an approval takes what was typed along. */
function messageForm({ label, submit, style, placeholder, draft, canApprove, choice }, send) {
  const problem = problemLine();
  const box = h("textarea", { id: "message", name: "content", rows: 1, dir: "auto", placeholder });
  const sendWith = async (fields) => {
    const content = box.value.trim();
    if (!content && !fields.approve) throw new FieldError(box.name, "Type a few words first.");
    await send({ ...fields, ...(content && { content }) });
    box.value = "";
    save();
  };
  const approve = canApprove && button("Approve", "primary approve", problem, () => sendWith({ approve: true }));
  const form = h(
    "form",
    { class: "message", onsubmit: attempt(problem, () => sendWith({})) },
    [approve, h("div", { class: "caption" }, h("label", { for: box.id }, label), choice), box],
    [h("button", { type: "submit", class: style }, submit), problem],
  );
  const save = keepForm(form, draft);
  const nameApproval = () => approve && fill(approve, box.value.trim() ? "Approve, with your note" : "Approve");
  box.addEventListener("input", nameApproval);
  nameApproval();
  submitOnEnter(box);
  return form;
}
