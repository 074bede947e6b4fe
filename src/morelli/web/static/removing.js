// Making something private, and the buttons of the pages that ask before they change something.
import { complain, partOf, send } from "./common.js";

async function tell(text) {
  const told = document.getElementById("told");
  told.textContent = text;
  told.focus();
  document.getElementById("files").replaceWith((await partOf("/files", "#files")) ?? "");
}

document.addEventListener("submit", async (event) => {
  if (event.target.id !== "private") return;
  event.preventDefault();
  complain(null);
  const form = new FormData(event.target);
  const [columns, documents] = [form.getAll("columns"), form.getAll("documents")];
  try {
    const { forgotten, changes } = await (await send("POST", "/api/private", { columns, documents })).json();
    const kinds = Object.entries(forgotten).map(([kind, number]) => `${kind} (${number})`);
    const withheld = kinds.length ? ` Withheld, since they drew on it: ${kinds.join(", ")}.` : "";
    // A name with no sign, such as "Value", takes "Value ($)" with it.
    const stored = changes.flatMap(({ kind, values }) => (kind === "item" ? Object.keys(values) : []));
    const hidden = new Set([...columns, ...stored, ...documents]);
    await tell(`Now private: ${[...hidden].join(", ")}.${withheld}`);
  } catch (error) {
    complain(error);
  }
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-address]");
  if (!button || event.detail > 1) return;
  button.disabled = true;
  complain(null);
  try {
    const { method, address, body, then } = button.dataset;
    await send(method, address, body && JSON.parse(body));
    location.replace(then);
  } catch (error) {
    complain(error);
    button.disabled = false;
  }
});
