// Shows the view that the address asks for.

import { ignoreStrayClicks } from "./actions.js";
import { showAsk } from "./ask.js";
import { fill, h } from "./dom.js";
import { refreshHistory, showHistory } from "./history.js";
import { askForKey } from "./key.js";
import { shownThread, threadLink } from "./links.js";
import { showTable } from "./table.js";
import { showThread } from "./thread.js";

/** By the parameter that names what to show, as in `?thread=ID`. With none, the question box. */
const VIEWS = { thread: showThread, table: showTable };

const main = document.querySelector("main");
const menu = document.querySelector("#menu");

function showFailure(error) {
  const button = (text, onclick) => h("button", { type: "button", class: "primary", onclick }, text);
  const [heading, text, action] = {
    401: ["This server needs a key", "Enter yours to ask and to read.", button("Enter it", () => askForKey())],
    no_run: [
      "No such report",
      "The link names a run that this thread does not have.",
      h("a", { class: "button primary", href: threadLink(shownThread) }, "Open the latest"),
    ],
    404: [
      `No such ${view}`,
      "It was deleted, or it belongs to another key.",
      h("a", { class: "button primary", href: "./" }, "Start a new one"),
    ],
  }[error.code === "no_run" ? error.code : error.status] ?? [
    "This page could not be loaded",
    error.message,
    button("Try again", () => location.reload()),
  ];
  fill(main, h("div", { class: "blank", role: "alert" }, h("h1", {}, heading), h("p", {}, text), action));
}

menu.addEventListener("click", () => {
  menu.setAttribute("aria-expanded", menu.getAttribute("aria-expanded") !== "true");
  refreshHistory();
});
document.querySelector("#enter-key").addEventListener("click", () => askForKey());

ignoreStrayClicks();
showHistory();
const [view, id] =
  [...new URLSearchParams(location.search)].find(([name, id]) => id && Object.hasOwn(VIEWS, name)) ?? [];
(VIEWS[view] ?? showAsk)(main, id).catch(showFailure);
