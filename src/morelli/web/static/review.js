// One key for each label, with undo. A key labels only an image that can be seen.
import { classMeant, saveClass, standingOf } from "./classes.js";
import { exchange } from "./common.js";

const [list, bar, undo, told, more, halt, retry, drop] = ["doubts", "bar", "undo", "told", "more", "halt", "retry", "drop"].map((id) =>
  document.getElementById(id),
);
const waiting = []; // of {card, label}, the first being sent; a null label undoes
const undoable = []; // cards, once for each label that is stored or waiting
let current = null;
let keys = null; // as the last save gave them

function choose(card) {
  (card ?? more).focus({ preventScroll: true });
  (card ?? more).scrollIntoView({ block: "nearest" });
  if (card && !isOnScreen(card)) card.scrollIntoView({ block: "start" });
}

function isOnScreen(card) {
  const { top, bottom, height } = card.querySelector(".large").getBoundingClientRect();
  const [upper, lower] = [bar.getBoundingClientRect().bottom, innerHeight];
  return Math.min(bottom, lower) - Math.max(top, upper) >= 0.6 * Math.min(height, lower - upper);
}

function mark(card, text, kind) {
  Object.assign(card.querySelector("[data-stored]"), { textContent: text, hidden: !text, className: `tag ${kind}` });
  for (const button of card.querySelectorAll("[data-label]")) {
    button.setAttribute("aria-pressed", kind === "verified" && button.dataset.label === card.dataset.seen);
  }
}

function markAsStored(card) {
  const isMine = undoable.includes(card);
  mark(card, isMine ? `stored as ${card.dataset.seen}` : "", isMine ? "verified" : "");
}

// A new class joins every card, under the key that the server gave it.
function offerClasses() {
  for (const choices of keys ? list.querySelectorAll(".choices") : []) {
    const buttons = [...choices.querySelectorAll("[data-label]")];
    for (const gone of buttons.filter(({ dataset }) => keys[dataset.label] !== Number(dataset.key))) {
      [gone.nextElementSibling.nextElementSibling, gone.nextElementSibling, gone].forEach((cell) => cell.remove());
    }
    for (const [label, key] of Object.entries(keys)) {
      if (buttons.some((button) => button.isConnected && button.dataset.label === label)) continue;
      const [button, kbd, ...cells] = ["button", "kbd", "span", "span"].map((tag) => document.createElement(tag));
      Object.assign(button.dataset, { label, key });
      button.setAttribute("aria-pressed", false);
      kbd.textContent = key;
      button.append(...(key < 10 ? [kbd, " "] : []), label);
      choices.append(button, ...cells);
    }
  }
}

// The card in hand and those before it stay, so that nothing changes under a key.
async function fetchSuggestions() {
  list.toggleAttribute("data-suggesting", true);
  try {
    const fresh = await exchange("GET", "/review", undefined, 0);
    const cards = [...list.children];
    const last = cards.findLastIndex((card) => card === current || card.dataset.touched);
    const staying = new Set(cards.slice(0, last + 1).map((card) => card.dataset.item));
    cards.slice(last + 1).forEach((card) => card.remove());
    list.append(...[...fresh.querySelectorAll(".doubt")].filter((card) => !staying.has(card.dataset.item)));
    offerClasses();
    told.textContent += " The next images come with suggestions.";
  } catch {
    list.toggleAttribute("data-suggesting", false); // the next save tries again
  }
}

function enqueue(card, label) {
  card.dataset.touched = true;
  label === null ? undoable.pop() : undoable.push(card);
  undo.disabled = !undoable.length;
  mark(card, label === null ? "undoing…" : `saving ${label}…`, "unchecked");
  choose(label === null ? card : card.nextElementSibling);
  if (waiting.push({ card, label }) === 1) send();
}

// One after another, however fast the keys come, and none after one that fails.
async function send() {
  while (waiting.length) {
    const { card, label } = waiting[0];
    let item;
    try {
      item = await saveClass(card, label);
    } catch (error) {
      const now = error.status === 409 && (await standingOf(card.dataset.item).catch(() => null));
      // As when only the reply to an earlier try was lost.
      if (!(now && now.by_person && now.label === label)) return stop(error, now);
      card.dataset.seen = label;
    }
    waiting.shift();
    keys = item?.keys ?? keys;
    offerClasses();
    if (!waiting.some((other) => other.card === card)) markAsStored(card);
    told.textContent = `${label === null ? "Undone" : "Stored"}: ${card.dataset.item} is ${card.dataset.seen || "unlabelled"}.`;
    if (item?.can_suggest && !list.hasAttribute("data-suggesting")) fetchSuggestions();
  }
}

