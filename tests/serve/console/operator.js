// Someone at the console: with fingers on a phone, or with the keyboard and a mouse on a laptop.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, patienceMs } from "./processes.js";

// Only require() finds the packages in build-node, through NODE_PATH.
const require = createRequire(import.meta.url);

export const devices = {
  phone: { viewport: { width: 390, height: 664 }, hasTouch: true, isMobile: true },
  laptop: { viewport: { width: 1280, height: 720 }, colorScheme: "dark" },
};

export function launchBrowser() {
  const args = ["--disable-gpu", "--disable-quic"];
  return require("playwright-core").chromium.launch({ executablePath: process.env.CHROMIUM, args });
}

export function assertNear(actual, expected, tolerance) {
  assert(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected} ± ${tolerance}`);
}

export class Operator {
  /** Exceptions in the page, and what its Content-Security-Policy has blocked. */
  faults = [];

  /** @param {keyof devices} device */
  constructor(device) {
    this.device = device;
    this.touch = device === "phone";
  }

  async open(browser) {
    const context = await browser.newContext({ ...devices[this.device], reducedMotion: "reduce" });
    context.setDefaultTimeout(patienceMs);
    this.page = await context.newPage();
    this.devTools = await context.newCDPSession(this.page);
    this.page.on("pageerror", (error) => this.faults.push(error.stack));
    this.page.on("console", (message) => {
      if (/Content.Security.Policy/.test(message.text())) this.faults.push(message.text());
    });
  }

  /** By its role and its name, as a screen reader finds it; in the top dialog, if one is open. */
  async find(role, name) {
    const open = this.page.locator("dialog:focus-within");
    const scope = (await open.count()) > 0 ? open : this.page;
    return scope.getByRole(role, { name, exact: true }).first();
  }

  /** With the Tab key alone. */
  async tabTo(target) {
    const element = await target.elementHandle();
    const whereIsIt = (it) => {
      const focused = document.activeElement;
      if (it === focused) return "";
      const before = focused.compareDocumentPosition(it) & Node.DOCUMENT_POSITION_PRECEDING;
      return before ? "Shift+Tab" : "Tab";
    };
    for (let presses = 0, key; (key = await element.evaluate(whereIsIt)); ++presses) {
      assert(presses < 60, `The Tab key does not reach ${target}`);
      await this.page.keyboard.press(key);
    }
  }

  /** The laptop presses by keyboard, once it has seen that the mouse could. */
  async press(name, role = "button") {
    const target = await this.find(role, name);
    await target.and(this.page.locator(":not([aria-busy])")).waitFor();
    if (this.touch) return target.tap();
    await target.click({ trial: true });
    await this.tabTo(target);
    await this.page.keyboard.press("Enter");
  }

  async type(label, text) {
    const input = this.page.getByLabel(label, { exact: true });
    await (this.touch ? input.tap() : this.tabTo(input));
    await this.page.keyboard.press("Control+a");
    await this.page.keyboard.insertText(text);
  }

  /** A laptop has the status on the Match page. */
  async goTo(name) {
    const tab = name === "Status" && !this.touch ? "Match" : name;
    const current = this.page.locator("nav [aria-current=page]");
    if ((await current.innerText()).trim() !== tab) await this.press(tab, "link");
    await this.sees(current, tab);
  }

  /** @param {string | RegExp} text */
  sees(target, text) {
    const locator = typeof target === "string" ? this.page.locator(target) : target;
    return locator.filter({ hasText: text }).first().waitFor();
  }

  tapAt({ x, y }) {
    return this.touch ? this.page.touchscreen.tap(x, y) : this.page.mouse.click(x, y);
  }

  async drag({ x, y }, right, down) {
    if (this.touch) return this.#slide((share) => [{ x: x + share * right, y: y + share * down }]);
    await this.page.mouse.move(x, y);
    await this.page.mouse.down();
    await this.page.mouse.move(x + right, y + down, { steps: 4 });
    await this.page.mouse.up();
  }

  /** Spreads two fingers from `from` to `to` pixels apart. */
  pinch({ x, y }, from, to) {
    return this.#slide((share) =>
      [-0.5, 0.5].map((side) => ({ x: x + side * (from + share * (to - from)), y })),
    );
  }

  async #slide(fingersAt) {
    const send = (type, touchPoints) =>
      this.devTools.send("Input.dispatchTouchEvent", { type, touchPoints });
    await send("touchStart", fingersAt(0));
    for (const share of [0.25, 0.5, 0.75, 1]) await send("touchMove", fingersAt(share));
    // It rests at the end, since the tap after a fling would only stop the fling.
    await sleep(200);
    await send("touchEnd", []);
  }

  /** A canvas in grey, at 64x32, once it has a picture. */
  picture(selector) {
    return eventually(async () => {
      const grey = await this.page.locator(selector).evaluate((canvas) => {
        const small = new OffscreenCanvas(64, 32).getContext("2d");
        if (!canvas.hasAttribute("data-stale")) small.drawImage(canvas, 0, 0, 64, 32);
        return [...small.getImageData(0, 0, 64, 32).data.filter((_, index) => index % 4 === 1)];
      });
      assert(Math.max(...grey) - Math.min(...grey) > 60, `${selector} shows nothing`);
      return grey;
    });
  }

  /** Waits until at least `share` of a canvas differs clearly from an earlier picture(). */
  pictureChanges(selector, earlier, share) {
    return eventually(async () => {
      const changed = (await this.picture(selector)).filter(
        (v, i) => Math.abs(v - earlier[i]) > 30,
      );
      assert(changed.length >= share * earlier.length, `${changed.length} pixels have changed`);
    });
  }

  /** Only if SEAMLINE_SCREENSHOTS names a folder to keep it in. */
  async screenshot(name) {
    const folder = process.env.SEAMLINE_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${this.device}-${name}.png`) });
  }

  /** Has axe-core judge how accessible the screen is. */
  async inspect(name) {
    await this.screenshot(name);
    if (await this.page.evaluate("!window.axe"))
      await this.page.evaluate(require("axe-core").source);
    const { violations, width } = await this.page.evaluate(async () => ({
      violations: (await window.axe.run({ resultTypes: ["violations"], preload: false }))
        .violations,
      width: document.documentElement.scrollWidth,
    }));
    assert.deepEqual(
      violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      [],
    );
    assert.equal(width, devices[this.device].viewport.width, "The page scrolls sideways");
  }
}

/** Where a direction lies on a picture of the panorama, in the window's pixels. */
export function pointOf({ left, right, top, bottom }, box, yaw, pitch) {
  return {
    x: box.x + (box.width * (yaw - left)) / (right - left),
    y: box.y + (box.height * (top - pitch)) / (top - bottom),
  };
}
