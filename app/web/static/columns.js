// The columns of a new table, each a name, a type and what is meant.

import { FieldError } from "./actions.js";
import { h } from "./dom.js";

const SAVED = "form:columns";
const TYPES = {
  Text: { type: "string" },
  Number: { type: "number" },
  "Yes or no": { type: "boolean" },
  Date: { type: "string", format: "date" },
  List: { type: "array", items: { type: "string" } },
};

export class Columns {
  #made = 0;

  constructor(element) {
    this.list = h("ol", { oninput: () => this.#save() });
    for (const column of JSON.parse(sessionStorage.getItem(SAVED)) ?? [{}]) this.#add(column);
    const onclick = () => this.#add({}).querySelector("input").focus();
    element.append(this.list, h("button", { type: "button", class: "quiet", onclick }, "Add a column"));
  }

  /** By name. A line that is left empty is no column. */
  schemas() {
    const schemas = new Map();
    for (const { field, name, type, description } of this.#filled()) {
      if (!name) throw new FieldError(field, "Give this column a name.");
      if (schemas.has(name)) throw new FieldError(field, "Another column has this name.");
      schemas.set(name, { ...TYPES[type], ...(description && { description }) });
    }
    if (!schemas.size) throw new FieldError(this.list.querySelector("input").id, "Name at least one column to find.");
    return Object.fromEntries(schemas);
  }

  #filled() {
    const columns = [...this.list.children].map((line) => {
      const [name, type, description] = [...line.querySelectorAll("input, select")].map(({ value }) => value.trim());
      return { field: line.querySelector("input").id, name, type, description };
    });
    return columns.filter(({ name, description }) => name || description);
  }

  #save() {
    const columns = this.#filled();
    sessionStorage.setItem(SAVED, JSON.stringify(columns.length ? columns : null));
  }

  #add({ name, type, description }) {
    const options = Object.keys(TYPES).map((each) => h("option", { selected: each === type }, each));
    const box = (label, value, placeholder, id) =>
      h("input", { "aria-label": label, value, placeholder, id, dir: "auto", onkeydown: notSubmitting });
    return this.list.appendChild(
      h(
        "li",
        {},
        box("Column", name, "Revenue", `column-${++this.#made}`),
        h("select", { "aria-label": "Type" }, options),
        box("What is meant", description, "In 2023, in millions of dollars"),
      ),
    );
  }
}

/** Or Enter would start the table before its columns are all there. */
function notSubmitting(event) {
  if (event.key === "Enter") event.preventDefault();
}
