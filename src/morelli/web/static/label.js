// The editor of one text, which is also a step of the review queue. Texts are kept in the collection.
import { Follower, element, refresh, request, stored } from "./following.js";
import { author } from "./texts.js";

const GLANCE = 500; // ms, before which a key was meant for the text before, and approves nothing
const byId = (id) => document.getElementById(id);
const form = byId("editor");
const [box, asked, { onward }] = [form.text, JSON.parse(form.dataset.asked), form.dataset];
let base; // the version that the words in the box began from
let acting = false;

const isEdited = () => box.value !== base.text;

/** Words that are not saved stay in the box, with the version that they began from. */
function show() {
  if (!base || !isEdited()) {
    base = JSON.parse(form.querySelector("[data-base]").dataset.base);
    if (box.value !== base.text) box.value = base.text;
  }
  showEdit();
}

function showEdit() {
  const count = box.value.split(/\s+/).filter(Boolean).length;
  byId("words").textContent = `${count} ${count === 1 ? "word" : "words"}`;
  const told = isEdited() ? "Not saved yet." : base.version ? "Saved in the collection." : "";
  if (byId("saved").textContent !== told) byId("saved").textContent = told;
  byId("outdated")?.toggleAttribute("hidden", !isEdited());
}

async function reload() {
  await refresh("standing", "undoing", "beside");
  show();
}

/** Throws unless it is saved. An edit that came too late is kept too, and shown beside the other. */
async function save({ approve = false, text = box.value } = {}) {
  const [typed, began] = [box.value, { based_on: base.version, was_approved: base.status === "approved" }];
  try {
    base = await (await request("/api/texts", "POST", { ...asked, ...began, text, approve, author: author() })).json();
  } catch (error) {
    if (error.status !== 409) throw Object.assign(error, { message: `It is not saved. ${error.message}` });
    base.text = box.value;
    location.replace(addressWith(error.said.version));
    throw error;
  }
  if (box.value === typed && typed !== base.text) box.value = base.text;
  byId("conflict")?.remove();
  history.replaceState(null, "", addressWith(null));
}

function addressWith(mine) {
  const address = new URL(location.href);
  if (mine) address.searchParams.set("mine", mine);
  else address.searchParams.delete("mine");
  return address;
}

async function saveEdit() {
  if (!isEdited() || !box.value.trim()) return;
  await save();
  await reload();
}

/** One at a time, so that a key that is pressed twice decides once. */
async function act(action) {
  if (acting) return;
  acting = true;
  follower.warn("");
  await action().catch((error) => follower.warn(error.message));
  acting = false;
}

async function leave(go) {
  await saveEdit();
  base.text = box.value;
  go();
}

function check() {
  return follower.start("/api/checks", { ...asked, text: base.text });
}

/** The file gives the sources of its very words, so a changed text is checked first. */
async function download() {
  if (!document.querySelector("#checked[data-whole]") && !(await check())) return;
  const file = await (await request(`/api/texts/${base.version}/text.docx`)).blob();
  const link = Object.assign(element("a", ""), { href: URL.createObjectURL(file), download: `${asked.style}-${asked.item}.docx` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const follower = new Follower("writing", ["draft", "check", "word"].map(byId), {
  async onDone({ kind, result }) {
    await reload();
    const failed = result.sentences.filter((sentence) => sentence.support === "unsupported").length;
    if (!result.text) follower.warn(result.notes.join(" "));
    else if (kind === "check") follower.say(failed ? `Not borne out: ${failed} of ${result.sentences.length}.` : "Each claim has passed its check.");
    else follower.say(box.value === result.text ? "Drafted." : "Your text stays in the box. The model's draft is below.");
  },
});

// What a model does is not waited for, so that the text can be saved meanwhile.
const afterSaving = (start) => () => saveEdit().then(() => void start().catch((error) => follower.warn(error.message)));
const ACTIONS = {
  save: () => save().then(reload),
  skip: () => leave(() => location.assign(onward)),
  back: () => leave(() => history.back()),
  draft: afterSaving(() => follower.start("/api/drafts", asked)),
  check: afterSaving(check),
  word: afterSaving(download),
  async approve() {
    await save({ approve: true });
    await (onward ? ACTIONS.skip() : reload());
  },
};

/** The button goes when the page is refreshed, and so the box takes the focus. */
async function choose({ text, version, delete: address }) {
  await saveEdit();
  if (address) await request(address, "DELETE");
  else if (Number(version) !== base.version) await save({ text });
  history.replaceState(null, "", addressWith(null));
  await reload();
  byId("conflict")?.remove(); // only now, since until then a further press would be dropped
  box.focus();
}

document.addEventListener("click", (event) => {
  const pressed = event.target.closest("button, a[href]:not([href^='#'])");
  if (!pressed || event.detail > 1) return;
  if (pressed.id in ACTIONS) act(ACTIONS[pressed.id]);
  else if (pressed.matches("[data-text], [data-delete]")) act(() => choose(pressed.dataset));
  else if (pressed.href && isEdited() && !(event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    act(() => leave(() => location.assign(pressed.href)));
  }
});
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.repeat || event.altKey || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "Enter") act(ACTIONS.approve);
  } else if (target.matches("input, textarea")) {
    if (key !== "Escape" && !(key === "Enter" && target !== box)) return;
    event.preventDefault();
    byId("approve").focus();
  } else if (onward && key.toLowerCase() === "e") {
    event.preventDefault();
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
  } else if (onward && key.length === 1) {
    const isSeen = performance.now() > GLANCE && document.querySelector(".object img")?.complete !== false;
    const action = { a: isSeen && ACTIONS.approve, s: ACTIONS.skip, b: ACTIONS.back }[key.toLowerCase()];
    if (action) event.preventDefault();
    if (action) act(action);
  }
});
box.addEventListener("input", showEdit);
addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
// A phone may close a page that is out of sight without asking.
document.addEventListener("visibilitychange", () => {
  if (document.hidden && base.status !== "approved") act(saveEdit);
});

show();
box.readOnly = false;
byId("conflict")?.focus();

// An earlier release kept edits in the browser alone. One is offered until the item has a text.
const left = stored("localStorage", `label:${form.dataset.key}`).read().text;
if (left && !base.version) {
  box.value = left;
  showEdit();
  follower.say("This browser still held this text. Save it to keep it in the collection.");
}
