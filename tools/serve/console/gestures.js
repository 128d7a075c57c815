// Fingers, the mouse and the keyboard, as taps, drags and zooms.

/** A finger wanders by this many pixels in a tap. */
const tapSlop = 6;
const zoomPerWheelPixel = 0.0015;
/** A touchpad sends a pinch as small turns of the wheel, with the control key. */
const zoomPerPinchPixel = 0.01;

/** @type {Record<string, [number, number] | undefined>} Right and up, for each key. */
export const arrows = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/**
 * @typedef {object} Handlers
 * @property {(right: number, down: number) => void} drag By pixels, since the last call.
 * @property {(factor: number) => void} [zoom] Above 1 for fingers that spread.
 * @property {(point: {x: number, y: number}) => void} [tap]
 */

/**
 * @param {HTMLElement} element
 * @param {Handlers} handlers
 */
export function onGestures(element, { drag, zoom, tap }) {
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  let moved = false;

  function grip() {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
  }

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    moved = pointers.size > 1;
  });
  element.addEventListener("pointermove", ({ pointerId, clientX: x, clientY: y }) => {
    const last = pointers.get(pointerId);
    if (!last || (!moved && Math.hypot(x - last.x, y - last.y) < tapSlop)) return;
    moved = true;
    const before = grip();
    pointers.set(pointerId, { x, y });
    const after = grip();
    drag(after.x - before.x, after.y - before.y);
    if (before.span > 0 && after.span > 0) zoom?.(after.span / before.span);
  });
  element.addEventListener("pointerup", ({ pointerId, clientX: x, clientY: y }) => {
    if (pointers.delete(pointerId) && !moved) tap?.({ x, y });
  });
  element.addEventListener("lostpointercapture", ({ pointerId }) => pointers.delete(pointerId));
  if (!zoom) return;
  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const rate = event.ctrlKey ? zoomPerPinchPixel : zoomPerWheelPixel;
      zoom(Math.exp(-Math.max(-0.3, Math.min(0.3, event.deltaY * rate))));
    },
    { passive: false },
  );
}
