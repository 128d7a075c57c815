// Finding and updating elements. The state comes ten times a second, so an element is touched only
// where it changes: that keeps the focus, a selection and a screen reader's place.

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @returns {T}
 */
export function byId(id) {
  return /** @type {T} */ (/** @type {Element} */ (document.getElementById(id)));
}

/**
 * @param {Element} row
 * @param {string} name Its `data-part`.
 */
export function part(row, name) {
  return /** @type {HTMLElement} */ (row.querySelector(`[data-part="${name}"]`));
}

/**
 * The one way that text reaches the page.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {string | boolean} value
 */
export function setAttribute(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

/**
 * Names a button that shows only an icon or a verb.
 * @param {Element} button
 * @param {string} label
 */
export function setLabel(button, label) {
  setAttribute(button, "aria-label", label);
  setAttribute(button, "title", label);
}

/** @param {Element} toggle An element with the role `switch`. */
export function isOn(toggle) {
  return toggle.getAttribute("aria-checked") === "true";
}

/**
 * Makes a row of buttons a choice of one.
 * @param {HTMLElement} group
 * @param {(value: string) => void} choose
 */
export function onChoice(group, choose) {
  const buttons = group.querySelectorAll("button");
  for (const button of buttons) {
    button.addEventListener("click", () => {
      for (const other of buttons) setAttribute(other, "aria-pressed", other === button);
      choose(button.value);
    });
  }
}

/**
 * Keeps a copy of a template in `list` for each item, and reuses it while the item's key lasts.
 * `update` should assign handlers (`onclick`), so that they replace those of the last state.
 * @template T
 * @param {Element} list
 * @param {string} template Its id. Shapes in it are wrapped in an `<svg>`.
 * @param {T[]} items
 * @param {(item: T, index: number) => string | number} keyOf
 * @param {(row: HTMLElement, item: T, index: number) => void} update
 */
export function showList(list, template, items, keyOf, update) {
  const keys = items.map((item, index) => String(keyOf(item, index)));
  const rows = new Map([...list.children].map((row) => [row.getAttribute("data-key"), row]));
  for (const [key, row] of rows) if (key === null || !keys.includes(key)) row.remove();
  items.forEach((item, index) => {
    const row = rows.get(keys[index]) ?? copyOf(template);
    setAttribute(row, "data-key", keys[index]);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
    update(/** @type {HTMLElement} */ (row), item, index);
  });
}

/** @param {string} template */
function copyOf(template) {
  const [root] = /** @type {HTMLTemplateElement} */ (byId(template)).content.children;
  return document.importNode(root instanceof SVGSVGElement ? root.children[0] : root, true);
}

/**
 * Tells whenever the element comes into sight or leaves it, so that nothing unseen is fetched.
 * @param {Element} element
 * @param {(seen: boolean) => void} tell
 */
export function watchSight(element, tell) {
  let onScreen = false;
  const update = () => tell(onScreen && !document.hidden);
  new IntersectionObserver((entries) => {
    onScreen = entries[entries.length - 1].isIntersecting;
    update();
  }).observe(element);
  document.addEventListener("visibilitychange", update);
}

/**
 * Starts a picture that is wider than the screen at its middle.
 * @param {HTMLElement} scroller
 */
export function centreWhenShown(scroller) {
  let width = 0;
  new ResizeObserver(() => {
    if (scroller.clientWidth === width) return;
    width = scroller.clientWidth;
    scroller.scrollLeft = (scroller.scrollWidth - width) / 2;
  }).observe(scroller);
}
