import assert from "node:assert/strict";
import { it } from "node:test";
import { assertNear, pointOf } from "./operator.js";
import { bump, cameraPassword } from "./show.js";

/**
 * @param {import("./operator.js").Operator} operator
 * @param {import("./show.js").Show} show
 */
export function setUpJobs(operator, show) {
  const calibrationIs = (state) => show.until((now) => assert.equal(now.calibration.state, state));
  const cameraStates = ({ cameras }) => cameras.map(({ state }) => state);
  const bringIntoSight = (selector) =>
    operator.page.locator(selector).evaluate((it) => it.scrollIntoView({ block: "center" }));

  it("changes one camera's address, and refuses a bad one", async () => {
    const address = await show.startNetworkCamera(1);
    await operator.goTo("Set-up");
    await operator.press("Change the address: Camera right");
    await operator.type("New address", "the blue one");
    await operator.press("Connect");
    await operator.sees("dialog[open] [role=alert]", /\w+ \w+ \w+/);
    await operator.screenshot("address");
    await operator.type("New address", address);
    await operator.press("Connect");
    await show.mediaServer.printed(/is reading from path 'spare'/);
    await show.until((state) => assert.deepEqual(cameraStates(state), ["live", "live"]));
    await operator.sees("#addresses li", "rtsp://127.0.0.1");
    const typed = await operator.page.getByLabel("New address").inputValue();
    assert(!(typed + (await operator.page.content())).includes(cameraPassword));
  });

  it("says that a camera has died, and restores its address", async () => {
    await show.camera.stop();
    await operator.sees("#addresses li", /Camera right\s*No video/);
    await operator.sees("#alarm", /Camera right: \w+ \w+ \w+/);
    assert.deepEqual(cameraStates(await show.state()), ["live", "lost"]);
    await operator.inspect("setup");
    await operator.press("Change the address: Camera right");
    await operator.press("Restore");
    await operator.press("Restore");
    await show.until(({ cameras: [, right] }) => assert(right.state === "live" && !right.changed));
  });

  it("saves the field's corners, tapped in any order", async () => {
    const { panorama } = await show.state();
    await bringIntoSight("#field-scroller");
    await operator.picture("#field-picture");
    const box = await operator.page.locator("#field").boundingBox();
    const at = (direction) => pointOf(panorama, box, ...direction);
    for (const corner of [
      [-15, -4],
      [15, -4],
      [-26, -20],
      [20, -17],
    ])
      await operator.tapAt(at(corner));
    const [from, to] = [at([20, -17]), at([26, -20])];
    await operator.drag(from, to.x - from.x, to.y - from.y);
    await operator.screenshot("field");
    await operator.sees("#field-message", "4 corners, not saved");
    await operator.press("Save the field");
    const round = [-15, -4, 15, -4, 26, -20, -26, -20];
    await show.until(({ field }) => assert.deepEqual(field.corners.flat().map(Math.round), round));
  });

  it("edits the field by keyboard", async () => {
    const { field } = await show.state();
    const { keyboard } = operator.page;
    await operator.press("Add a corner");
    await operator.sees("#field-message", "5 corners");
    await operator.press("Clear");
    await operator.sees("#field-message", "No corners");
    await operator.press("Undo changes");
    await operator.press("Add a corner");
    await keyboard.press("Delete");
    await operator.tabTo(await operator.find("button", /^Corner 1,/));
    for (const key of ["Shift+ArrowLeft", "ArrowUp"]) await keyboard.press(key);
    await operator.press("Save the field");
    await show.until(({ field: { corners } }) => {
      assert.equal(corners.length, 4);
      assertNear(corners[0][0], field.corners[0][0] - 2, 0.01);
      assertNear(corners[0][1], field.corners[0][1] + 0.2, 0.01);
    });
  });

  it("shows the seams", async () => {
    await bringIntoSight("#seams-scroller");
    const earlier = await operator.picture("#seams-picture");
    await operator.press("Show the seams", "switch");
    await show.until(({ panorama }) => assert.equal(panorama.view, "seams"));
    await operator.pictureChanges("#seams-picture", earlier, 0.002);
  });

  it("calibrates, compares, accepts and goes back", async (test) => {
    if ((await show.state()).calibration.state === "unavailable") {
      await operator.sees("#calibration-message", /\w+ \w+ \w+/);
      assert.notEqual(process.env.CI, "true", "CI must build with calibration");
      return test.skip("this build has no calibration");
    }
    await operator.press("Calibrate");
    const { calibration, panorama, field } = await calibrationIs("ready");
    assertNear(calibration.moved[0] + calibration.moved[1], bump, 1);
    const after = await operator.picture("#result-picture");
    await operator.screenshot("calibration");
    await operator.press("Before");
    await operator.pictureChanges("#result-picture", after, 0.01);

    await operator.press("Accept");
    // The cameras are truly closer together, so they see less than the old rig said.
    const span = ({ left, right }) => right - left;
    await show.until((now) => assert(span(now.panorama) < span(panorama) - 1));
    assert.deepEqual((await show.state()).field, field);
    await operator.press("Go back to the last calibration");
    await operator.press("Go back");
    await show.until((now) => assert.deepEqual(now.panorama, panorama));

    await operator.press("Start from scratch");
    await operator.press(/^(Cancel|Discard)$/);
    assert.deepEqual((await calibrationIs("idle")).panorama, panorama);
  });

  it("takes the seams off the panorama on leaving the set-up", async () => {
    await operator.goTo("Match");
    await show.until(({ panorama }) => assert.equal(panorama.view, "panorama"));
  });
}
