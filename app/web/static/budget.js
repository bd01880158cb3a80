// The fields of a budget, for a new run or for one that goes on.

import { FieldError } from "./actions.js";
import { h } from "./dom.js";

const CEILINGS = {
  max_tokens: { label: "Tokens", step: 1 },
  max_cost_usd: { label: "Dollars", step: "any" },
  max_searches: { label: "Searches", step: 1 },
  max_seconds: { label: "Seconds", step: "any" },
};

export function budgetFields(values = {}) {
  const fields = Object.entries(CEILINGS).map(([name, { label, step }]) => {
    const input = h("input", { type: "number", name, min: 0, step, placeholder: "Default", value: values[name] });
    return h("div", {}, h("label", {}, label, input));
  });
  return h("div", { class: "budget" }, fields);
}

export function budgetOf(form) {
  const inputs = Object.keys(CEILINGS).map((name) => form.elements[name]);
  const wrong = inputs.find((input) => !input.validity.valid || input.valueAsNumber === 0);
  if (wrong) throw new FieldError(wrong.name, `Give a ${wrong.step === "1" ? "whole " : ""}number above 0, or none.`);
  return Object.fromEntries(inputs.filter(({ value }) => value).map((input) => [input.name, input.valueAsNumber]));
}

/** Twice each ceiling, as far as the server allows. */
export function doubled(budget, most) {
  const raise = (name) => [name, budget[name] && Math.min(2 * budget[name], most[name] ?? Infinity)];
  return Object.fromEntries(Object.keys(CEILINGS).map(raise));
}
