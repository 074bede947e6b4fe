// Renaming and merging classes.
import { agrees } from "./classes.js";
import { complain, exchange, partOf } from "./common.js";

const [list, told] = ["classes", "told"].map((id) => document.getElementById(id));

list.addEventListener("submit", async (event) => {
  event.preventDefault();
  const names = { old: event.target.dataset.old, new: event.target.querySelector("input").value };
  const rename = (merge) => exchange("POST", "/api/classes/rename", { ...names, merge }, 0);
  complain(null);
  try {
    const done = await rename(false).catch(async (error) => {
      if (error.status !== 409) throw error;
      return (await agrees(error.message, "Merge them")) && rename(true);
    });
    if (!done) return;
    list.replaceChildren(...(await partOf("/classes", "#classes")).children);
    list.querySelector("input").focus();
    told.textContent = `${names.old} is now ${names.new}.`;
  } catch (error) {
    complain(error);
  }
});
