// What every page does. Text from the server is only ever set as text, or taken from its own pages.

export async function post(address, body) {
  const headers = { "Content-Type": "application/json" };
  const reply = await fetch(address, { method: "POST", headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error((await reply.json()).detail);
  return reply;
}

export async function partOf(address, selector) {
  const text = await (await fetch(address)).text();
  return new DOMParser().parseFromString(text, "text/html").querySelector(selector);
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

for (const form of document.querySelectorAll("[data-busy]")) {
  form.addEventListener("submit", () => (form.querySelector("button").textContent = form.dataset.busy));
}

for (const place of document.querySelectorAll("[data-load]")) {
  partOf(place.dataset.load, "main").then((main) => place.replaceChildren(...main.children));
}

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

while (document.querySelector("#tasks[data-live]")) {
  await new Promise((resume) => setTimeout(resume, 1000));
  const fresh = await partOf("/runs", "#tasks").catch(() => null);
  const focused = document.activeElement.id;
  if (fresh) document.getElementById("tasks").replaceWith(fresh);
  if (focused) document.getElementById(focused)?.focus();
}
