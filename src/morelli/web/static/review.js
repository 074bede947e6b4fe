// One key for each label, with undo.
import { post } from "./common.js";

const cards = [...document.querySelectorAll(".doubt")];
const [undo, told] = ["undo", "told"].map((id) => document.getElementById(id));
const history = [];
let current = cards[0];
let pending = Promise.resolve();

function move(card, by) {
  current = cards[cards.indexOf(card) + by] ?? card;
  current.focus();
}

// A null label undoes. Requests go one after another, however fast the keys come.
function store(card, label) {
  move(card, label === null ? 0 : 1);
  pending = pending.then(async () => {
    try {
      if (label === null) move((card = history.at(-1)), 0);
      const item = await (await post("/api/labels", { item: card.dataset.item, label })).json();
      label === null ? history.pop() : history.push(card);
      const mine = history.includes(card);
      for (const button of card.querySelectorAll("[data-label]")) {
        button.setAttribute("aria-pressed", mine && button.dataset.label === item.label);
      }
      Object.assign(card.querySelector("[data-stored]"), { textContent: `stored as ${item.label}`, hidden: !mine });
      told.textContent = `${label === null ? "Undone" : "Stored"}: ${item.id} is ${item.label ?? "unlabelled"}.`;
    } catch (error) {
      told.textContent = `Not stored: ${error.message}`;
    }
    undo.disabled = !history.length;
  });
}

for (const card of cards) {
  card.addEventListener("focusin", () => (current = card));
  for (const button of card.querySelectorAll("[data-label]")) {
    button.addEventListener("click", () => store(card, button.dataset.label));
  }
  card.querySelector("form").addEventListener("submit", (event) => {
    event.preventDefault();
    store(card, event.target.querySelector("input").value);
  });
}
undo?.addEventListener("click", () => store(current, null));

document.addEventListener("keydown", (event) => {
  if (!current || event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "j" || key === "k") move(current, key === "j" ? 1 : -1);
  else if (key === "u") pending.then(() => undo.click());
  else if (/^[1-9]$/.test(key)) current.querySelectorAll("[data-label]")[key - 1]?.click();
  else if (key === "enter" && !event.target.matches("a, button") && current.dataset.suggested) {
    store(current, current.dataset.suggested);
  }
});
current?.focus({ preventScroll: true });
