// Reading and saving an item's class.
import { exchange } from "./common.js";

export function standingOf(item) {
  return exchange("GET", `/api/review/items/${encodeURIComponent(item)}`);
}

// `place` carries the item and the label that was seen on it. A null label undoes.
export async function saveClass(place, label) {
  const item = await exchange("POST", "/api/labels", { item: place.dataset.item, label, seen: place.dataset.seen || null });
  place.dataset.seen = item.label ?? "";
  return item;
}

// The focus is on the button that changes nothing, so a key that was typed ahead does no harm.
export function agrees(question, yes) {
  const [dialog, text, form, no, go] = ["dialog", "p", "form", "button", "button"].map((tag) => document.createElement(tag));
  [text.textContent, no.textContent, go.textContent, go.value] = [question, "Go back", yes, "yes"];
  Object.assign(form, { method: "dialog", className: "tools" }).append(no, go);
  Object.assign(dialog, { role: "alertdialog", ariaLabel: question, className: "question" }).append(text, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((answer) => dialog.addEventListener("close", () => (dialog.remove(), answer(dialog.returnValue === "yes"))));
}

// A typed class as the collection spells it, or null if it is new and was not meant to be.
export async function classMeant(typed) {
  const { classes, meant } = await exchange("GET", `/api/classes?label=${encodeURIComponent(typed)}`);
  const names = Object.keys(classes);
  const known = names.length ? ` The classes are ${names.slice(0, 12).join(", ")}${names[12] ? " and others" : ""}.` : "";
  return names.includes(meant) || (await agrees(`“${meant}” is not a class yet.${known}`, "Make it a new class")) ? meant : null;
}
