// The page of one upload. The server holds its state and draws it, so a reload loses nothing.
import { complain, follow, partOf, send, showProgress } from "./common.js";
import { onFiles } from "./dropping.js";

const BATCH = { files: 100, bytes: 16 * 2 ** 20 };
const byId = (id) => document.getElementById(id);
const shown = () => byId("upload").dataset;
const api = () => `/api/uploads/${id}`;
const isSealed = () => ["adding", "done", "failed"].includes(shown().status);

let id = shown().id;
const choices = JSON.parse(shown().choices);
const waiting = []; // files that the server has not yet acknowledged
let unsaved = false; // whether the server lacks the latest choices
let changes = 0; // counted, so that a reply which one has overtaken is not drawn
let queue = Promise.resolve();

// One thing at a time. Add stays off until the preview on the page is of everything chosen.
function change(step) {
  const mine = ++changes;
  if (byId("add")) byId("add").disabled = true;
  queue = queue.then(async () => {
    complain(null);
    byId("again").hidden = true;
    try {
      await step?.();
      await sendWaiting();
      if (!id) return;
      if (unsaved) await saveChoices();
      if (mine === changes) await catchUp(mine);
    } catch (error) {
      fail(error);
    }
  });
}

function fail(error) {
  const left = waiting.length ? ` Not yet sent: ${waiting.length.toLocaleString("en")} of the files.` : "";
  complain(new Error(error.message + left));
  byId("again").hidden = false;
  byId("sending").hidden = true;
}

async function saveChoices() {
  const sent = JSON.stringify(choices);
  await send("PUT", `${api()}/choices`, choices);
  unsaved = sent !== JSON.stringify(choices);
}

async function catchUp(mine) {
  let state = await follow(api(), () => false);
  if (state.status === "open" && state.files) state = await (await send("POST", `${api()}/preview`)).json();
  const isBusy = ({ status }) => ["previewing", "adding"].includes(status);
  if (!isBusy(state)) return draw(mine);
  // A table of columns stays while its preview is made again, so that several can be changed.
  if (state.status === "adding" || !document.querySelector(".columns")) {
    await draw(mine);
    // If it ended meanwhile, drawing it again would fold up what the user has just opened.
    if (!isBusy(shown()) && shown().status !== "open") return;
  }
  const watch = (now) => {
    if (mine !== changes) return false;
    const place = byId("working") ?? byId("sending");
    place.hidden = false;
    showProgress(place, { ...now.progress, activity: now.progress.activity || "Reading the files" });
    return isBusy(now);
  };
  // Outside the queue, so that a further drop need not wait for it.
  follow(api(), watch).then((now) => mine === changes && (now.status === "open" ? change() : draw(mine))).catch(fail);
}

async function draw(mine) {
  const fresh = await partOf(`/add/${id}`, "#upload");
  if (mine !== changes) return;
  if (!fresh) throw new Error("This upload cannot be shown. It may have been discarded.");
  const hadFocus = byId("upload").contains(document.activeElement);
  const focused = hadFocus && document.activeElement.id;
  const hasMovedOn = fresh.dataset.status !== shown().status;
  for (const { id: name } of document.querySelectorAll("#upload details[id][open]")) {
    fresh.querySelector(`#${name}`)?.setAttribute("open", "");
  }
  byId("upload").replaceWith(fresh);
  Object.assign(choices, JSON.parse(shown().choices)); // another tab may have changed them
  byId("taking").hidden = isSealed();
  byId("sending").hidden = true;
  if (focused && focused !== "outcome" && byId(focused) && !isSealed()) byId(focused).focus();
  else if (hasMovedOn || hadFocus) {
    // A preview is shown from its top, so that nobody misses the columns that can be private.
    const isPreview = shown().status === "ready";
    byId("outcome").focus({ preventScroll: isPreview });
    if (isPreview && hasMovedOn) (document.querySelector("#unsent li, #trouble:not([hidden])") ?? fresh).scrollIntoView();
  }
}

async function sendWaiting() {
  if (waiting.length && !id) {
    ({ id } = await (await send("POST", "/api/uploads", choices)).json());
    history.replaceState(null, "", `/add/${id}`);
  }
  for (let done = 0; waiting.length; ) {
    byId("sending").hidden = false;
    showProgress(byId("sending"), { activity: "Sending files", done, total: done + waiting.length });
    const batch = nextBatch();
    await sendBatch(batch);
    waiting.splice(0, batch.length);
    done += batch.length;
  }
}

