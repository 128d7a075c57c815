// Directions, and their places on the panorama, which is equirectangular and level.

/** @import { Direction, Panorama } from "./schema.js" */

export const degree = Math.PI / 180;

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * The same yaw, within half a turn of `near`.
 * @param {number} yaw
 * @param {number} [near]
 */
function wrap(yaw, near = 0) {
  return yaw - 360 * Math.round((yaw - near) / 360);
}

/**
 * The nearest direction that the panorama shows.
 * @param {Panorama} panorama
 * @param {Direction} direction
 * @returns {Direction}
 */
export function within({ left, right, top, bottom }, [yaw, pitch]) {
  return [wrap(clamp(wrap(yaw, (left + right) / 2), left, right)), clamp(pitch, bottom, top)];
}

/**
 * @param {Panorama} panorama
 * @param {Element} picture
 * @param {{x: number, y: number}} point In the window's pixels.
 * @returns {Direction}
 */
export function directionAt({ left, right, top, bottom }, picture, { x, y }) {
  const box = picture.getBoundingClientRect();
  return [
    wrap(left + ((right - left) * (x - box.x)) / box.width),
    top + ((bottom - top) * (y - box.y)) / box.height,
  ];
}

/**
 * @param {HTMLElement} element One over the panorama, whose style reads --x and --y.
 * @param {Panorama} panorama
 * @param {Direction} direction
 */
export function place(element, { left, right, top, bottom }, [yaw, pitch]) {
  const x = (wrap(yaw, (left + right) / 2) - left) / (right - left);
  element.style.setProperty("--x", `${100 * x}%`);
  element.style.setProperty("--y", `${(100 * (top - pitch)) / (top - bottom)}%`);
}

/**
 * For an SVG over the panorama, in which x is the yaw and y is minus the pitch.
 * @param {Panorama} panorama
 */
export function viewBoxOf({ left, right, top, bottom }) {
  return `${left} ${-top} ${right - left} ${top - bottom}`;
}

/**
 * SVG path data for a closed line on the sphere. It is drawn a turn to each side too, for where it
 * crosses the panorama's edge. A line that goes round a pole is closed beyond that pole.
 * @param {Direction[]} points
 */
export function pathOf(points) {
  if (points.length < 2) return "";
  let last = points[0][0];
  const line = [...points, points[0]].map(([yaw, pitch]) => [(last = wrap(yaw, last)), -pitch]);
  const winding = Math.round((last - line[0][0]) / 360);
  /** @param {number} turns */
  const shifted = (turns) =>
    line.map(([x, y]) => `${(x + 360 * turns).toFixed(2)} ${y.toFixed(2)}`);
  if (winding === 0) return [-1, 0, 1].map((turns) => `M${shifted(turns).join("L")}Z`).join("");
  const pole = line.reduce((sum, [, y]) => sum + y, 0) > 0 ? 100 : -100;
  const whole = [-2, -1, 0, 1].flatMap((turns) => shifted(turns * winding));
  return `M${whole.join("L")}V${pole}H${line[0][0] - 720 * winding}Z`;
}

/** @param {Direction} direction */
function vectorOf([yaw, pitch]) {
  const level = Math.cos(pitch * degree);
  return [level * Math.sin(yaw * degree), Math.sin(pitch * degree), level * Math.cos(yaw * degree)];
}

/**
 * In degrees.
 * @param {Direction} a
 * @param {Direction} b
 */
export function angleBetween(a, b) {
  const [u, v] = [vectorOf(a), vectorOf(b)];
  return Math.acos(clamp(u[0] * v[0] + u[1] * v[1] + u[2] * v[2], -1, 1)) / degree;
}

/**
 * Points along the great circle from `a` up to `b`: a straight line on the ground.
 * @param {Direction} a
 * @param {Direction} b
 * @returns {Direction[]}
 */
export function arc(a, b) {
  const [u, v] = [vectorOf(a), vectorOf(b)];
  const angle = angleBetween(a, b);
  const steps = Math.ceil(angle / 2);
  return Array.from({ length: steps }, (_, step) => {
    const gone = (angle * degree * step) / steps;
    const [x, y, z] = u.map(
      (_, i) => u[i] * Math.sin(angle * degree - gone) + v[i] * Math.sin(gone),
    );
    return [Math.atan2(x, z) / degree, Math.atan2(y, Math.hypot(x, z)) / degree];
  });
}
