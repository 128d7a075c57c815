// Each view's frame, drawn on the panorama.
import { byId, setAttribute, setText, showList } from "./dom.js";
import { pathOf, place, viewBoxOf, within } from "./sphere.js";

/** @import { Panorama, View } from "./schema.js" */

/**
 * @param {Panorama} panorama
 * @param {View[]} views
 * @param {View} chosen
 */
export function showFrames(panorama, views, chosen) {
  const framed = [...views.filter((view) => view !== chosen), chosen].filter(
    (view) => view.outline.length > 0,
  );
  setAttribute(byId("frames"), "viewBox", viewBoxOf(panorama));
  const outside = chosen.outline.length > 0 ? "M-720 -100H720V100H-720Z" : "";
  setAttribute(byId("shade"), "d", outside + pathOf(chosen.outline));

  /** @param {View} view */
  const nameOf = (view) => view.name;
  showList(byId("outlines"), "outline-template", framed, nameOf, (outline, view) => {
    outline.toggleAttribute("data-chosen", view === chosen);
    const path = pathOf(view.outline);
    for (const stroke of outline.children) setAttribute(stroke, "d", path);
  });
  showList(byId("frame-names"), "name-template", framed, nameOf, (label, view) => {
    label.toggleAttribute("data-chosen", view === chosen);
    setText(label, view.name);
    const topLeft = view.outline.reduce((a, b) => (b[1] - b[0] > a[1] - a[0] ? b : a));
    place(label, panorama, within(panorama, topLeft));
  });
}
