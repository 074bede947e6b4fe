// The label editor. The text is kept in the browser at each key, so it outlasts even the server.
import { Follower, element, request, stored } from "./following.js";

const [form, checked, draft, word, swap] = ["editor", "checked", "draft", "word", "swap"].map((id) =>
  document.getElementById(id),
);
const { item, style, key } = form.dataset;
const storage = stored("localStorage", `label:${key}`);
// `earlier` is the text that a draft displaced, and `draft` the id and text of the latest taken.
let kept = storage.read();
let latest = null; // the finished draft or check that is shown

function keep(changes) {
  kept = { ...kept, ...changes };
  const saved = document.getElementById("saved");
  const isSaved = storage.write(kept);
  const told = isSaved ? "Kept in this browser." : "This browser cannot keep it: download it before you leave.";
  if (saved.textContent !== told) Object.assign(saved, { textContent: told, className: isSaved ? "" : "trouble" });
  show();
}

function show() {
  const text = kept.text ?? "";
  if (form.text.value !== text) form.text.value = text;
  const count = text.split(/\s+/).filter(Boolean).length;
  document.getElementById("words").textContent = `${count} ${count === 1 ? "word" : "words"}`;
  swap.hidden = !kept.earlier;
  document.getElementById("outdated").hidden = isChecked();
  checked.classList.toggle("outdated", !isChecked());
}

function isChecked() {
  return latest?.result.text === form.text.value;
}

/** The words at fault come in the order in which they stand in the text. */
function marked(text, faults) {
  const parts = [];
  let rest = text;
  for (const words of faults) {
    const start = rest.indexOf(words);
    if (start < 0) continue;
    parts.push(rest.slice(0, start), element("mark", "", words));
    rest = rest.slice(start + words.length);
  }
  return [...parts, rest];
}

function sentenceRow({ text, support, sources, at_fault: faults, is_claim: isClaim }) {
  const remarks = sources.map((source) => element("p", "quiet", source));
  const tag = isClaim ? element("span", `tag ${support}`, support) : element("span", "tag", "no claim");
  return element("li", support, element("p", "", ...marked(text, faults), " ", tag), ...remarks);
}

function showResult(activity) {
  const { text, sentences, notes } = activity.result;
  if (!text) return follower.warn(notes.join(" "));
  latest = activity;
  if (activity.kind === "draft" && activity.id !== kept.draft?.id) {
    const isOwn = kept.text?.trim() && kept.text !== kept.draft?.text;
    keep({ text, earlier: isOwn ? kept.text : kept.earlier, draft: { id: activity.id, text } });
  } else if (kept.text === undefined) keep({ text });
  checked.querySelector("ol").replaceChildren(...sentences.map(sentenceRow));
  document.getElementById("notes").replaceChildren(...notes.map((note) => element("p", "quiet", note)));
  checked.hidden = false;
  const failed = sentences.filter((sentence) => sentence.support === "unsupported").length;
  follower.say(failed ? `Not borne out: ${failed} of ${sentences.length}.` : "Each claim has passed its check.");
  show();
}

function check() {
  return follower.start("/api/checks", { item, style, text: form.text.value });
}

/** The file gives the sources of its very words, so a changed text is checked first. */
async function download() {
  if (follower.busy) return;
  const wasChecked = isChecked();
  if (!wasChecked && !(await check())) return;
  follower.warn("");
  try {
    const file = await (await request(`/api/activities/${latest.id}/label.docx`)).blob();
    const link = Object.assign(element("a", ""), { href: URL.createObjectURL(file), download: `${style}-${item}.docx` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    if (error.status !== 404 || !wasChecked) return follower.warn(`There is no file yet. ${error.message}`);
    latest = null; // the server has been restarted since the check
    await download();
  }
}

const follower = new Follower("writing", [draft, form.querySelector("button.main"), word], { onDone: showResult });

form.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
form.text.addEventListener("input", () => {
  keep({ text: form.text.value });
  if (!follower.busy) follower.say("");
});
draft.addEventListener("click", () => follower.start("/api/drafts", { item, style }));
word.addEventListener("click", download);
swap.addEventListener("click", () => keep({ text: kept.earlier, earlier: kept.text }));
// Another tab may have the same text open, and must not be overwritten with an older one.
for (const kind of ["storage", "pageshow"]) {
  window.addEventListener(kind, () => {
    kept = { ...kept, ...storage.read() };
    show();
  });
}
show();
