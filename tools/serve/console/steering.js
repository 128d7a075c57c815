import { Patcher } from "./patcher.js";
import { clamp, degree, within } from "./sphere.js";

/** @import { Direction, Look, Panorama, View } from "./schema.js" */

const narrowestFov = 5;

/** Steers one view, in steps from wherever it looks now. */
export class Steering {
  /** @type {Patcher<Look & View["settings"]>} */
  #patcher;

  /**
   * The owner keeps `view` and `panorama` up to date.
   * @param {View} view
   * @param {Panorama} panorama
   */
  constructor(view, panorama) {
    this.view = view;
    this.panorama = panorama;
    this.#patcher = new Patcher(["views", view.name]);
    const { projection, follow } = view.settings;
    // A stray finger must not turn the wide recording, so only a close-up starts unlocked. A map
    // of the ground has no pitch or field of view to steer.
    this.lockable = !["rectilinear", "panini", "top-down"].includes(projection);
    this.locked = projection === "top-down" || (this.lockable && follow === "off");
  }

  /** Where the operator has just sent it, or else where it looks. */
  get look() {
    const { yaw, pitch, fov } = { ...this.view.look, ...this.#patcher.recent };
    return { yaw, pitch, fov };
  }

  get isMoving() {
    return this.#patcher.recent.yaw !== undefined;
  }

  /** The angle that the picture's width would span at the scale of its middle. */
  get degreesAcross() {
    const { fov } = this.look;
    if (this.view.settings.projection !== "rectilinear") return fov;
    return (2 * Math.tan((fov * degree) / 2)) / degree;
  }

  /** @param {Direction} direction */
  aim(direction) {
    const [yaw, pitch] = within(this.panorama, direction);
    this.#send({ yaw, pitch });
  }

  /**
   * @param {number} right
   * @param {number} up
   */
  turn(right, up) {
    this.aim([this.look.yaw + right, this.look.pitch + up]);
  }

  /** @param {number} factor Above 1 zooms in. */
  zoom(factor) {
    const { fov } = this.look;
    const widest = Math.max(fov, this.view["max-fov"]);
    this.#send({ fov: clamp(fov / factor, Math.min(fov, narrowestFov), widest) });
  }

  /** @param {boolean} on */
  follow(on) {
    this.#patcher.forget();
    this.#patcher.send({ follow: on ? "play" : "off" });
  }

  /** For when a preset takes over. */
  release() {
    this.#patcher.forget();
  }

  /** @param {Partial<Look>} changes */
  #send(changes) {
    if (!this.locked) this.#patcher.send({ ...this.look, ...changes });
  }
}
