// Linking a document to a work, and unlinking it.
import { refresh, request } from "./following.js";

const section = document.getElementById("links");
const form = section.querySelector("form");
const [status, alert] = ["status", "alert"].map((role) => section.querySelector(`[role=${role}]`));

async function correct(name, linked, outcome) {
  alert.textContent = "";
  try {
    await request("/api/links", "POST", { item: section.dataset.item, document: name, linked });
    await refresh("link-list");
    status.textContent = `“${name}” ${outcome}.`;
    form.reset();
  } catch (error) {
    status.textContent = "";
    alert.textContent = error.message;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  correct(form.elements.document.value.trim(), true, "is linked");
});
document.getElementById("link-list").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // A double click's second half would land on the next row's button.
  if (!button || event.detail > 1) return;
  const name = button.closest("li").dataset.document;
  if (button.value === "unlink") correct(name, false, "is unlinked");
  else correct(name, null, "is no longer corrected");
});
