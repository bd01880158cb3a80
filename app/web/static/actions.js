// Running what a button asks for: once, never by a stray click, and with any failure told in plain words where it arose.

import { h } from "./dom.js";

const CONTROLS = "button, a, summary, label";

/** A fault that the person can mend in `field`, which is the name of a form's control. */
export class FieldError extends Error {
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

/** A place for the reason why an action failed. */
export function problemLine() {
  return h("p", { class: "problem", role: "alert" });
}

/** A listener that runs `action` once at a time. It says why that failed beside the field at fault, or in `problem`. */
export function attempt(problem, action) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const control = event.submitter ?? event.currentTarget;
    const form = control.form;
    busy = true;
    problem.textContent = "";
    for (const field of form?.querySelectorAll("[aria-invalid]") ?? []) field.dispatchEvent(new Event("mended"));
    control.setAttribute("aria-busy", "true");
    try {
      await action(event);
    } catch (error) {
      const field = error.field && form?.elements.namedItem(error.field);
      if (field instanceof Element) blame(field, error.message);
      else problem.textContent = error.message;
    } finally {
      busy = false;
      control.removeAttribute("aria-busy");
    }
  };
}

export function button(text, style, problem, action) {
  return h("button", { type: "button", class: style, onclick: attempt(problem, action) }, text);
}

export function copyButton(text, style, problem, link) {
  return button(text, style, problem, async ({ target }) => {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    if (!navigator.clipboard) return prompt("Copy this link:", link);
    await navigator.clipboard.writeText(link);
    target.textContent = "Copied";
    setTimeout(() => target.replaceChildren(text), 2000);
  });
}

/** The first click of two may move the page, and the second was never meant for what then lies under the pointer. */
export function ignoreStrayClicks() {
  let first;
  const onClick = (event) => {
    const control = event.target.closest?.(CONTROLS);
    if (event.detail < 2) first = control;
    else if (control && control !== first) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", onClick, { capture: true });
}

function blame(field, message) {
  const line = h("p", { class: "problem", role: "alert", id: `${field.name || field.id}-problem` }, message);
  const mend = () => {
    line.remove();
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  };
  (field.closest("label") ?? field).after(line);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", line.id);
  for (const type of ["input", "mended"]) field.addEventListener(type, mend, { once: true });
  field.closest("details")?.setAttribute("open", "");
  field.focus();
  line.scrollIntoView({ block: "nearest" });
}
