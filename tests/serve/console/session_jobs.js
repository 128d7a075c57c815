import assert from "node:assert/strict";
import { it } from "node:test";
import { token } from "./show.js";

const link = (show, secret) => `${show.url}#token=${encodeURIComponent(secret)}`;

/**
 * @param {import("./operator.js").Operator} operator
 * @param {import("./show.js").Show} show
 */
export function signInJobs(operator, show) {
  const connected = () => operator.page.getByRole("application", { name: "Panorama" }).waitFor();

  it("asks for the token, and refuses a wrong one", async () => {
    await operator.page.goto(show.url);
    await operator.type("Token", "not the token");
    await operator.press("Open the console");
    await operator.sees("[role=alert]", "does not accept that token");
    await operator.inspect("sign-in");
    await operator.type("Token", token);
    await operator.press("Open the console");
    await connected();
  });

  it("signs out, and forgets the token", async () => {
    await operator.goTo("Set-up");
    await operator.press("Sign out");
    await operator.page.reload();
    await operator.sees("h2", "Enter the token");
  });

  it("takes the token from the link, and out of the address and the history", async () => {
    const { page, devTools } = operator;
    await page.goto("about:blank");
    await page.goto(link(show, token));
    await connected();
    assert.equal(page.url(), show.url);

    // A stale link signs nobody out.
    await page.goto(link(show, "stale-link"));
    await page.reload();
    await connected();
    const { entries } = await devTools.send("Page.getNavigationHistory");
    assert.deepEqual(
      entries.filter(({ url }) => url.includes("token")),
      [],
    );
  });
}

/**
 * @param {import("./operator.js").Operator} operator
 * @param {import("./show.js").Show} show
 */
export function restartJobs(operator, show) {
  it("says when the service is gone, and recovers by itself when it restarts", async () => {
    const { page } = operator;
    await operator.goTo("Match");
    await operator.picture("#view-picture");
    const { score, field } = await show.state();
    const loadedAt = await page.evaluate(() => performance.timeOrigin);

    await show.service.stop(operator.touch ? "SIGKILL" : "SIGTERM");
    await operator.sees("[role=alert]", "No connection to the computer");
    await page.locator("#view-picture[data-stale]").waitFor();
    await operator.screenshot("offline");

    await show.start();
    await page.getByText("No connection").waitFor({ state: "hidden" });
    await operator.picture("#view-picture");
    await operator.picture("#panorama-picture");
    await operator.press(`Add one for ${score.away}`);
    const state = await show.until((now) =>
      assert.equal(now.score["away-score"], score["away-score"] + 1),
    );
    assert.deepEqual(state.field, field);
    assert.equal(await page.evaluate(() => performance.timeOrigin), loadedAt);
  });
}
