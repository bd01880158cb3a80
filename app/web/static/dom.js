// Building elements. A string only ever becomes a text node, so nothing from a user, a page or a model is parsed.

const DOUBLE_CLICK_MS = 500;

/** `on…` attributes are listeners. Attributes and children that are false, null or undefined are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes).filter(([, value]) => isPresent(value))) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  // One at a time, since a long document has more parts than a call may have arguments.
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(isPresent)) element.append(child);
  return element;
}

/** A part of the page that is drawn again only when its data changes, so that focus and typing survive a stream. */
export function region(element, draw) {
  let drawn;
  const show = (data) => {
    const state = JSON.stringify(data ?? null);
    if (state !== drawn) fill(element, data ? draw(data) : null);
    drawn = state;
  };
  return { element, show };
}

/** A modal dialog, which is thrown away when it closes. */
export function openDialog(title, ...body) {
  const close = h("button", { type: "button", class: "quiet close", onclick: () => dialog.close() }, "Close");
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  const dialog = h("dialog", attributes, h("h2", { dir: "auto" }, title), body, close);
  showModal(dialog);
  return dialog;
}

/** A click outside closes it, but not the second half of the double click that opened it. */
export function showModal(dialog) {
  document.body.appendChild(dialog).showModal();
  setTimeout(() => dialog.setAttribute("closedby", "any"), DOUBLE_CLICK_MS);
}

/** Only a web address becomes a link. */
export function webLink(url, text) {
  if (!/^https?:\/\//i.test(url)) return h("span", { dir: "auto" }, text);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer", dir: "auto" }, text);
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
