// The one place for documents: adding files, and choosing among the collections.

import { Collection } from "./collection.js";
import { count } from "./words.js";

const MAX_NAMED_FILES = 1000;

export class Documents {
  #collections = new Map();
  #queue = Promise.resolve();
  #uploading = 0;
  #refused = [];

  constructor(fold, { names, defaults, limits, onChange }) {
    Object.assign(this, { fold, defaults, limits, onChange });
    this.target = fold.querySelector("#collection");
    for (const name of names) this.#collection(name);
    const picker = fold.querySelector("[type=file]");
    picker.addEventListener("change", () => {
      this.#add([...picker.files]);
      picker.value = "";
    });
    this.target.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or naming a collection would start the research
      picker.focus();
    });
    fold.addEventListener("toggle", () => fold.open && this.#collections.forEach((each) => void each.refresh()));
    onFilesDropped(fold, (files) => this.#add(files));
    addEventListener("hashchange", () => this.openIfLinked());
    addEventListener("beforeunload", (event) => this.#uploading && event.preventDefault());
  }

  openIfLinked() {
    if (location.hash !== `#${this.fold.id}`) return;
    this.fold.open = true;
    this.fold.querySelector("summary").focus();
    history.replaceState(null, "", location.pathname); // so that the link works again
  }

  describe() {
    return this.#ticked().map(({ name, ticks }) =>
      ticks === true ? name : `${count(ticks.length, "file")} of ${name}`,
    );
  }

  /** Once the uploads under way have ended. `files` is null where whole collections are meant. */
  async chosen() {
    const known = this.#refused.length;
    while (this.#uploading) await this.#queue;
    const refused = this.#refused.slice(known).join(", ");
    if (refused) throw new Error(`${refused} could not be added, so nothing was started. Press again to go on anyway.`);
    const ticked = this.#ticked();
    await Promise.all(ticked.map((each) => each.load()));
    const empty = ticked.find(({ ticks }) => !ticks);
    if (empty) throw new Error(`There is no file to search in “${empty.name}”, so it has been unticked.`);
    const files = ticked.some(({ ticks }) => ticks !== true) ? ticked.flatMap((each) => each.tickedFiles()) : null;
    if (files?.length > MAX_NAMED_FILES) {
      throw new Error(`Tick whole collections only, or at most ${count(MAX_NAMED_FILES, "file")} in all.`);
    }
    return { collections: ticked.map(({ name }) => name), files };
  }

  #ticked() {
    return [...this.#collections.values()].filter(({ ticks }) => ticks);
  }

  #collection(name) {
    if (!this.#collections.has(name)) {
      const onDeleted = () => {
        this.#collections.delete(name);
        this.fold.querySelector("summary").focus();
      };
      const collection = new Collection(name, {
        isDefault: this.defaults.includes(name),
        onChange: this.onChange,
        onDeleted,
      });
      this.#collections.set(name, collection);
      this.fold.querySelector("#collections").append(collection.element);
      if (!collection.isFolder) this.fold.querySelector("#collection-names").append(new Option(name));
    }
    return this.#collections.get(name);
  }

  /** One request for each file, so that a file that is refused holds up no other. */
  #add(files) {
    this.fold.open = true;
    const collection = this.#collection(this.target.value.trim() || this.target.defaultValue);
    for (const file of files) {
      const upload = collection.prepareUpload(file, this.limits.file_bytes);
      this.#uploading += 1;
      this.#queue = this.#queue
        .then(upload)
        .catch(() => this.#refused.push(file.name))
        .finally(() => this.#uploading--);
    }
  }
}

/** Anywhere on the page, since a near miss would make the browser leave it to open the file. */
function onFilesDropped(target, add) {
  const onDrag = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    target.classList.toggle("dragging", event.type === "dragover");
    if (event.type === "dragover") target.open = true;
    if (event.type === "drop") add([...event.dataTransfer.files]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, onDrag);
}
