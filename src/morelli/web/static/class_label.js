// The form that corrects the class of an item, or of a source that was sent with a run.
import { classMeant, saveClass, standingOf } from "./classes.js";
import { exchange } from "./common.js";

const place = document.getElementById("class-label");
const [input, undo, told, trouble] = ["input", "[data-undo]", "[role=status]", "[role=alert]"].map((s) => place.querySelector(s));
let isBusy = false;

async function save(typed) {
  if (isBusy) return;
  isBusy = true;
  [told.textContent, trouble.textContent] = ["Saving…", ""];
  try {
    const { run, rank } = place.dataset;
    const label = typed && (await classMeant(typed));
    if (typed && !label) return void ([isBusy, told.textContent] = [false, "Not saved."]);
    await (run ? exchange("POST", `/api/runs/${run}/labels`, { rank: Number(rank), label }) : saveClass(place, label));
    // The label also stands in the record and in links, which the server draws.
    sessionStorage.setItem("class saved", place.dataset.item);
    location.reload();
  } catch (error) {
    const now = error.status === 409 && (await standingOf(place.dataset.item).catch(() => null));
    if (now) place.dataset.seen = now.label ?? "";
    const advice = now ? ` It is now ${now.label ?? "unlabelled"}: do it again to change that.` : "";
    [told.textContent, trouble.textContent] = ["", `Not saved. ${now ? "It was changed elsewhere." : error.message}${advice}`];
    isBusy = false;
  }
}

place.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  save(input.value);
});
undo.addEventListener("click", () => save(null));
place.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

if (sessionStorage.getItem("class saved") === place.dataset.item) {
  sessionStorage.removeItem("class saved");
  told.textContent = place.dataset.seen ? `Saved: it is ${place.dataset.seen}.` : "Saved: it has no class.";
  input.focus();
}
