// The name under which a person writes and approves, and the drafting of descriptions.
import { Follower, refresh, stored } from "./following.js";

const [name, describe] = ["author", "describe"].map((id) => document.getElementById(id));
const known = stored("localStorage", "author");

export function author() {
  if (name.value.trim()) return name.value.trim();
  name.focus();
  throw new Error("Give your name first. It is asked for once, and kept with what you write and approve.");
}

if (name) {
  name.value = known.read().name ?? "";
  name.addEventListener("input", () => known.write({ name: name.value.trim() }));
}

if (describe) {
  const parts = ["text-list", "due"].filter((id) => document.getElementById(id));
  const showTexts = () => refresh(...parts).catch(() => {}); // the follower says if the server is lost
  let shownAt = Date.now();
  const follower = new Follower("describing", [describe], {
    onProgress() {
      // Not under the keyboard's focus, which would be lost.
      if (Date.now() - shownAt < 5000 || document.activeElement.closest("#text-list")) return;
      shownAt = Date.now();
      showTexts();
    },
    onDone({ result: { drafted, skipped } }) {
      follower.say(drafted || skipped.length ? `Drafted ${drafted} ${drafted === 1 ? "text" : "texts"}.` : "There was nothing to draft.");
      if (!skipped.length) return;
      const count = skipped.length === 1 ? "1 picture was" : `${skipped.length} pictures were`;
      const reasons = [...new Set(skipped.map(({ reason }) => reason))].slice(0, 3);
      follower.warn(`${count} not described. Nothing is lost, and you can try again. ${reasons.join(" ")}`);
    },
    onEnd: showTexts,
  });
  describe.addEventListener("click", () => follower.start("/api/descriptions", JSON.parse(describe.dataset.asked)));
}
