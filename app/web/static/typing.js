// Forms: Enter sends, and what was typed or ticked outlives a reload.

/** Restores the form's named fields, and saves them at each change. Returns a function that saves them now. */
export function keepForm(form, name) {
  const key = `form:${name}`;
  const fields = [...form.querySelectorAll("[name]")].map((field) =>
    field.type === "checkbox" ? [`${field.name}=${field.value}`, field, "checked"] : [field.name, field, "value"],
  );
  const saved = JSON.parse(sessionStorage.getItem(key)) ?? {};
  for (const [id, field, property] of fields) field[property] = saved[id] ?? field[property];
  const save = () => {
    const values = fields.map(([id, field, property]) => [id, field[property]]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(values)));
  };
  form.addEventListener("input", save);
  return save;
}

export function submitOnEnter(box, isWanted = () => true) {
  box.addEventListener("keydown", (event) => {
    // In Chinese and Japanese, Enter also picks a candidate; Safari tells so only by the key code.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || isComposing || !isWanted()) return;
    event.preventDefault();
    box.form.requestSubmit(box.form.querySelector("[type=submit]"));
  });
}
