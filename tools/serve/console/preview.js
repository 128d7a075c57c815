import { watchSight } from "./dom.js";
import { Feed } from "./feed.js";

/**
 * Gives the canvas the picture's size, and its frame the picture's shape.
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap} picture
 */
export function paint(canvas, picture) {
  const { width, height } = picture;
  if (canvas.getAttribute("width") !== String(width) || canvas.height !== height) {
    Object.assign(canvas, { width, height });
    canvas.parentElement?.style.setProperty("--aspect", String(width / height));
  }
  canvas.getContext("2d", { alpha: false })?.drawImage(picture, 0, 0);
  canvas.removeAttribute("data-stale");
}

/** A live picture on a canvas. It uses the network only while the canvas is in sight. */
export class Preview {
  #canvas;
  /** @type {string[] | undefined} */
  #path;
  /** @type {Feed | undefined} */
  #feed;
  #seen = false;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {string[]} [path] The names after /api/.
   */
  constructor(canvas, path) {
    this.#canvas = canvas;
    this.#path = path;
    watchSight(canvas, (seen) => {
      if (seen === this.#seen) return;
      this.#seen = seen;
      this.#restart();
    });
  }

  /** @param {string[]} path */
  show(path) {
    this.#path = path;
    this.#restart();
  }

  #restart() {
    this.#feed?.close();
    this.#feed = undefined;
    if (!this.#seen || !this.#path) return;
    const feed = new Feed(this.#path, {
      message: async (jpeg) => {
        const picture = await createImageBitmap(jpeg);
        if (feed === this.#feed) paint(this.#canvas, picture);
        picture.close();
      },
      // A frozen picture must not pass for a live one.
      lost: () => this.#canvas.setAttribute("data-stale", ""),
    });
    this.#feed = feed;
  }
}
