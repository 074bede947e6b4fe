// Starting runs, and keeping the list of them true without a reload.
import { exchange } from "./common.js";

const [runs, lost, refused, changed, estimate] = ["runs", "lost", "refused", "changed", "estimate"].map((id) => document.getElementById(id));
const [LIVE, IDLE] = [700, 4000]; // ms between looks
const SIZES = ["images", "prompts", "orders", "repeats"];
let timer;
let looks = 0;

// Only what differs is replaced, so that a button stays under the pointer and keeps the focus.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  if (old.nodeType !== Node.ELEMENT_NODE || old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  if (before.length === after.length) before.forEach((child, n) => update(child, after[n]));
  else old.replaceChildren(...after);
}

async function refresh() {
  clearTimeout(timer);
  const look = ++looks;
  const fresh = (await exchange("GET", "/runs", undefined, 10_000).catch(() => null))?.getElementById("runs");
  if (look !== looks) return; // a later look knows better
  lost.hidden = Boolean(fresh);
  if (fresh) {
    for (const { id, dataset, ariaLabel } of fresh.querySelectorAll(".task")) {
      if (document.getElementById(id)?.dataset.status !== dataset.status) changed.textContent = `${ariaLabel}: ${dataset.status}.`;
    }
    const [focused, within] = [document.activeElement, document.activeElement.closest(".task")];
    update(runs, fresh);
    if (within && !focused.isConnected) (document.getElementById(focused.id) ?? document.getElementById(within.id))?.focus({ preventScroll: true });
  }
  timer = setTimeout(refresh, !fresh || runs.querySelector("[data-live]") ? LIVE : IDLE);
}

// A form does one thing at a time, so a double click starts one run.
async function busy(form, text, work) {
  if (form.ariaBusy === "true") return;
  const [told, trouble] = ["[role=status]", "[role=alert]"].map((selector) => form.querySelector(selector));
  [form.ariaBusy, told.textContent, trouble.textContent] = ["true", text, ""];
  try {
    await work();
  } catch (error) {
    trouble.textContent = error.message;
  }
  [form.ariaBusy, told.textContent] = ["false", ""];
}

async function start(address, body) {
  const task = await exchange("POST", address, body, 0);
  await refresh();
  document.getElementById(`run-${task.id}`)?.focus();
}

function on(id, submitted) {
  const form = document.getElementById(id);
  const explain = () => (document.getElementById(`${id}-about`).textContent = form.elements.method.selectedOptions[0].dataset.about);
  form.addEventListener("change", explain);
  explain();
  form.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submitted(form, form.elements);
  });
  return form;
}

on("tune", (form, { method }) => busy(form, "Starting…", () => start("/api/runs", { job: "tune", method: method.value })));

on("classify", (form, { method, tables, files, mosaics, hosts }) => {
  const boxes = [tables, files, mosaics, hosts];
  if (!boxes.some((box) => box.files.length)) {
    return busy(form, "Starting…", () => start("/api/runs", { job: "classify", method: method.value }));
  }
  const body = new FormData(form);
  for (const box of boxes) if (!box.files.length) body.delete(box.name);
  const megabytes = boxes.flatMap((box) => [...box.files]).reduce((sum, file) => sum + file.size, 0) / 1e6;
  busy(form, `Sending ${megabytes.toFixed(1)} MB…`, async () => {
    if (mosaics.files.length && !tables.files.length) throw new Error("A mosaic needs a source list, with the positions to cut out.");
    await start("/api/runs/catalogue", body);
    for (const box of boxes) box.value = "";
  });
});

const audit = on("audit", count);
const strategies = [...audit.elements.strategies];
audit.addEventListener("input", () => estimate.replaceChildren());

function auditAsked() {
  const size = Object.fromEntries(SIZES.filter((name) => audit.elements[name].value).map((name) => [name, Number(audit.elements[name].value)]));
  if (!strategies.every((box) => box.checked)) size.strategies = strategies.filter((box) => box.checked).map((box) => box.value);
  return { method: audit.elements.method.value, size };
}

function take({ method, size }) {
  audit.elements.method.value = method;
  for (const name of SIZES) audit.elements[name].value = size[name] ?? "";
  for (const box of strategies) box.checked = size.strategies?.includes(box.value) ?? true;
  audit.querySelector("details").open = true;
  audit.dispatchEvent(new Event("change"));
  count();
}

function element(tag, textContent, more) {
  return Object.assign(document.createElement(tag), { textContent }, more);
}

// An audit is started only from its estimate, so that its size is never a surprise.
function count() {
  busy(audit, "Counting. The first time, the model has to load…", async () => {
    const asked = auditAsked();
    estimate.replaceChildren();
    if (asked.size.strategies?.length === 0) throw new Error("Choose at least one strategy.");
    const found = await exchange("POST", "/api/runs/estimate", asked, 0);
    if (JSON.stringify(asked) !== JSON.stringify(auditAsked())) return;
    const begin = async () => {
      await start("/api/runs", { job: "audit", ...asked });
      estimate.replaceChildren();
    };
    const text = element("p", found.text, { tabIndex: -1 });
    estimate.append(
      text,
      element("button", "Start this audit", { type: "button", className: "main", onclick: () => busy(audit, "Starting…", begin) }),
      ...(found.smaller.length ? [element("p", "Or make it smaller:", { className: "quiet" })] : []),
      ...found.smaller.map((way) => element("button", `${way.change}: ${way.calls.toLocaleString("en")} calls`, { type: "button", onclick: () => take(way) })),
    );
    text.focus();
  });
}

let isActing = false;
runs.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-address]");
  if (!button || isActing || event.detail > 1) return;
  [isActing, refused.textContent] = [true, ""];
  const { method, address } = button.dataset;
  await (method === "POST" ? start(address) : exchange(method, address).then(refresh)).catch((error) => {
    refused.textContent = `${method === "POST" ? "Not started" : "Not cancelled"}. ${error.message}`;
    refused.scrollIntoView({ block: "nearest" });
  });
  isActing = false;
});

timer = setTimeout(refresh, LIVE);
