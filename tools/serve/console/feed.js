import { ApiError, ticketFor } from "./api.js";

const retryMs = 700;
/** A phone that leaves the Wi-Fi gets no error, only silence. */
const silenceMs = 4000;

/**
 * @typedef {object} Listener
 * @property {(data: any) => void | Promise<void>} message The next is asked for once this settles.
 * @property {() => void} lost
 * @property {() => void} [refused] The token is wrong.
 */

/** One of the service's WebSockets, which connects again by itself until it is closed. */
export class Feed {
  #path;
  #listener;
  /** @type {WebSocket | undefined} */
  #socket;
  #timer = 0;
  /** Counts attempts, so that a late reply to an abandoned one is dropped. */
  #attempt = 0;

  /**
   * @param {string[]} path The names after /api/.
   * @param {Listener} listener
   */
  constructor(path, listener) {
    this.#path = path;
    this.#listener = listener;
    this.#connect();
  }

  close() {
    ++this.#attempt;
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  async #connect() {
    const attempt = this.#attempt;
    this.#expectMessage();
    try {
      const url = await ticketFor(this.#path);
      if (attempt === this.#attempt) this.#open(url);
    } catch (error) {
      if (attempt !== this.#attempt) return;
      if (error instanceof ApiError && error.status === 401 && this.#listener.refused) {
        this.close();
        this.#listener.refused();
      } else {
        this.#retry();
      }
    }
  }

  /** @param {URL} url */
  #open(url) {
    url.protocol = url.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(url));
    socket.onclose = () => this.#retry();
    socket.onmessage = async ({ data }) => {
      this.#expectMessage();
      try {
        await this.#listener.message(data);
      } finally {
        if (socket.readyState === WebSocket.OPEN) socket.send("next");
      }
    };
  }

  #expectMessage() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#retry(), silenceMs);
  }

  #retry() {
    this.close();
    this.#timer = setTimeout(() => this.#connect(), retryMs);
    this.#listener.lost();
  }
}
