// The page's own addresses. They use the query, which leaves the fragment to a report's contents.

const here = new URLSearchParams(location.search);

export const shownThread = here.get("thread");
export const shownTable = here.get("table");
export const shownRun = here.get("run");

export function threadLink(thread, run) {
  return `?${new URLSearchParams(run ? { thread, run } : { thread })}`;
}

export function tableLink(table) {
  return `?${new URLSearchParams({ table })}`;
}
