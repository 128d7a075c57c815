// Each camera's state, and its address.
import { request } from "./api.js";
import { confirmed, onPress, openForm, toast } from "./dialogs.js";
import { byId, part, setAttribute, setLabel, setText, showList } from "./dom.js";

/** @import { Camera, State } from "./schema.js" */

/** The words and the tone for each state. */
const states = {
  waiting: ["Connecting", "warning"],
  live: ["Live", "good"],
  late: ["Late", "warning"],
  lost: ["No video", "bad"],
  disabled: ["Switched off", "off"],
};

/** @type {HTMLInputElement} */
const input = byId("address-input");
/** @type {HTMLDialogElement} */
const dialog = byId("address-dialog");
// The address may hold a password.
dialog.addEventListener("close", () => (input.value = ""));

/** @param {Camera} camera */
export function cameraName({ name }) {
  return /^cam/i.test(name) ? name : `Camera ${name}`;
}

/** @param {State} state */
export function showCameras({ cameras }) {
  /** @param {Camera} camera */
  const numberOf = (camera) => camera.number;
  showList(byId("cameras"), "camera-template", cameras, numberOf, showCamera);
  showList(byId("addresses"), "address-template", cameras, numberOf, showAddress);
}

/**
 * @param {HTMLElement} row
 * @param {Camera} camera
 */
function showCamera(row, camera) {
  const [words, tone] = states[camera.state];
  setText(part(row, "name"), cameraName(camera));
  setText(part(row, "state"), words);
  setAttribute(part(row, "state"), "data-tone", tone);
  setText(part(row, "problem"), camera.problem);
}

/**
 * @param {HTMLElement} row
 * @param {Camera} camera
 */
function showAddress(row, camera) {
  const name = cameraName(camera);
  const path = ["cameras", camera.number, "address"];
  showCamera(row, camera);
  setText(part(row, "address"), camera.address);

  setLabel(part(row, "change"), `Change the address: ${name}`);
  onPress(part(row, "change"), () => {
    setText(byId("address-title"), name);
    byId("restore-address").hidden = !camera.changed;
    onPress(byId("restore-address"), async () => {
      const consequence = `${name} goes back to the address in the show file.`;
      if (!(await confirmed("Restore the address?", consequence, "Restore"))) return;
      await request("DELETE", path);
      dialog.close();
    });
    openForm(dialog, async () => {
      await request("PUT", path, { address: input.value.trim() });
      toast(`${name} has its new address.`);
    });
  });
}
