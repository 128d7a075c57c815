import { request } from "./api.js";
import { report } from "./dialogs.js";

/** Keeps a moving finger well under the service's limit on requests. */
const spacingMs = 35;
/** By then the state has caught up with the last change. */
const settleMs = 700;

/**
 * Changes one resource as fast as the operator taps or drags. One request is under way at a time,
 * so they arrive in order, and what gathers meanwhile is sent as one.
 * @template {object} T
 */
export class Patcher {
  #path;
  /** @type {Partial<T> | undefined} */
  #waiting;
  /** @type {Partial<T>} */
  #asked = {};
  #sending = false;
  #settledAt = 0;

  /** @param {string[]} path The names after /api/. */
  constructor(path) {
    this.#path = path;
  }

  /** What has been asked for, which the state may not show yet. The next step starts from here. */
  get recent() {
    if (!this.#sending && performance.now() > this.#settledAt) this.#asked = {};
    return this.#asked;
  }

  /** @param {Partial<T>} changes */
  send(changes) {
    this.#asked = { ...this.recent, ...changes };
    this.#waiting = { ...this.#waiting, ...changes };
    if (!this.#sending) this.#drain();
  }

  /** For when something else has changed the resource. */
  forget() {
    this.#waiting = undefined;
    this.#asked = {};
  }

  async #drain() {
    this.#sending = true;
    try {
      while (this.#waiting) {
        const changes = this.#waiting;
        this.#waiting = undefined;
        await Promise.all([
          request("PATCH", this.#path, changes),
          new Promise((resolve) => setTimeout(resolve, spacingMs)),
        ]);
      }
    } catch (error) {
      this.forget();
      report(error);
    }
    this.#sending = false;
    this.#settledAt = performance.now() + settleMs;
  }
}
