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

const MAX_TITLE_CHARS = 80;
const UNITS = { week: 7 * 24, day: 24, hour: 1 };

export function nameTab(status, title) {
  document.title = `${STATUS[status]}: ${title.slice(0, MAX_TITLE_CHARS)} · deepresearch`;
}

export function tableTitle({ query, columns }) {
  return query || Object.keys(columns).join(", ");
}

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** The API sets a field's name in backticks. */
export function plain(message) {
  return message.replace(/`(?:budget\.max_)?([^`]*)`/g, "$1");
}

export function duration(seconds) {
  if (seconds === 0) return "under 1 s";
  const minutes = Math.floor(seconds / 60);
  return minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

export function interval(hours) {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => hours % size === 0) ?? ["hour", 1];
  return `every ${hours === size ? unit : count(hours / size, unit)}`;
}

/** A value of JSON. Small whole numbers may be years, so their digits are not grouped. */
export function valueText(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "number" && Math.abs(value) >= 10_000) {
    return value.toLocaleString("en", { maximumFractionDigits: 20 });
  }
  if (value === null || typeof value !== "object") return String(value ?? "");
  if (Array.isArray(value)) return value.map(valueText).join("; ");
  return Object.entries(value)
    .map(([name, inner]) => `${name}: ${valueText(inner)}`)
    .join(", ");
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
