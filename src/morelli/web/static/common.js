// What every page does. Text from the server is only ever set as text, or taken from its own pages.

const LOST = "The server does not answer. Check that it is still running.";

// An error has the reply's `status`, or none where no reply came. A `patience` of 0 ms waits for good.
export async function send(method, address, body, patience = 0) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const options = { method, headers, cache: "no-store", signal: patience ? AbortSignal.timeout(patience) : null };
  const reply = await fetch(address, { ...options, body: isJson ? JSON.stringify(body) : body }).catch(() => null);
  if (!reply) throw new Error(LOST);
  if (reply.ok) return reply;
  const said = await reply.json().catch(() => null);
  throw Object.assign(new Error(said?.detail ?? `The server failed (${reply.status}).`), { status: reply.status, said });
}

// Gives the reply's JSON, or its page.
export async function exchange(method, address, body, patience = 30_000) {
  const reply = await send(method, address, body, patience);
  const text = await reply.text().catch(() => Promise.reject(new Error(LOST)));
  return reply.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : new DOMParser().parseFromString(text, "text/html");
}

export const post = (address, body) => send("POST", address, body);
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export async function partOf(address, selector) {
  const text = await fetch(address).then((reply) => reply.text()).catch(() => null);
  if (text === null) throw new Error(LOST);
  return new DOMParser().parseFromString(text, "text/html").querySelector(selector);
}

// With no error, the page's alert is cleared.
export function complain(error) {
  const alert = document.getElementById("trouble");
  alert.textContent = error?.message ?? "";
  alert.hidden = !error;
  if (error) alert.scrollIntoView({ block: "nearest" });
}

export function showProgress(place, { activity, done, total }) {
  const bar = place.querySelector("progress");
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  const counted = `${activity}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  place.querySelector(".activity").textContent = total ? counted : activity;
}

// Gives the state at `address` once `goOn` declines it. A lost server is said, and waited for.
export async function follow(address, goOn) {
  for (let wait = 100, lost = false; ; wait = Math.min(2 * wait, 800)) {
    try {
      const state = await (await send("GET", address)).json();
      if (lost) complain(null);
      lost = false;
      if (!goOn(state)) return state;
    } catch (error) {
      if (error.status < 500) throw error;
      if (!lost) complain(new Error("The server does not answer. This page will go on as soon as it does."));
      lost = true;
    }
    await pause(wait);
  }
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-source]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const dialog = document.getElementById("dialog");
  document.getElementById("dialog-body").replaceChildren(...(await partOf(link.href, "main")).children);
  dialog.showModal();
  dialog.querySelector("mark")?.scrollIntoView({ block: "center" });
});

for (const control of document.querySelectorAll("[data-submit]")) {
  control.addEventListener("change", () => control.form.requestSubmit());
}

for (const place of document.querySelectorAll("[data-load]")) {
  partOf(place.dataset.load, "main").then((main) => place.replaceChildren(...main.children));
}

// Back shows the filters of the address, and not those that led away from it.
addEventListener("pageshow", (event) => {
  if (event.persisted) document.querySelectorAll("form[role=search]").forEach((form) => form.reset());
});

const dropped = document.querySelector("[data-drop]");
for (const kind of dropped ? ["dragover", "dragleave", "drop"] : []) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind !== "drop" || !event.dataTransfer.files.length) return;
    dropped.files = event.dataTransfer.files;
    dropped.dispatchEvent(new Event("change"));
  });
}

const drawing = document.querySelector(".drawing");
if (drawing?.querySelector("svg")) drawing.scrollLeft = (drawing.scrollWidth - drawing.clientWidth) / 2;
