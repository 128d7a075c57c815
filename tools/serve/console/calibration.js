// The seams, and calibrating from the live cameras.
import { request } from "./api.js";
import { confirmed, onPress, report, toast } from "./dialogs.js";
import { byId, centreWhenShown, isOn, onChoice, setAttribute, setText } from "./dom.js";
import { paint, Preview } from "./preview.js";

/** @import { Calibration, State } from "./schema.js" */

const message = byId("calibration-message");
const seamsSwitch = byId("show-seams");
new Preview(byId("seams-picture"), ["panorama", "preview"]);
centreWhenShown(byId("seams-scroller"));

let side = "after";
/** The name of the result's picture that is shown or on its way. */
let pictureName = "";
/** The panorama's preview is everyone's, so whoever put the seams on it takes them off again. */
let turnedSeamsOn = false;

/** @param {State} state */
export function showCalibration({ calibration, panorama }) {
  const { state } = calibration;
  const ready = state === "ready";
  const resting = state === "idle" || state === "failed";
  const shown = {
    calibrate: resting,
    "calibrate-anew": resting,
    revert: resting && calibration["can-revert"],
    calibrating: state === "running",
    discard: state === "running" || ready,
    accept: ready,
    comparison: ready,
    "seams-result": ready,
    "seams-live": !ready,
  };
  for (const [id, visible] of Object.entries(shown)) {
    if (!visible && byId(id).contains(document.activeElement)) message.focus();
    byId(id).hidden = !visible;
  }
  setText(byId("discard"), ready ? "Discard" : "Cancel");
  setText(message, wordsFor(calibration));
  message.classList.toggle("error", state === "failed");
  setText(
    byId("seams-caption"),
    !ready ? "Live" : side === "after" ? "New calibration" : "On air now",
  );

  const seams = panorama.view === "seams";
  setAttribute(seamsSwitch, "aria-checked", seams);
  showResult(ready ? side + (seams ? "-seams" : "") : "").catch(report);
  if (turnedSeamsOn && document.body.dataset.page !== "setup") showSeams(false).catch(report);
}

/** @param {Calibration} calibration */
function wordsFor({ state, message, moved }) {
  if (state === "unavailable") return message || "This installation cannot calibrate.";
  if (state === "running") return message || "Calibrating.";
  if (state !== "ready") return message;
  const turn =
    moved.length > 0 ? ` A camera turns by up to ${Math.max(...moved).toFixed(1)}°.` : "";
  return `The new calibration is ready.${turn} Accept it if lines cross the seams better than before.`;
}

/** @param {string} name */
async function showResult(name) {
  if (name === pictureName) return;
  pictureName = name;
  /** @type {HTMLCanvasElement} */
  const canvas = byId("result-picture");
  if (name === "") return canvas.setAttribute("data-stale", "");
  const response = await request("GET", ["calibration", "pictures", name]);
  const picture = await createImageBitmap(await response.blob());
  if (name === pictureName) paint(canvas, picture);
  picture.close();
}

/** @param {boolean} on */
function showSeams(on) {
  turnedSeamsOn = on;
  return request("PATCH", ["panorama"], { view: on ? "seams" : "panorama" });
}

onChoice(byId("comparison"), (value) => (side = value));
onPress(seamsSwitch, () => showSeams(!isOn(seamsSwitch)));
onPress(byId("calibrate"), () => request("POST", ["calibration"], { from: "rig" }));
onPress(byId("calibrate-anew"), () => request("POST", ["calibration"], { from: "scratch" }));
onPress(byId("discard"), () => request("DELETE", ["calibration"]));
onPress(byId("accept"), async () => {
  await request("POST", ["calibration", "accept"]);
  toast("The new calibration is on air.");
});
onPress(byId("revert"), async () => {
  const consequence = "The calibration from before the last accepted one goes on air.";
  if (!(await confirmed("Go back?", consequence, "Go back"))) return;
  await request("POST", ["calibration", "revert"]);
  toast("The earlier calibration is on air.");
});
