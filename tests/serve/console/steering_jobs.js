import assert from "node:assert/strict";
import { it } from "node:test";
import { assertNear, pointOf } from "./operator.js";
import { eventually } from "./processes.js";

const degree = Math.PI / 180;

/** Where the point (u, v) of a level 16:9 pinhole camera looks, with both from -1 to 1. */
function pinholeDirection({ yaw, pitch, fov }, u, v) {
  const x = u * Math.tan((fov * degree) / 2);
  const y = (v * Math.tan((fov * degree) / 2) * 9) / 16;
  const up = y * Math.cos(pitch * degree) + Math.sin(pitch * degree);
  const ahead = Math.cos(pitch * degree) - y * Math.sin(pitch * degree);
  return [yaw + Math.atan2(x, ahead) / degree, Math.atan2(up, Math.hypot(x, ahead)) / degree];
}

/**
 * @param {import("./operator.js").Operator} operator
 * @param {import("./show.js").Show} show
 */
export function steeringJobs(operator, show) {
  const boxOf = (selector) => operator.page.locator(selector).boundingBox();
  const middleOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

  /** Waits until the frames really look there. */
  const looks = (expected, tolerance) =>
    show.until(({ match }) => {
      for (const [angle, value] of Object.entries(expected))
        assertNear(match.look[angle], value, tolerance);
    });

  /** Gives the view a known look, and waits until the page steers from there. */
  async function startFrom(look) {
    await show.request("PATCH", "views/match", look);
    const state = await looks(look, 0.01);
    await operator.page.locator("#aim").waitFor({ state: "hidden" });
    await operator.sees("#view-mode", `Manual · ${look.fov}°`);
    return state;
  }

  it("shows the live panorama, with each view's true outline", async () => {
    await operator.picture("#panorama-picture");
    await operator.picture("#view-picture");
    const look = { yaw: -20, pitch: -12, fov: 70 };
    const { panorama } = await startFrom(look);
    const box = await boxOf("#panorama-picture");
    const onPanorama = (u, v) => pointOf(panorama, box, ...pinholeDirection(look, u, v));
    const round = (scale) =>
      [-1, -0.5, 0, 0.5, 1]
        .flatMap((along) => [
          [along, -1],
          [along, 1],
          [-1, along],
          [1, along],
        ])
        .map(([u, v]) => onPanorama(u * scale, v * scale));
    const enclosed = (points) =>
      operator.page
        .locator("#outlines [data-key=match] path")
        .first()
        .evaluate((path, all) => {
          const toPath = path.getScreenCTM().inverse();
          return all.filter((point) =>
            path.isPointInFill(DOMPoint.fromPoint(point).matrixTransform(toPath)),
          ).length;
        }, points);
    assert.equal(await enclosed(round(0.98)), 20);
    assert.equal(await enclosed(round(1.02)), 0);
    assert.deepEqual(await operator.page.locator(".frame-name").allInnerTexts(), ["wide", "match"]);
  });

  it("aims where the panorama is tapped, and follows a drag on it", async () => {
    const { panorama } = await startFrom({ yaw: 0, pitch: 0, fov: 40 });
    const box = await boxOf("#panorama-picture");
    const earlier = await operator.picture("#view-picture");
    const [from, to] = [pointOf(panorama, box, 35, -6), pointOf(panorama, box, -15, 5)];
    await operator.tapAt(from);
    await looks({ yaw: 35, pitch: -6, fov: 40 }, 1);
    await operator.pictureChanges("#view-picture", earlier, 0.1);
    await operator.drag(from, to.x - from.x, to.y - from.y);
    await looks({ yaw: -15, pitch: 5, fov: 40 }, 1);
  });

  it("carries the scene with a drag on the view, and zooms with a pinch or the wheel", async () => {
    await startFrom({ yaw: 0, pitch: 0, fov: 44 });
    const box = await boxOf("#view-picture");
    await operator.drag(middleOf(box), box.width / 4, 0);
    const [yaw] = pinholeDirection({ yaw: 0, pitch: 0, fov: 44 }, -0.5, 0);
    await looks({ yaw, pitch: 0 }, 0.5);
    if (operator.touch) {
      await operator.pinch(middleOf(box), 80, 160);
      await looks({ yaw, fov: 22 }, 1);
      assert.equal(await operator.page.evaluate(() => visualViewport.scale), 1);
    } else {
      await operator.page.mouse.wheel(0, -120);
      await show.until(({ match }) => assert(match.look.fov < 40));
    }
  });

  it("steers by keyboard, and zooms with its buttons", async () => {
    await startFrom({ yaw: 0, pitch: 0, fov: 50 });
    await operator.tabTo(await operator.find("application", "Preview of match"));
    for (const key of ["ArrowRight", "ArrowRight", "Shift+ArrowDown", "+", "+", "-"]) {
      await operator.page.keyboard.press(key);
    }
    await looks({ yaw: 4, pitch: -10, fov: 50 / 1.2 }, 0.01);
    await operator.press("Zoom out");
    await looks({ fov: 50 }, 0.01);
  });

  it("saves, recalls and deletes a preset", async () => {
    const name = "<b>50% / corner?</b>";
    const look = { yaw: 25, pitch: -3, fov: 33 };
    await startFrom(look);
    await operator.press("Edit presets");
    await operator.type("Save the present shot as", name);
    await operator.press("Save");
    await operator.sees("#presets", name);
    await operator.press("Left goal");
    await looks({ yaw: -50, pitch: -4, fov: 30 }, 0.01);
    await operator.press(name);
    await looks(look, 0.01);

    await operator.press("Edit presets");
    await operator.screenshot("presets");
    await operator.press(`Delete ${name}`);
    await operator.press("Delete");
    await show.until(({ match }) =>
      assert.deepEqual(
        match.presets.map((it) => it.name),
        ["Left goal"],
      ),
    );
    await operator.press("Close");
  });

  it("turns following on and off", async () => {
    for (const [follow, mode] of [
      ["play", "Following"],
      ["off", "Manual"],
    ]) {
      await operator.press("Follow the play", "switch");
      await show.until(({ match }) => assert.equal(match.settings.follow, follow));
      await operator.sees("#view-mode", mode);
    }
  });

  it("steers the wide view only once that is allowed", async () => {
    await operator.press("wide");
    await operator.sees("#view-mode", "Locked");
    const { panorama } = await show.state();
    const tapAt = async (yaw) =>
      operator.tapAt(pointOf(panorama, await boxOf("#panorama"), yaw, 0));
    const steered = [];
    const note = (request) =>
      request.method() === "PATCH" && steered.push(request.postDataJSON().yaw);
    operator.page.on("request", note);
    await tapAt(-30);
    await operator.press("Allow steering", "switch");
    await tapAt(10);
    await show.until(({ wide }) => assertNear(wide.look.yaw, 10, 1));
    await eventually(() => assert.equal(steered.length, 1));
    operator.page.off("request", note);
    await operator.press("match");
  });
}
