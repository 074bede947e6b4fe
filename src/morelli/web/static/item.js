// Asking about a work. The form keeps what was put into it until that has been answered.
import { Follower, element, refresh, stored } from "./following.js";
import { region, setRegion } from "./viewer.js";

const [form, live, plan, answers, following] = ["ask", "live", "plan", "answers", "after"].map((id) =>
  document.getElementById(id),
);
const { item } = form.dataset;
const words = JSON.parse(live.dataset.words);
const unsent = stored("sessionStorage", `question:${item}`);
let after = null;

function readForm() {
  const read = (row) => ({ goal: row.querySelector("input").value, evidence: row.querySelector("select").value });
  const steps = [...plan.querySelectorAll("li")].map(read);
  return { question: form.question.value, plan: steps.length ? steps : null, region: region(), after };
}

function fillForm(given) {
  form.question.value = given.question ?? "";
  showPlan(given.plan);
  setAfter(given.after);
  setRegion(given.region);
}

function remember() {
  unsent.write(readForm());
}

function setAfter(number) {
  const earlier = document.getElementById(`answer-${number}`);
  after = earlier ? number : null;
  following.hidden = !earlier;
  following.querySelector("span").textContent = earlier?.dataset.question ?? "";
}

function addStep({ goal = "", evidence = "kg-background" }) {
  const row = document.getElementById("step").content.firstElementChild.cloneNode(true);
  row.querySelector("input").value = goal;
  row.querySelector("select").value = evidence;
  row.querySelector("button").addEventListener("click", () => {
    row.remove();
    document.getElementById("add-step").focus();
  });
  plan.querySelector("ol").append(row);
  return row.querySelector("input");
}

function showPlan(steps) {
  plan.querySelector("ol").replaceChildren();
  plan.hidden = !steps;
  steps?.forEach(addStep);
}

/** Only what is new is added, so that a screen reader says each once. */
function extend(list, things, row) {
  list.append(...things.slice(list.children.length).map(row));
}

function showProgress(activity) {
  live.hidden = false;
  live.querySelector("h3").textContent = activity.request.question || "An explanation";
  live.querySelector(".working").textContent = activity.text;
  extend(live.querySelector(".plan"), activity.plan, (step) =>
    element("li", "", `${step.goal} `, element("span", "tag", words[step.evidence])),
  );
  extend(live.querySelector(".steps"), activity.steps, (step) => {
    const tags = [element("span", `tag ${step.support}`, step.support), " ", element("span", "tag", words[step.basis])];
    return element("li", step.support, element("p", "", step.text), ...tags);
  });
}

async function showAnswer({ request, result }) {
  await refresh("answers");
  const now = readForm();
  const isUntouched = Object.keys(now).every((key) => JSON.stringify(now[key]) === JSON.stringify(request[key]));
  if (isUntouched) fillForm({ region: now.region });
  follower.say(result.answer.abstained ? "There is no answer. The reason is below." : "Answered.");
  // Someone who is already typing the next question keeps their place.
  if (isUntouched || !document.activeElement.matches("input, textarea")) {
    document.getElementById(`answer-${result.id}`)?.focus({ preventScroll: true });
  }
}

function clearProgress() {
  live.hidden = true;
  for (const list of live.querySelectorAll("ol")) list.replaceChildren();
}

const explain = document.getElementById("explain");
const follower = new Follower("answering", [form.querySelector("button.main"), explain], {
  onProgress: showProgress,
  onDone: showAnswer,
  onEnd: clearProgress,
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const asked = readForm();
  const extra = (asked.plan?.length ?? 0) - plan.dataset.longest;
  if (!asked.question.trim()) follower.warn("The question is empty.");
  else if (extra > 0) follower.warn(`A plan has up to ${plan.dataset.longest} steps. Remove ${extra}.`);
  else follower.start("/api/ask", { item, ...asked, wait: false });
});
form.question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
answers.addEventListener("click", (event) => {
  const button = event.target.closest("[data-follow], [data-edit]");
  if (!button) return;
  const given = button.closest(".answer").dataset;
  if ("follow" in button.dataset) {
    fillForm({ question: form.question.value, after: Number(given.number), region: JSON.parse(given.region) });
  } else {
    const [steps, part, earlier] = [given.plan, given.region, given.after].map((text) => JSON.parse(text));
    fillForm({ question: given.question, plan: steps, region: part, after: earlier });
  }
  (plan.querySelector("input") ?? form.question).focus();
});
explain.addEventListener("click", () => follower.start("/api/ask", { item, wait: false }));
following.querySelector("button").addEventListener("click", () => {
  setAfter(null);
  form.question.focus();
});
document.getElementById("add-step").addEventListener("click", () => addStep({}).focus());
document.getElementById("drop-plan").addEventListener("click", () => {
  showPlan(null);
  form.question.focus();
});
for (const kind of ["input", "click"]) form.addEventListener(kind, remember);
fillForm(unsent.read());
