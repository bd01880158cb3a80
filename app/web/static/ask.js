// The form that starts a thread.

import { attempt, FieldError } from "./actions.js";
import { get, postOnce } from "./api.js";
import { budgetFields, budgetOf } from "./budget.js";
import { FOLDER } from "./collection.js";
import { Documents } from "./documents.js";
import { fill, h } from "./dom.js";
import { threadLink } from "./links.js";
import { keepForm, submitOnEnter } from "./typing.js";

export async function showAsk(main) {
  const [info, { collections }] = await Promise.all([get("info"), get("collections")]);
  fill(main, document.querySelector("#ask").content.cloneNode(true));
  const form = main.querySelector("form");
  // A default reads "web (tavily)", and its name is the first word.
  const defaults = info.default_providers.map((description) => description.split(" ")[0]);
  const names = info.providers.filter((name) => name === FOLDER || collections.includes(name));
  const services = info.providers.filter((name) => !names.includes(name));

  fill(form.querySelector("#setup"), setup(info));
  fill(
    form.querySelector("#providers"),
    services.map((name) => providerChoice(name, defaults.includes(name))),
  );
  form.querySelector("#budget").append(budgetFields());
  const save = keepForm(form, "ask");
  const documents = new Documents(form.querySelector("#documents"), {
    names,
    defaults,
    limits: info.limits,
    onChange: () => summarise(),
  });
  const summarise = () => {
    const places = [...new FormData(form).getAll("providers"), ...documents.describe()];
    fill(form.querySelector("#documents summary small"), places.join(" · ") || "nothing is ticked");
    fill(form.querySelector("#options summary small"), changedOptions(form).join(" · "));
  };
  const start = attempt(form.querySelector("#refusal"), async () => {
    if (!form.elements.query.value.trim()) throw new FieldError("query", "Type a question first.");
    const thread = await postOnce("research", requestOf(form, await documents.chosen()));
    form.elements.query.value = "";
    save();
    location.assign(threadLink(thread.thread_id));
  });
  form.addEventListener("submit", start);
  form.addEventListener("input", summarise);
  summarise();
  submitOnEnter(form.elements.query);
  form.elements.query.focus();
  documents.openIfLinked();
}

function requestOf(form, { collections, files }) {
  const fields = new FormData(form);
  const providers = [...fields.getAll("providers"), ...collections];
  if (!providers.length) throw new Error("Tick at least one provider, or add a document.");
  return {
    query: fields.get("query"),
    depth: fields.get("depth"),
    language: fields.get("language").trim() || null,
    providers,
    ...(files && { documents: files }),
    clarify: fields.has("clarify"),
    approve: fields.getAll("approve"),
    budget: budgetOf(form),
  };
}

/** Options outlast a question and are folded away, so any that is not the default is named on the fold. */
function changedOptions(form) {
  return [...form.querySelectorAll("#options input")].flatMap((input) => {
    if (input.type === "checkbox") return input.checked === input.defaultChecked ? [] : input.dataset.changed;
    if (input.type === "number")
      return input.value ? `${input.value} ${input.labels[0].textContent.toLowerCase()}` : [];
    return input.value.trim() || [];
  });
}

function setup({ analyst, models, default_providers }) {
  const searches = `Searches ${default_providers.join(" and ") || "nothing"} by default.`;
  if (analyst === "model") {
    const names = [...new Set(Object.values(models))].join(", ");
    return h("p", { class: "hint" }, "Written by ", h("b", {}, names), `. ${searches}`);
  }
  const code = (text) => h("code", {}, text);
  return h(
    "p",
    { class: "notice" },
    h("b", {}, "No model is configured, "),
    "so you get a digest of quoted sentences. For a written report, set ",
    [code("OPENAI_API_KEY"), ", or ", code("OPENAI_BASE_URL"), " and ", code("RESEARCH_MODEL")],
    [" for a server of your own, and restart ", code("deepresearch serve"), `. ${searches}`],
  );
}

function providerChoice(name, checked) {
  const box = h("input", { type: "checkbox", name: "providers", value: name, checked });
  return h("label", { class: "choice" }, box, name);
}
