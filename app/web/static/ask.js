// The form that starts a job.

import { attempt, FieldError } from "./actions.js";
import { get } from "./api.js";
import { budgetFields, budgetOf } from "./budget.js";
import { FOLDER } from "./collection.js";
import { Columns } from "./columns.js";
import { Documents } from "./documents.js";
import { fill, h } from "./dom.js";
import { JOBS } from "./jobs.js";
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
  const columns = new Columns(form.querySelector("#columns"));
  const show = () => showChoices(form, documents);
  const documents = new Documents(form.querySelector("#documents"), {
    names,
    defaults,
    limits: info.limits,
    onChange: show,
  });
  const submit = attempt(form.querySelector("#refusal"), async () => {
    const address = await start(form, documents, columns);
    form.elements.query.value = "";
    save();
    location.assign(address);
  });
  form.addEventListener("submit", submit);
  form.addEventListener("input", show);
  offerFile(form, show);
  show();
  submitOnEnter(form.elements.query, () => !jobOf(form).takesFile);
  form.elements.query.focus();
  documents.openIfLinked();
}

function jobOf(form) {
  return JOBS[form.elements.job.value];
}

function fileOf(form) {
  return jobOf(form).takesFile ? form.elements.given.files[0] : undefined;
}

async function start(form, documents, columns) {
  const [job, file] = [jobOf(form), fileOf(form)];
  if (!file && !form.elements.query.value.trim()) throw new FieldError("query", job.missing);
  const { collections, files } = await documents.chosen();
  const fields = new FormData(form);
  const providers = [...fields.getAll("providers"), ...collections];
  if (!providers.length && !job.needsNoProvider) throw new Error("Tick at least one provider, or add a document.");
  const shared = {
    providers,
    documents: files,
    language: fields.get("language").trim() || null,
    budget: budgetOf(form),
  };
  return job.start({ fields, file, columns }, shared);
}

function showChoices(form, documents) {
  const [job, file, { query }] = [jobOf(form), fileOf(form), form.elements];
  for (const part of form.querySelectorAll("[data-jobs]")) {
    part.hidden = !part.dataset.jobs.split(" ").includes(form.elements.job.value);
  }
  Object.assign(query, { placeholder: job.placeholder, hidden: Boolean(file) });
  form.querySelector(".own-file button").hidden = !file;
  const places = [...new FormData(form).getAll("providers"), ...documents.describe()];
  const texts = {
    h1: job.heading,
    ".lead": job.lead,
    "[for=query]": job.label,
    "[type=submit]": job.submit,
    "#documents summary small": places.join(" · ") || "nothing is ticked",
    "#options summary small": changedOptions(form).join(" · "),
  };
  for (const [selector, text] of Object.entries(texts)) fill(form.querySelector(selector), text);
}

/** A file that is dropped on the box is the job's own. Anywhere else, it is a document to search. */
function offerFile(form, onChange) {
  const { given, query } = form.elements;
  const onDrag = (event) => {
    if (!jobOf(form).takesFile || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type !== "drop") return;
    const first = new DataTransfer();
    first.items.add(event.dataTransfer.files[0]);
    given.files = first.files;
    onChange();
  };
  for (const type of ["dragover", "drop"]) form.querySelector(".composer").addEventListener(type, onDrag);
  form.querySelector(".own-file button").addEventListener("click", () => {
    given.value = "";
    onChange();
    query.focus();
  });
}

/** Options outlast a question and are folded away, so any that is not the default is named on the fold. */
function changedOptions(form) {
  return [...form.querySelectorAll("#options > :not([hidden]) input")].flatMap((input) => {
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