function stop(error, now) {
  const [{ card, label }, later] = [waiting[0], waiting.length - 1];
  const title = `${label === null ? "Not undone" : `Not saved as ${label}`}: ${card.dataset.item}`;
  const rest = later ? ` ${later} later ${later === 1 ? "change waits" : "changes wait"} behind it.` : "";
  const reason = now ? `It was changed elsewhere, and is now ${now.label ?? "unlabelled"}.` : error.message;
  document.getElementById("halt-title").textContent = told.textContent = title;
  document.getElementById("halt-reason").textContent = reason + rest;
  // To undo over another's label would take back theirs.
  Object.assign(retry, { textContent: now ? `Change it to ${label}` : "Try again", hidden: Boolean(now) && label === null });
  drop.textContent = now ? "Leave it as it is" : later ? "Discard them all" : "Discard it";
  const resume = () => {
    halt.close();
    undo.disabled = !undoable.length;
    send();
  };
  retry.onclick = () => {
    if (now) card.dataset.seen = now.label ?? "";
    resume();
    choose(waiting.at(-1).label === null ? waiting.at(-1).card : waiting.at(-1).card.nextElementSibling);
  };
  drop.onclick = () => {
    now ? yieldTo(card, now.label) : discard();
    resume();
    choose(card);
  };
  mark(card, "not saved", "unsupported");
  choose(card);
  halt.showModal();
  halt.focus(); // on no button, so that a key which was meant for an image decides nothing
}

function yieldTo(card, label) {
  card.dataset.seen = label ?? "";
  waiting.splice(0, Infinity, ...waiting.filter((change) => change.card !== card));
  undoable.splice(0, Infinity, ...undoable.filter((other) => other !== card));
  mark(card, label ? `labelled ${label} elsewhere` : "unlabelled elsewhere", "unchecked");
}

function discard() {
  const changes = waiting.splice(0).reverse();
  for (const { card, label } of changes) label === null ? undoable.push(card) : undoable.pop();
  for (const { card } of changes) markAsStored(card);
}

function labelByKey(key) {
  if (!current || !isOnScreen(current)) {
    const visible = [...list.children].find((card) => isOnScreen(card) && !card.dataset.touched);
    visible?.focus({ preventScroll: true });
    told.textContent = `Nothing was labelled. ${visible ? `${visible.dataset.item} is now chosen: press again to label it.` : "Choose an image first."}`;
    return;
  }
  const label = key === "enter" ? current.dataset.suggested : current.querySelector(`[data-key="${key}"]`)?.dataset.label;
  if (!current.querySelector(".large img").naturalWidth) told.textContent = "Nothing was labelled: the image has not loaded.";
  else if (label) enqueue(current, label);
}

document.addEventListener("focusin", ({ target }) => {
  if (target !== undo) current = target.closest(".doubt");
  for (const card of list.children) card.classList.toggle("current", card === current);
});

list.addEventListener("click", (event) => {
  const button = event.target.closest("[data-label]");
  // The page moves on after the first click of two, and the second would meet another image.
  if (button && event.detail < 2) enqueue(button.closest(".doubt"), button.dataset.label);
});

list.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [form, input] = [event.target, event.target.querySelector("input")];
  if (input.readOnly || !input.value.trim()) return;
  input.readOnly = true;
  const label = await classMeant(input.value).catch((error) => void (told.textContent = `Nothing was labelled. ${error.message}`));
  input.readOnly = false;
  if (!label) return input.select();
  form.reset();
  enqueue(form.closest(".doubt"), label);
});

undo.addEventListener("click", () => undoable.length && enqueue(undoable.at(-1), null));
halt.addEventListener("cancel", (event) => event.preventDefault());
// A browser lets a second Escape through, and the changes would then wait unseen.
halt.addEventListener("close", () => waiting[0]?.card.querySelector("[data-stored].unsupported") && halt.showModal());
for (const button of [retry, drop]) button.addEventListener("click", () => waiting[0] && mark(waiting[0].card, "saving…", "unchecked"));
addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.repeat && key === "enter") return event.preventDefault();
  if (key === "escape" && event.target.matches(".doubt input")) {
    event.target.form.reset();
    return choose(current);
  }
  if (document.querySelector("dialog[open]") || event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "j") choose(current ? current.nextElementSibling : list.querySelector(".doubt:not([data-touched])"));
  else if (key === "k") choose(current ? (current.previousElementSibling ?? current) : list.lastElementChild);
  else if (event.repeat) return;
  else if (key === "u") undo.click();
  else if (key === "n" && current) {
    event.preventDefault();
    current.querySelector("input").focus();
  } else if (/^[1-9]$/.test(key) || (key === "enter" && !event.target.matches("a, button"))) {
    event.preventDefault(); // or Enter would also press what the focus moves to
    labelByKey(key);
  }
});

// A reload brings other images, so the earlier place on the page means nothing.
history.scrollRestoration = "manual";
choose(list.firstElementChild);