function nextBatch() {
  const batch = [];
  let bytes = 0;
  for (const one of waiting.slice(0, BATCH.files)) {
    bytes += one.file.size;
    if (batch.length && (bytes > BATCH.bytes || one.onClash !== batch[0].onClash)) break;
    batch.push(one);
  }
  return batch;
}

async function sendBatch(batch) {
  const form = new FormData();
  for (const { file, path } of batch) form.append("files", file, path);
  try {
    const reply = await send("POST", `${api()}/files?on_clash=${batch[0].onClash ?? "leave"}`, form);
    const { clashes, refused } = await reply.json();
    refused.forEach(tellUnsent);
    clashes.forEach((path) => askAbout(batch.findLast((one) => one.path === path)));
  } catch (error) {
    if (error.status !== 413) throw error;
    if (batch.length === 1) return tellUnsent(`${batch[0].path}: ${error.message}`);
    for (const one of batch) await sendBatch([one]);
  }
}

function tellUnsent(text) {
  byId("unsent").append(Object.assign(document.createElement("li"), { className: "trouble", textContent: text }));
}

function askAbout(one) {
  const row = byId("clash").content.firstElementChild.cloneNode(true);
  row.firstElementChild.textContent = `This upload already has a different file named ${one.path}.`;
  row.addEventListener("click", ({ target }) => {
    if (!target.value) return;
    row.remove();
    if (target.value !== "leave") change(() => waiting.push({ ...one, onClash: target.value }));
  });
  byId("unsent").append(row);
}

const listed = (names, name, isIn) => [...names.filter((other) => other !== name), ...(isIn ? [name] : [])];

function chosen(control) {
  const { column, was, private: hidden, presumed, choice } = control.dataset;
  if (control.name === "domain") choices.domain = control.value;
  else if (choice !== undefined) choices[control.id] = control.value.trim() || null;
  else if (presumed !== undefined) choices.public = listed(choices.public, hidden, !control.checked);
  else if (hidden !== undefined) choices.private = listed(choices.private, hidden, control.checked);
  else if (control.id === "folders") choices.columns = control.value ? { label: "-" } : {};
  else if (column === undefined) return;
  else {
    if (was && !control.value) choices.columns[was] = "-";
    else if (choices.columns[was] === column) delete choices.columns[was];
    if (control.value) choices.columns[control.value] = column;
    control.dataset.was = control.value;
  }
  unsaved = true;
  change();
}

async function add() {
  try {
    await send("POST", `${api()}/add`, { revision: Number(shown().revision) });
    byId("unsent").replaceChildren();
  } catch (error) {
    if (error.status !== 409) throw error;
    complain(new Error(`${error.message} Look at it again before you add.`));
  }
}

const actions = {
  add() {
    const unanswered = document.querySelector(".domains:not(:has(:checked)) input, #unsent button");
    if (!unanswered) return change(add);
    complain(new Error(unanswered.name ? "Say first what kind of collection it is." : "Say first which of the files to keep."));
    unanswered.focus();
  },
  discard() {
    waiting.length = 0;
    change(async () => {
      await send("DELETE", api());
      id = null;
      location.replace("/add");
    });
  },
};

// An arrow or a letter changes a closed list at once, and a column must not take each field on the way.
let isStepping = false;
function settle({ target }) {
  if (target.matches("[data-column]") && target.value !== target.dataset.was) chosen(target);
}
document.addEventListener("keydown", (event) => {
  isStepping = event.target.matches("[data-column]") && !event.altKey && ![" ", "Enter", "Tab", "F4"].includes(event.key);
  if (event.key === "Enter") settle(event);
});
for (const kind of ["keyup", "pointerdown"]) document.addEventListener(kind, () => (isStepping = false));
document.addEventListener("focusout", settle);
document.addEventListener("change", ({ target }) => isStepping || chosen(target));
document.addEventListener("click", ({ target, detail }) => {
  // The second click of a double one may land on a button that has just been drawn.
  if (!target.matches("button") || detail > 1) return;
  const { leave, forget, replace } = target.dataset;
  if (target.closest("#again")) change();
  else if (leave) change(() => send("DELETE", `${api()}/files?name=${encodeURIComponent(leave)}`));
  else if (forget || replace) {
    if (forget) delete choices.columns[forget];
    else choices.replaces = replace;
    unsaved = true;
    change();
  } else actions[target.id]?.(target);
});
addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());

onFiles((files) => {
  if (isSealed()) return complain(new Error("This upload is closed. Choose “Add more” once it is done."));
  change(async () => (await files).forEach((one) => waiting.push(one)));
});
if (["open", "previewing", "adding"].includes(shown().status)) change();
