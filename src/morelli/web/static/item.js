// Zooming, asking, and editing a plan.
import { partOf, post } from "./common.js";

const viewer = document.getElementById("viewer");
const [form, live, trouble, plan, answers] = ["ask", "live", "trouble", "plan", "answers"].map((id) =>
  document.getElementById(id),
);
let zoom = 1;

function zoomBy(factor, x = viewer.clientWidth / 2, y = viewer.clientHeight / 2) {
  const next = Math.min(12, Math.max(1, zoom * factor));
  const [left, top] = [viewer.scrollLeft + x, viewer.scrollTop + y].map((at) => (at * next) / zoom);
  viewer.style.setProperty("--zoom", (zoom = next));
  viewer.classList.toggle("zoomed", zoom > 1);
  viewer.scrollTo(left - x, top - y);
}

if (viewer) {
  let dragged = false;
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoomBy(Number(button.dataset.zoom)));
  }
  viewer.addEventListener("keydown", ({ key }) => zoomBy({ "+": 1.6, "=": 1.6, "-": 0.625 }[key] ?? 1));
  viewer.addEventListener("pointerdown", () => (dragged = false));
  viewer.addEventListener("pointermove", (event) => {
    if (!event.buttons || event.pointerType !== "mouse") return;
    viewer.scrollBy(-event.movementX, -event.movementY);
    dragged = true;
  });
  viewer.addEventListener("click", (event) => {
    const { left, top } = viewer.getBoundingClientRect();
    if (!dragged) zoomBy(zoom > 1 ? 0 : 2.5, event.clientX - left, event.clientY - top);
  });
}

function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

const bases = JSON.parse(live.dataset.bases);
const working = live.querySelector(".working");
const handlers = {
  plan({ plan }) {
    const row = (step) => element("li", "", `${step.goal} `, element("span", "tag", step.evidence));
    live.querySelector(".plan").replaceChildren(...plan.map(row));
    working.textContent = "Looking for evidence…";
  },
  text: ({ text }) => (working.textContent = (working.textContent.replace(/^.*…$/, "") + text).slice(-300)),
  step({ step }) {
    const tags = [element("span", `tag ${step.support}`, step.support), " ", element("span", "tag", bases[step.basis])];
    live.querySelector(".steps").append(element("li", step.support, element("p", "", step.text), ...tags));
    working.textContent = "Writing…";
  },
  async answer({ id }) {
    answers.prepend(await partOf(`/answers/${id}`, ".answer"));
    offerEditing();
    Object.assign(answers.firstElementChild, { tabIndex: -1 }).focus({ preventScroll: true });
  },
  error({ detail }) {
    throw new Error(detail);
  },
};

async function ask(question, steps) {
  const buttons = form.querySelectorAll("button");
  for (const button of buttons) button.disabled = true;
  for (const list of live.querySelectorAll("ol")) list.replaceChildren();
  live.querySelector("h3").textContent = question || "An explanation";
  working.textContent = "Planning…";
  [live.hidden, trouble.hidden] = [false, true];
  try {
    const reply = await post("/api/ask", { item: form.dataset.item, question, plan: steps, stream: true });
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", read = await reader.read(); !read.done; read = await reader.read()) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop();
      for (const event of lines.map((line) => JSON.parse(line))) await handlers[event.event](event);
    }
  } catch (error) {
    Object.assign(trouble, { textContent: error.message, hidden: false });
  }
  live.hidden = true;
  for (const button of buttons) button.disabled = false;
}

function addStep({ goal = "", evidence = "kg-background" }) {
  const row = document.getElementById("step").content.firstElementChild.cloneNode(true);
  row.querySelector("input").value = goal;
  row.querySelector("select").value = evidence;
  row.querySelector("button").addEventListener("click", () => row.remove());
  plan.querySelector("ol").append(row);
  return row.querySelector("input");
}

function showPlan(steps) {
  plan.querySelector("ol").replaceChildren();
  plan.hidden = !steps;
  steps?.map(addStep)[0]?.focus();
}

function offerEditing() {
  for (const button of answers.querySelectorAll("[data-edit][hidden]")) {
    const { question, plan: steps } = button.closest(".answer").dataset;
    button.hidden = false;
    button.addEventListener("click", () => {
      form.question.value = question;
      showPlan(JSON.parse(steps));
    });
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const read = (row) => ({ goal: row.querySelector("input").value, evidence: row.querySelector("select").value });
  const steps = [...plan.querySelectorAll("li")].map(read);
  showPlan(null);
  ask(form.question.value, steps.length ? steps : null);
});
form.question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.querySelector("button.main").click();
});
document.getElementById("explain").addEventListener("click", () => ask("", null));
document.getElementById("add-step").addEventListener("click", () => addStep({}).focus());
document.getElementById("drop-plan").addEventListener("click", () => showPlan(null));
offerEditing();
