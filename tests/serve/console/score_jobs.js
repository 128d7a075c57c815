import assert from "node:assert/strict";
import { it } from "node:test";

const home = `<img src=x onerror="f()"> &amp; Söhne`;
const away = "الأهلي & Sons";

/**
 * @param {import("./operator.js").Operator} operator
 * @param {import("./show.js").Show} show
 */
export function scoreJobs(operator, show) {
  const scoreHas = (expected) =>
    show.until(({ score }) => assert.deepEqual(score, { ...score, ...expected }));

  it("names the teams, as text, and sets the clock", async () => {
    await operator.press("Edit teams and clock");
    await operator.type("Home team", home);
    await operator.type("Away team", away);
    await operator.type("Clock", "44:75");
    await operator.press("Save");
    await operator.sees("dialog[open] [role=alert]", "“44:75” is no time");
    await operator.inspect("teams");
    await operator.type("Clock", "44:59");
    await operator.press("Save");
    await scoreHas({ home, away, clock: 2699 });
    await operator.sees("h2", home);
    await operator.sees("h1", "Test <i>ground</i>");
    assert.equal(await operator.page.locator("h1 *, h2 *").count(), 0);
  });

  it("keeps the score, and counts every quick tap", async () => {
    const add = await operator.find("button", `Add one for ${home}`);
    await operator.press(`Add one for ${home}`);
    await add.dblclick();
    await operator.press(`Add one for ${away}`);
    await scoreHas({ "home-score": 3, "away-score": 1 });
    await operator.press(`Take one from ${home}`);
    await scoreHas({ "home-score": 2, "away-score": 1 });
    await operator.sees("#home-score", /^2$/);
  });

  it("runs and pauses the clock", async () => {
    await operator.press("Start the clock");
    await operator.sees("[role=timer]", /^45:/);
    await operator.press("Pause the clock");
    const { score } = await scoreHas({ "clock-running": false });
    assert(score.clock >= 2700);
  });

  it("takes the scoreboard off the picture and back", async () => {
    for (const visible of [false, true]) {
      const earlier = await operator.picture("#view-picture");
      await operator.press("Scoreboard on screen", "switch");
      await scoreHas({ visible });
      await operator.pictureChanges("#view-picture", earlier, 0.005);
    }
  });

  it("fits a narrow screen, with the largest figures", async () => {
    await show.request("PATCH", "score", { "home-score": 188, clock: 7200 });
    await operator.sees("[role=timer]", "120:00");
    const { page } = operator;
    const usual = page.viewportSize();
    await page.setViewportSize({ ...usual, width: 320 });
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    await page.setViewportSize(usual);
    assert.equal(width, 320);
  });

  it("starts a new match", async () => {
    await operator.press("Edit teams and clock");
    await operator.press("New match");
    await operator.press("Reset");
    await scoreHas({ home, "home-score": 0, "away-score": 0, clock: 0 });
    await operator.sees("[role=timer]", "00:00");
  });
}
