// The panorama and the chosen view, and the controls that steer it.
import { request } from "./api.js";
import { onPress, toast } from "./dialogs.js";
import { byId, isOn, setAttribute, setText, showList } from "./dom.js";
import { showFrames } from "./frames.js";
import { arrows, onGestures } from "./gestures.js";
import { showPresets } from "./presets.js";
import { Preview } from "./preview.js";
import { directionAt, place } from "./sphere.js";
import { Steering } from "./steering.js";

/** @import { State } from "./schema.js" */

const zoomStep = 1.2;
/** An arrow key turns the view by this share of its width, and five times that with Shift. */
const keyStep = 0.04;

const panoramaPicture = byId("panorama");
const viewPicture = byId("view");
const viewPreview = new Preview(byId("view-picture"));
new Preview(byId("panorama-picture"), ["panorama", "preview"]);

/** @type {Steering} The controls are hidden until the first state has set it. */
let steering;

/** @param {State} state */
export function showStage(state) {
  const { views, panorama } = state;
  const view =
    views.find(({ name }) => name === steering?.view.name) ??
    views.find(({ settings }) => settings.follow === "play") ??
    views.find(({ settings }) => settings.projection === "rectilinear") ??
    views[0];
  if (view.name !== steering?.view.name) choose(new Steering(view, panorama));
  Object.assign(steering, { view, panorama });

  showList(
    byId("views"),
    "choice-template",
    views,
    ({ name }) => name,
    (button, other) => {
      setText(button, other.name);
      setAttribute(button, "aria-pressed", other === view);
      button.onclick = () => {
        choose(new Steering(other, panorama));
        showStage(state);
      };
    },
  );
  showFrames(panorama, views, view);
  showPresets(steering);
  showControls();
}

/** @param {Steering} chosen */
function choose(chosen) {
  steering = chosen;
  viewPreview.show(["views", chosen.view.name, "preview"]);
  setAttribute(viewPicture, "aria-label", `Preview of ${chosen.view.name}`);
}

function showControls() {
  const { view, panorama, look, locked, lockable, isMoving } = steering;
  const follows = view.settings.follow === "play";
  byId("unlock").hidden = !lockable;
  setAttribute(byId("unlock"), "aria-checked", !locked);
  for (const id of ["follow", "zoom-in", "zoom-out", "preset-bar"]) byId(id).hidden = locked;
  setAttribute(byId("follow"), "aria-checked", follows);
  for (const picture of [panoramaPicture, viewPicture])
    picture.classList.toggle("steerable", !locked);

  const mode = locked ? "Locked" : follows && !isMoving ? "Following" : "Manual";
  setText(byId("view-mode"), `${mode} · ${Math.round(look.fov)}°`);
  byId("aim").hidden = !isMoving;
  place(byId("aim"), panorama, [look.yaw, look.pitch]);
}

/** @param {number} factor */
function zoom(factor) {
  steering.zoom(factor);
  showControls();
}

// On the panorama a finger carries the frame. On the view it carries the scene.
onGestures(panoramaPicture, {
  drag(right, down) {
    const { panorama } = steering;
    const scale = (panorama.right - panorama.left) / panoramaPicture.clientWidth;
    steering.turn(right * scale, -down * scale);
    showControls();
  },
  tap: (point) => steering.aim(directionAt(steering.panorama, panoramaPicture, point)),
  zoom,
});
onGestures(viewPicture, {
  drag(right, down) {
    const scale = steering.degreesAcross / viewPicture.clientWidth;
    steering.turn(-right * scale, down * scale);
    showControls();
  },
  zoom,
});

for (const picture of [panoramaPicture, viewPicture]) {
  picture.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = arrows[event.key];
    const step = steering.look.fov * keyStep * (event.shiftKey ? 5 : 1);
    if (arrow) steering.turn(arrow[0] * step, arrow[1] * step);
    else if (event.key === "+" || event.key === "=") zoom(zoomStep);
    else if (event.key === "-") zoom(1 / zoomStep);
    else return;
    event.preventDefault();
  });
}

onPress(byId("zoom-in"), () => zoom(zoomStep));
onPress(byId("zoom-out"), () => zoom(1 / zoomStep));
onPress(byId("follow"), () => steering.follow(!isOn(byId("follow"))));
onPress(byId("unlock"), () => {
  steering.locked = !steering.locked;
  showControls();
});
onPress(byId("snapshot"), async () => {
  await request("POST", ["views", steering.view.name, "snapshots"]);
  toast("The snapshot is in Files.");
});
// A phone has the button among its tabs, and a laptop beside the picture.
for (const id of ["mark-tab", "mark"]) {
  onPress(byId(id), async () => {
    await request("POST", ["marks"]);
    toast("Marked. The clip is in Files.");
  });
}
