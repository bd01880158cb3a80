// A thread's runs, as its events describe them. Replaying the stream rebuilds all of it, so a reload loses nothing.

export const hasEnded = (run) => ["completed", "incomplete", "failed", "cancelled"].includes(run.status);
export const hasReport = (run) => ["completed", "incomplete"].includes(run.status);
export const isWorking = (run) => ["queued", "running"].includes(run.status);

const EFFECTS = {
  status: changeStatus,
  message: (run, message) => run.messages.push(message),
  plan: (run, plan) => Object.assign(run, { plan: plan.sub_questions }),
  search: addStep,
  source: addStep,
  reflection: addStep,
  evaluation: (run, { coverage, stop_reason }) => Object.assign(run, { coverage, stopReason: stop_reason }),
  draft: (run, { text, offset }) => Object.assign(run, { draft: [...run.draft].slice(0, offset).join("") + text }),
  changes: (run, { changes }) => Object.assign(run, { changes: changes.length }),
  warning: (run, warning) => run.warnings.push(warning),
  usage: (run, usage) => Object.assign(run, { usage }),
};

/** `runs` maps ids to runs, oldest first. */
export function applyEvent(runs, event) {
  const id = event.data.run_id;
  if (!runs.has(id)) runs.set(id, newRun(id));
  EFFECTS[event.name]?.(runs.get(id), event.data, event);
}

/** Each run with the answers that were asked after it, which leave it in place. */
export function groupsOf(runs) {
  const groups = [];
  for (const run of runs.values()) {
    if (!run.kind) continue; // its first status is yet to come
    // A refresh asks the question before it again.
    run.question = (run.kind === "refresh" && groups.at(-1)?.[0].question) || run.messages[0].content;
    if (run.kind === "answer" && groups.length) groups.at(-1).push(run);
    else groups.push([run]);
  }
  return groups;
}

/** Without the time that it was queued, stopped, or waiting for the user or for a service. */
export function secondsWorked({ workedMs, workingSince }) {
  return Math.round((workedMs + (workingSince ? Math.max(0, Date.now() - workingSince) : 0)) / 1000);
}

function newRun(id) {
  return {
    id,
    status: "queued",
    messages: [],
    plan: [],
    steps: [],
    coverage: [],
    draft: "",
    warnings: [],
    workedMs: 0,
  };
}

function changeStatus(run, { kind, status, phase, pending, waiting, error, created_at }, event) {
  const time = Date.parse(created_at);
  if (hasReport(run)) Object.assign(run, { draft: "", warnings: [] }); // a retry writes it again
  if (run.workingSince) run.workedMs += time - run.workingSince;
  run.workingSince = status === "running" && !waiting && time;
  Object.assign(run, { kind, status, phase, pending, waiting, error, lastStatusEvent: event.id });
  run.createdAt ??= created_at;
  if (hasReport(run)) run.reportEvent = event.id;
}

function addStep(run, step, event) {
  run.steps.push({ ...step, kind: event.name });
}
