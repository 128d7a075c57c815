// The chosen view's saved shots.
import { request } from "./api.js";
import { confirmed, onPress, openForm, toast } from "./dialogs.js";
import { byId, part, setAttribute, setLabel, setText, showList } from "./dom.js";
import { angleBetween } from "./sphere.js";

/** @import { Look, Preset } from "./schema.js" */
/** @import { Steering } from "./steering.js" */

/** @type {HTMLInputElement} */
const input = byId("preset-input");

/**
 * @param {Look} a
 * @param {Look} b
 */
function isSameShot(a, b) {
  return angleBetween([a.yaw, a.pitch], [b.yaw, b.pitch]) + Math.abs(a.fov - b.fov) < 0.2;
}

/** @param {Steering} steering */
export function showPresets(steering) {
  const { name: view, presets, look } = steering.view;
  /** @param {Preset} preset */
  const nameOf = (preset) => preset.name;

  showList(byId("presets"), "choice-template", presets, nameOf, (button, preset) => {
    setText(button, preset.name);
    setAttribute(button, "aria-current", isSameShot(preset, look));
    onPress(button, () => {
      steering.release();
      return request("POST", ["views", view, "presets", preset.name, "recall"]);
    });
  });

  showList(byId("preset-list"), "preset-template", presets, nameOf, (row, { name }) => {
    setText(part(row, "name"), name);
    setLabel(part(row, "delete"), `Delete ${name}`);
    onPress(part(row, "delete"), async () => {
      if (!(await confirmed(`Delete “${name}”?`, "The view stays where it is.", "Delete"))) return;
      await request("DELETE", ["views", view, "presets", name]);
      input.focus();
    });
  });

  onPress(byId("edit-presets"), () => {
    // A view that follows moves on while the name is typed.
    const shot = steering.look;
    input.value = "";
    openForm(byId("presets-dialog"), async () => {
      const name = input.value.trim();
      // A browser would read these as steps of the URL's path.
      if (/^\.{0,2}$/.test(name)) throw new Error("A preset's name needs a letter or a number.");
      await request("PUT", ["views", view, "presets", name], shot);
      toast(`Saved as “${name}”.`);
    });
  });
}
