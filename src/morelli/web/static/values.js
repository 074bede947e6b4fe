// A box with `data-values` offers that field's values, or those of the field chosen beside it.
import { pause, send } from "./common.js";

let latest = 0;

async function offer({ target: box }) {
  if (!box.matches("[data-values]")) return;
  const list = box.list, turn = ++latest;
  const field = box.dataset.values || box.closest(".own, .filters").querySelector("[name=field]").value;
  if (list.dataset.field !== field) list.replaceChildren();
  list.dataset.field = field;
  await pause(box.value ? 150 : 0);
  if (turn !== latest || !field) return;
  const [, earlier, typed] = box.value.match(/^(.*\|\s*|)(.*)$/);
  const address = `/api/values?${new URLSearchParams({ field, q: typed, size: 50 })}`;
  // With no offer, a value can still be typed.
  const values = await send("GET", address).then((reply) => reply.json()).catch(() => ({}));
  if (turn === latest) list.replaceChildren(...Object.keys(values).map((value) => new Option("", earlier + value)));
}

for (const kind of ["focusin", "input"]) document.addEventListener(kind, offer);
