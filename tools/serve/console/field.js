// The corners of the playing area, tapped on the panorama.
import { request } from "./api.js";
import { onPress, toast } from "./dialogs.js";
import { byId, centreWhenShown, setAttribute, setText, showList } from "./dom.js";
import { arrows, onGestures } from "./gestures.js";
import { Preview } from "./preview.js";
import { angleBetween, arc, directionAt, pathOf, place, viewBoxOf, within } from "./sphere.js";

/** @import { Direction, Panorama, State } from "./schema.js" */

/** An arrow key moves a corner by this many degrees, and ten times as far with Shift. */
const keyStep = 0.2;

const picture = byId("field");
const scroller = byId("field-scroller");
const handles = byId("corners");
new Preview(byId("field-picture"), ["panorama", "preview"]);
centreWhenShown(scroller);

/** @type {Panorama} */
let panorama;
/** @type {Direction[]} */
let saved = [];
/** @type {Direction[] | undefined} The corners, while they have changes that are not saved. */
let draft;
/** @type {WeakSet<Element>} */
const wired = new WeakSet();

/** @param {State} state */
export function showField(state) {
  panorama = state.panorama;
  saved = state.field.corners;
  draw();
}

function corners() {
  return draft ?? saved;
}

/** @param {Direction[] | undefined} changed */
function edit(changed) {
  draft = changed;
  draw();
}

function draw() {
  const all = corners();
  const sides = all.flatMap((corner, index) => arc(corner, all[(index + 1) % all.length]));
  setAttribute(byId("field-overlay"), "viewBox", viewBoxOf(panorama));
  setAttribute(byId("field-sides"), "d", pathOf(sides));
  showList(
    handles,
    "corner-template",
    all,
    (_, index) => index,
    (handle, corner, index) => {
      const [yaw, pitch] = corner.map((angle) => angle.toFixed(1));
      setAttribute(handle, "aria-label", `Corner ${index + 1}, yaw ${yaw}, pitch ${pitch}`);
      place(handle, panorama, within(panorama, corner));
      if (!wired.has(handle)) wire(handle, index);
    },
  );

  const incomplete = all.length === 1 || all.length === 2;
  const count = ["No corners", "1 corner"][all.length] ?? `${all.length} corners`;
  const status = incomplete ? ". A field needs at least 3." : draft ? ", not saved yet." : ".";
  setText(byId("field-message"), count + status);
  setAttribute(byId("save-field"), "aria-disabled", !draft || incomplete);
  setAttribute(byId("reset-field"), "aria-disabled", !draft);
  setAttribute(byId("clear-field"), "aria-disabled", all.length === 0);
}

/**
 * @param {HTMLElement} handle
 * @param {number} index
 */
function wire(handle, index) {
  /** @type {(right: number, up: number) => void} */
  const move = (right, up) => {
    const moved = within(panorama, [corners()[index][0] + right, corners()[index][1] + up]);
    edit(corners().with(index, moved));
  };
  wired.add(handle);
  onGestures(handle, {
    drag(right, down) {
      const scale = (panorama.right - panorama.left) / picture.clientWidth;
      move(right * scale, -down * scale);
    },
  });
  handle.addEventListener("keydown", (event) => {
    const arrow = arrows[event.key];
    const step = keyStep * (event.shiftKey ? 10 : 1);
    if (arrow) {
      move(arrow[0] * step, arrow[1] * step);
      handle.scrollIntoView({ block: "nearest", inline: "nearest" });
    } else if (event.key === "Delete" || event.key === "Backspace") {
      edit(corners().toSpliced(index, 1));
      if (!handle.isConnected) byId("add-corner").focus();
    } else {
      return;
    }
    event.preventDefault();
  });
}

/**
 * Puts the corner into the side where it makes the least detour, so the flags of a pitch may be
 * tapped in any order.
 * @param {Direction} corner
 * @returns {number} Its index.
 */
function add(corner) {
  const all = corners();
  const detours = all.map((from, index) => {
    const to = all[(index + 1) % all.length];
    return angleBetween(from, corner) + angleBetween(corner, to) - angleBetween(from, to);
  });
  const index = all.length < 3 ? all.length : detours.indexOf(Math.min(...detours)) + 1;
  edit(all.toSpliced(index, 0, corner));
  return index;
}

picture.addEventListener("click", (event) => {
  if (event.target instanceof HTMLCanvasElement) add(directionAt(panorama, picture, event));
});
onPress(byId("add-corner"), () => {
  const { x, y, width, height } = scroller.getBoundingClientRect();
  const index = add(directionAt(panorama, picture, { x: x + width / 2, y: y + height / 2 }));
  /** @type {HTMLElement} */ (handles.children[index]).focus();
});
onPress(byId("clear-field"), () => edit([]));
onPress(byId("reset-field"), () => edit(undefined));
onPress(byId("save-field"), async () => {
  const sent = draft;
  saved = (await (await request("PUT", ["field"], { corners: sent })).json()).corners;
  if (draft === sent) edit(undefined);
  toast("The field is saved.");
});
