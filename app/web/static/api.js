// Calls to the public API. Paths are relative, so the page also works under a proxy's prefix.

import { h } from "./dom.js";
import { askForKey, storedKey } from "./key.js";
import { plain } from "./words.js";

export class ApiError extends Error {
  /** `status` is 0 when the server gave no answer. `field` names the form's control that is at fault, if one is. */
  constructor(message, status, { code, field } = {}) {
    super(message);
    Object.assign(this, { status, code, field });
  }

  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export async function request(path, { headers, asksForKey = true, ...options } = {}) {
  const key = storedKey();
  const authorization = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...options, headers: { ...headers, ...authorization } }).catch(() => {
    throw new ApiError("The server cannot be reached. Check that it is running, and try again.", 0);
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (response.status === 401 && asksForKey) askForKey(key ? problem.detail : "");
  const { message, field } = inPlainWords(problem);
  throw new ApiError(message ?? `The server answered ${response.status}.`, response.status, {
    code: problem.code,
    field,
  });
}

export async function get(path, options) {
  return (await request(path, options)).json();
}

/** With a `file`, the body goes beside it, as the part `request`. */
export async function send(method, path, body, { headers, file } = {}) {
  const options = { method, headers, body: body && JSON.stringify(body) };
  if (file) {
    const form = new FormData();
    form.append("request", options.body);
    form.append("file", file);
    options.body = form;
  } else if (body) options.headers = { ...headers, "Content-Type": "application/json" };
  return (await request(path, options)).json();
}

export function post(path, body) {
  return send("POST", path, body);
}

/** If the answer is lost, sending the same again, even after a reload, gives the run that the first one started. */
export async function postOnce(path, body, file) {
  const name = `unanswered:${path}`;
  const sent = JSON.stringify([body, file?.name, file?.size, file?.lastModified]);
  const earlier = JSON.parse(sessionStorage.getItem(name));
  const key = earlier?.sent === sent ? earlier.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(name, JSON.stringify({ sent, key }));
  let mayBeLost = false;
  try {
    return await send("POST", path, body, { headers: { "Idempotency-Key": key }, file });
  } catch (error) {
    mayBeLost = error.isPassing ?? true;
    throw error;
  } finally {
    if (!mayBeLost) sessionStorage.removeItem(name);
  }
}

/** What another tab deleted, or what was never made since its name or its only file was refused, is no failure. */
export function orIfGone(error, instead) {
  if (![404, 422].includes(error.status)) throw error;
  return instead;
}

/** Through fetch, since a plain link could not carry the key. */
export async function download(path, title, suffix) {
  const name = title.match(/[\p{L}\p{M}\p{N}]+/gu)?.slice(0, 10) ?? ["research"];
  const href = URL.createObjectURL(await (await request(path)).blob());
  h("a", { href, download: `${name.join("-")}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function threadPath(id) {
  return `threads/${encodeURIComponent(id)}`;
}

/** The API names a field in `errors`, or in backticks at the start of its `detail`. The page shows it beside that. */
function inPlainWords({ detail, errors }) {
  const [, named, rest] = /^`([\w.]+)` (.*)/s.exec(detail ?? "") ?? [];
  const [path, message] = errors ? [errors[0].field, errors[0].message] : [named, named ? `This ${rest}` : detail];
  const sentence =
    message &&
    plain(message)
      .replace(/^(String|Input|List|Value) should/, "This should")
      .replace(/^must /, "This must ")
      .replace(/(?<=[\p{L}\p{N})])$/u, ".");
  return { message: sentence, field: path?.split(".").at(-1) };
}
