// The dialog that refreshes a thread, now or every so often.

import { attempt, button, problemLine } from "./actions.js";
import { request, send } from "./api.js";
import { h, openDialog } from "./dom.js";
import { interval } from "./words.js";

const HOURS = [1, 24, 7 * 24, 30 * 24];

export function offerRefresh(path, schedule, { start, onScheduled }) {
  const problem = problemLine();
  const current = schedule?.every_hours;
  const choices = [...new Set([...HOURS, current ?? 1])].sort((one, other) => one - other);
  const every = h(
    "select",
    {},
    h("option", { value: "" }, "never"),
    choices.map((hours) => h("option", { value: hours, selected: hours === current }, interval(hours))),
  );
  const save = async () => {
    if (every.value) {
      // What was set through the API stays.
      const body = { budget: schedule?.budget, webhook_url: schedule?.webhook_url, every_hours: Number(every.value) };
      onScheduled((await send("PUT", `${path}/schedule`, body)).schedule);
    } else {
      await request(`${path}/schedule`, { method: "DELETE" });
      onScheduled(null);
    }
    dialog.close();
  };
  const dialog = openDialog(
    "Refresh",
    h("p", { class: "hint" }, "It reads the sources again, searches for what is new, and tells you what changed."),
    button("Refresh now", "primary", problem, () => start().then(() => dialog.close())),
    h(
      "form",
      { class: "line", onsubmit: attempt(problem, save) },
      h("label", {}, "Repeat it", every),
      h("button", { type: "submit" }, "Save"),
    ),
    h("p", { class: "hint" }, "Each refresh may spend as much as the thread's budget."),
    problem,
  );
}
