// A thread's events. EventSource cannot send a header, and a key must not travel in a URL, so this reads with fetch.
//
// Over HTTP/1.1 a browser allows six connections to a server, for all its tabs together. So none is held for long, and
// a tab that awaits nothing only looks in now and then. That also replaces a connection that died unnoticed.

import { ApiError, request, threadPath } from "./api.js";

const WATCHING = { holdMs: 10_000, restMs: 0 };
const IDLE = { holdMs: 700, restMs: 5000 };
const RETRY_MS = 1000;
const QUIET_MS = 250;

export class Stream {
  #seen = 0;

  /** `isWatching()` says whether someone waits for the next event. */
  constructor(threadId, { onEvent, onConnection, isWatching }) {
    Object.assign(this, { path: `${threadPath(threadId)}/events`, onEvent, onConnection });
    this.pace = () => (isWatching() ? WATCHING : IDLE);
    document.addEventListener("visibilitychange", () => this.wake());
  }

  /** Passes on each event once, through any number of drops. It ends only by a refusal, such as a deleted thread's. */
  async follow() {
    for (;;) {
      const woken = new Promise((resolve) => Object.assign(this, { wake: resolve }));
      const soonest = pause(RETRY_MS);
      const isUp = await this.#listen().then(
        () => true,
        (error) => (error.isPassing ? false : Promise.reject(error)),
      );
      this.onConnection(isUp);
      await Promise.race([woken, Promise.all([soonest, isUp && pause(this.pace().restMs)])]);
    }
  }

  async #listen() {
    const headers = { "Last-Event-ID": String(this.#seen) };
    const response = await request(this.path, { headers, cache: "no-store" });
    this.onConnection(true);
    if (response.status === 204) return;
    const reader = response.body.getReader();
    const opened = Date.now();
    let heard = opened;
    const hangUpIfDue = () => {
      if (Date.now() - opened > this.pace().holdMs && Date.now() - heard > QUIET_MS) reader.cancel().catch(() => {});
    };
    const timer = setInterval(hangUpIfDue, QUIET_MS);
    try {
      for await (const events of eventsOf(reader)) {
        heard = Date.now();
        for (const event of events) {
          this.#seen = event.id;
          this.onEvent(event);
        }
      }
    } finally {
      clearInterval(timer);
    }
  }
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** The whole events of each chunk that arrives. */
async function* eventsOf(reader) {
  const decoder = new TextDecoder();
  const read = () => reader.read().catch(() => Promise.reject(new ApiError("The connection dropped.", 0)));
  let unfinished = "";
  for (let chunk = await read(); !chunk.done; chunk = await read()) {
    const blocks = (unfinished + decoder.decode(chunk.value, { stream: true })).split(/\r?\n\r?\n/);
    unfinished = blocks.pop();
    const events = blocks.map(fieldsOf).filter(({ id }) => id);
    yield events.map(({ id, event, data }) => ({ id: Number(id), name: event, data: JSON.parse(data) }));
  }
}

function fieldsOf(block) {
  return Object.fromEntries(block.split(/\r?\n/).map((line) => line.split(/: ?(.*)/s, 2)));
}
