// A question about the whole collection: waiting for its answer, and editing its query.
import { complain, follow, partOf, post, send, showProgress } from "./common.js";

const byId = (id) => document.getElementById(id);
// The controls that a test needs, by what it takes.
const PARTS = { values: ["field", "values", "loose"], range: ["field", "low", "high", "loose"], low: ["field", "low", "loose"], high: ["field", "high", "loose"], nothing: ["field"], conditions: [] };
// The controls that each result takes.
const SORTED = ["by", "limit", "skip"], GROUPED = ["by", "at_least", "at_most"];
const TAKEN = { list: [...SORTED, "descending"], count: ["parts"], first: SORTED, last: SORTED, group: [...GROUPED, ...SORTED, "descending"], distinct: GROUPED, average: ["by"], sum: ["by"], share: ["parts"], difference: ["parts"] };

async function ask() {
  complain(null);
  byId("again").hidden = true;
  byId("working").hidden = false;
  try {
    const { id } = await (await post("/api/inquiries", JSON.parse(byId("inquiry").dataset.asked))).json();
    const address = `/api/inquiries/${id}`;
    Object.assign(byId("stop"), { disabled: false, onclick: () => send("DELETE", address).catch(complain) });
    const ended = await follow(address, ({ status, progress }) => {
      showProgress(byId("working"), { ...progress, activity: progress.activity || "Reading the question" });
      return ["waiting", "running"].includes(status);
    });
    if (ended.status !== "done") throw new Error(ended.status === "cancelled" ? "Stopped." : ended.error);
    const fresh = await partOf(location.href, "#inquiry[data-answered]");
    if (!fresh) throw new Error("The answer cannot be shown, or the collection has changed meanwhile.");
    byId("inquiry").replaceWith(fresh);
    showParts();
    if (!document.activeElement.matches("input")) byId("said").focus();
  } catch (error) {
    complain(error);
    byId("working").hidden = true;
    byId("again").hidden = false;
  }
}

function showParts() {
  for (const row of document.querySelectorAll(".conditions li")) {
    const control = (name) => row.querySelector(`[name=${name}]`);
    const { takes, compares } = control("test").selectedOptions[0].dataset;
    const hasOther = compares !== undefined && control("other").value.trim() !== "";
    const wanted = hasOther ? ["field", "loose"] : PARTS[takes];
    for (const name of ["field", "values", "low", "high", "loose"]) control(name).hidden = !wanted.includes(name);
    control("other").hidden = compares === undefined;
    row.lastElementChild.hidden = !hasOther && takes !== "conditions";
  }
  const form = byId("query");
  if (!form) return;
  const taken = TAKEN[form.elements.result.value];
  byId("parts").hidden = !taken.includes("parts") && !(form.elements.result.value === "list" && byId("parts").querySelector("li"));
  for (const name of TAKEN.group) form.elements[name].hidden = form.elements[name].parentElement.hidden = !taken.includes(name);
}

function conditionsIn(group) {
  const rows = group.hidden ? [] : [...group.firstElementChild.children];
  return rows.map((row) => ({ ...read(row.firstElementChild), of: conditionsIn(row.lastElementChild) }));
}

// What the controls in `place` hold, without the empty and the hidden ones.
function read(place) {
  const given = [...place.querySelectorAll("[name]:not([hidden])")].filter(({ value }) => value.trim());
  return Object.fromEntries(given.map(({ name, type, value }) => {
    if (name === "values") return [name, value.split("|").map((one) => one.trim()).filter(Boolean)];
    if (["negated", "loose", "descending"].includes(name)) return [name, true];
    return [name, type === "number" ? Number(value) : value.trim()];
  }));
}

document.addEventListener("change", showParts);
document.addEventListener("click", ({ target }) => {
  if (target.matches("#again button")) ask();
  if (target.matches("a.cite")) document.querySelector(target.hash).open = true;
  if (target.matches("[data-drop-condition]")) {
    target.closest(".group").lastElementChild.focus();
    target.closest("li").remove();
  }
  if (target.matches("[data-add-condition]")) {
    const row = document.querySelector("#query template").content.firstElementChild.cloneNode(true);
    target.previousElementSibling.append(row);
    showParts();
    row.querySelector("[name=field]").focus();
  }
});

// The server is asked before the page is left, so that an edit which it refuses stays.
document.addEventListener("submit", async (event) => {
  if (event.target.id !== "query") return;
  event.preventDefault();
  const query = { where: conditionsIn(byId("where")), parts: conditionsIn(byId("parts")), ...read(event.target.querySelector(".filters")) };
  try {
    await post("/api/inquiries", { query });
    location.assign(`/ask?query=${encodeURIComponent(JSON.stringify(query))}`);
  } catch (error) {
    // The API puts a key of the JSON before each fault, and this form has no such names.
    complain(new Error(error.status === 422 ? error.message.replace(/(^|\. )\w+: (.)/g, (_, stop, first) => stop + first.toUpperCase()) : error.message));
  }
});

showParts();
if (byId("working")) ask();
