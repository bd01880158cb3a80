// The dialog that makes and revokes links for readers who have no key.

import { attempt, button, copyButton, problemLine } from "./actions.js";
import { get, orIfGone, post, request, threadPath } from "./api.js";
import { h, openDialog } from "./dom.js";
import { moment } from "./words.js";

const LIFETIMES = { "a day": 24, "a week": 7 * 24, "a month": 30 * 24, "a year": 365 * 24 };

export async function offerShare(threadId, runId) {
  const path = `${threadPath(threadId)}/shares`;
  const { shares } = await get(path);
  const problem = problemLine();
  const lifetime = h(
    "select",
    {},
    Object.entries(LIFETIMES).map(([text, value]) => h("option", { value, selected: text === "a week" }, text)),
  );
  const row = (share) => shareRow(share, { path, runId, problem });
  const list = h("ul", { class: "shares" }, shares.map(row).reverse());
  const make = async () => {
    list.prepend(row(await post(path, { run: runId, expires_in_hours: Number(lifetime.value) })));
    list.querySelector("input").select();
  };
  openDialog(
    "Share",
    h("p", { class: "hint" }, "Anyone with the link can read this report and its quotes, and nothing else."),
    h(
      "form",
      { class: "line", onsubmit: attempt(problem, make) },
      h("label", {}, "Open for", lifetime),
      h("button", { type: "submit", class: "primary" }, "Make a link"),
    ),
    problem,
    list,
  );
}

/** The server gives a link's address only when it is made. */
function shareRow({ id, url, run_id, created_at, expires_at }, { path, runId, problem }) {
  const revoke = async () => {
    if (!confirm("Revoke this link? Whoever has it can no longer read the report.")) return;
    await request(`${path}/${encodeURIComponent(id)}`, { method: "DELETE" }).catch(orIfGone);
    row.closest("dialog").querySelector("select").focus();
    row.remove();
  };
  const about = `${run_id === runId ? "Made" : "For another report, made"} ${moment(created_at)}`;
  const row = h(
    "li",
    {},
    url && [
      h(
        "div",
        { class: "line" },
        h("input", { readonly: true, value: url, "aria-label": "The new link" }),
        copyButton("Copy", null, problem, url),
      ),
      h("small", {}, "Copy it now: it cannot be shown again."),
    ],
    h(
      "div",
      { class: "line" },
      h("small", {}, `${about}, ends ${moment(expires_at)}`),
      button("Revoke", "quiet", problem, revoke),
    ),
  );
  return row;
}
