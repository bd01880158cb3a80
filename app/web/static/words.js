// How statuses and figures read.

export const STATUS = {
  queued: "Queued",
  running: "Running",
  needs_input: "Waiting for you",
  completed: "Completed",
  incomplete: "Incomplete",
  failed: "Failed",
  cancelled: "Cancelled",
};

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

export function duration(seconds) {
  if (seconds === 0) return "under 1 s";
  const minutes = Math.floor(seconds / 60);
  return minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

export function dollars(amount) {
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}

export function moment(timestamp) {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

/** A web page's address, or a document's file name. */
export function address(url) {
  return url.replace(/^docs:\/\/(folder\/|collections\/[^/]+\/)?(\.part-\d+\/)?/, "");
}

/** A web page's host; for a document, nothing. */
export function site(url) {
  return /^https?:\/\/(?:www\.)?([^/?#]+)/i.exec(url)?.[1] ?? "";
}
