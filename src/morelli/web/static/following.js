// Starting, following and cancelling what a model does in the server, and saying what goes wrong.
import { pause, send } from "./common.js";

const PATIENCE = 15_000; // ms, for replies that involve no model

export const request = (address, method = "GET", body = undefined) => send(method, address, body, PATIENCE);

/** Replace these parts of the page with the server's latest. What was unfolded stays so. */
export async function refresh(...ids) {
  const text = await (await request(location.href)).text();
  const fresh = new DOMParser().parseFromString(text, "text/html");
  for (const { id } of document.querySelectorAll("details[id][open]")) fresh.getElementById(id)?.setAttribute("open", "");
  for (const id of ids) document.getElementById(id).replaceChildren(...fresh.getElementById(id).childNodes);
}

export function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

/** A value in the browser's storage, which a browser may refuse. `write` says whether it took it. */
export function stored(storage, key) {
  return {
    read() {
      try {
        return JSON.parse(window[storage].getItem(key)) ?? {};
      } catch {
        return {};
      }
    },
    write(value) {
      try {
        window[storage].setItem(key, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

/** Drives one `progress` panel. `starters` are the buttons that must wait while it is busy. */
export class Follower {
  busy = false;
  #key = null;

  constructor(id, starters, { onProgress = () => {}, onDone, onEnd = () => {} }) {
    const panel = document.getElementById(id);
    [this.status, this.cancel, this.alert] = panel.children;
    Object.assign(this, { starters, onProgress, onDone, onEnd });
    this.cancel.addEventListener("click", () => this.#cancel());
    if (panel.dataset.activity) this.#run(() => panel.dataset.activity);
  }

  /** Gives the activity if it was finished, and else nothing. */
  start(address, body) {
    return this.#run(async () => (await (await request(address, "POST", body)).json()).id);
  }

  // A screen reader says a live region again whenever it is set, even to the same words.
  say(text) {
    if (this.status.textContent !== text) this.status.textContent = text;
  }

  warn(text) {
    if (this.alert.textContent !== text) this.alert.textContent = text;
  }

  async #run(begin) {
    if (this.busy) return null;
    this.#setBusy(true);
    this.warn("");
    this.say("Starting…");
    try {
      this.#key = await begin();
      this.cancel.hidden = false;
      const activity = await this.#follow();
      if (["failed", "stopped"].includes(activity.status)) throw new Error(activity.detail);
      this.say(activity.status === "done" ? "" : "Cancelled.");
      if (activity.status !== "done") return null;
      await this.#persist(() => this.onDone(activity));
      return activity;
    } catch (error) {
      this.say("");
      this.warn(error.message);
      return null;
    } finally {
      if (document.activeElement === this.cancel) this.status.focus();
      this.cancel.hidden = true;
      this.#setBusy(false);
      this.onEnd();
    }
  }

  async #follow() {
    for (let wait = 100; ; wait = Math.min(700, wait * 1.3)) {
      const activity = await this.#persist(async () => (await request(`/api/activities/${this.#key}`)).json());
      if (!["waiting", "running"].includes(activity.status)) return activity;
      this.say(`${activity.doing}…`);
      this.onProgress(activity);
      await pause(wait);
    }
  }

  /** The work goes on without this page, so only a refusal is a reason to give up. */
  async #persist(attempt) {
    for (let failures = 0; ; failures++) {
      try {
        const result = await attempt();
        if (failures) this.warn("");
        return result;
      } catch (error) {
        if (error.status < 500) throw error;
        this.warn(`${error.message} Trying again…`);
        await pause(Math.min(3000, 300 * (failures + 1)));
      }
    }
  }

  async #cancel() {
    this.warn("");
    await request(`/api/activities/${this.#key}`, "DELETE").catch((error) => {
      this.warn(`It was not cancelled. ${error.message}`);
    });
  }

  // Not `disabled`, which would take the keyboard's focus away.
  #setBusy(busy) {
    this.busy = busy;
    for (const button of this.starters) button.setAttribute("aria-disabled", busy);
  }
}
