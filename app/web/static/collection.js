// A collection, or the server's own folder: its files with their warnings, which of them are ticked, and adding and deleting.

import { button, problemLine } from "./actions.js";
import { get, orIfGone, request } from "./api.js";
import { fill, h } from "./dom.js";
import { count } from "./words.js";

export const FOLDER = "docs";
const LISTED_AT_ONCE = 10;

export class Collection {
  /** Null until the server has listed them. */
  #files = null;
  #loading = Promise.resolve();

  constructor(name, { isDefault, onChange, onDeleted }) {
    Object.assign(this, { name, onChange, onDeleted });
    this.isFolder = name === FOLDER;
    this.path = this.isFolder ? "folder" : `collections/${encodeURIComponent(name)}`;
    /** True for all its files, present and future; or some files' names; or null. */
    this.ticks = JSON.parse(sessionStorage.getItem(`ticks:${name}`) ?? (isDefault ? "true" : "null"));
    this.box = h("input", { type: "checkbox", onchange: () => this.#tick(this.box.checked || null) });
    this.problem = problemLine();
    this.summary = h("summary");
    this.list = h("ul", { onchange: () => this.#tickFromList() });
    this.skipped = h("div");
    this.uploads = h("ul", { "aria-live": "polite" });
    this.fold = h("details", { hidden: true }, this.summary, this.list, this.skipped);
    const remove = this.#button("Delete", name, () => this.#delete()) ?? h("small", {}, "the server's folder");
    const heading = h("div", { class: "row" }, h("label", { class: "choice" }, this.box, h("b", {}, name)), remove);
    this.element = h("li", {}, heading, this.fold, this.uploads, this.problem);
    this.#showTicks();
  }

  tickedFiles() {
    return (this.#files ?? []).map(({ name }) => name).filter((name) => this.#isTicked(name));
  }

  /** In turn, or an earlier answer could replace a later one. */
  load() {
    this.#loading = this.#loading.catch(() => {}).then(() => this.#fetchFiles());
    return this.#loading;
  }

  async #fetchFiles() {
    const isFirst = !this.#files;
    const listing = get(`${this.path}/documents`).catch((error) => orIfGone(error, { documents: [] }));
    const { documents, warnings = [] } = await listing;
    if (isFirst) this.fold.open = documents.length <= LISTED_AT_ONCE;
    fill(this.skipped, warnings.map(warningLine));
    this.#show(documents);
  }

  refresh() {
    return this.load().catch((error) => fill(this.problem, error.message));
  }

  /** Shows the file as on its way, and returns the function that sends it. */
  prepareUpload(file, maxBytes) {
    [...this.uploads.children].find((other) => other.dataset.name === file.name)?.remove();
    const row = h(
      "li",
      { class: "row", "data-name": file.name },
      file.name,
      h("small", { class: "waiting" }, "Reading…"),
    );
    this.uploads.append(row);
    return async () => {
      try {
        const { documents, replaced } = await this.#upload(file, maxBytes);
        const [{ name, warnings }] = documents;
        await this.refresh();
        this.#tick(Array.isArray(this.ticks) ? [...new Set([...this.ticks, name])] : true);
        // The list tells of its warnings too, but a long one is folded away.
        const unseen = this.fold.open && this.#files?.length <= LISTED_AT_ONCE ? [] : warnings;
        if (!replaced.length && !unseen.length) return row.remove();
        const outcome = replaced.length ? "Replaced the file of that name." : "Added.";
        fill(row, file.name, h("small", {}, outcome), unseen.map(warningLine));
      } catch (error) {
        fill(row, file.name, h("small", { class: "problem" }, error.message));
        throw error;
      }
    };
  }

  async #upload(file, maxBytes) {
    if (this.isFolder) throw new Error("The server's folder takes no uploads. Name a collection.");
    if (file.size > maxBytes) throw new Error(`A file may be at most ${Math.floor(maxBytes / 1e6)} MB.`);
    const body = new FormData();
    body.append("file", file);
    return (await request(`${this.path}/documents`, { method: "POST", body })).json();
  }

  #show(files) {
    if (JSON.stringify(files) !== JSON.stringify(this.#files)) {
      const warned = files.filter(({ warnings }) => warnings.length).length;
      const caution = warned > 0 && h("span", { class: "warning" }, ` · ${warned} with warnings`);
      fill(this.summary, files.length ? count(files.length, "file") : "No files", caution);
      fill(
        this.list,
        files.map((file) => this.#row(file)),
      );
    }
    this.#files = files;
    this.fold.hidden = false;
    this.box.disabled = !files.length;
    this.#showTicks();
    if (this.ticks) this.#tickFromList();
  }

  #row(file) {
    const remove = this.#button("Remove", file.name, () => this.#remove(file));
    const choice = h("label", { class: "choice" }, h("input", { type: "checkbox", value: file.name }), file.name);
    return h("li", {}, h("div", { class: "row" }, choice, remove), file.warnings.map(warningLine));
  }

  /** None in the folder, which only the server's operator can change. */
  #button(verb, name, action) {
    if (this.isFolder) return null;
    return Object.assign(button(verb, "quiet", this.problem, action), { ariaLabel: `${verb} ${name}` });
  }

  #isTicked(name) {
    return this.ticks === true || Boolean(this.ticks?.includes(name));
  }

  #tickFromList() {
    const names = [...this.list.querySelectorAll(":checked")].map(({ value }) => value);
    this.#tick(names.length ? names.length === this.#files.length || names : null);
  }

  #tick(ticks) {
    this.ticks = ticks;
    sessionStorage.setItem(`ticks:${this.name}`, JSON.stringify(ticks));
    this.#showTicks();
    this.onChange();
  }

  #showTicks() {
    Object.assign(this.box, { checked: this.ticks === true, indeterminate: Array.isArray(this.ticks) });
    for (const box of this.list.querySelectorAll("input")) box.checked = this.#isTicked(box.value);
  }

  async #remove({ id, name }) {
    if (!confirm(`Remove ${name} from “${this.name}”? This cannot be undone.`)) return;
    await request(`${this.path}/documents/${encodeURIComponent(id)}`, { method: "DELETE" }).catch(orIfGone);
    await this.load();
    this.summary.focus();
  }

  async #delete() {
    if (!confirm(`Delete “${this.name}” with all its files? This cannot be undone.`)) return;
    await request(this.path, { method: "DELETE" }).catch(orIfGone);
    this.#tick(null);
    this.element.remove();
    this.onDeleted();
  }
}

function warningLine({ message }) {
  return h("p", { class: "warning", dir: "auto" }, message);
}
