// One match day on each device, with a service of its own. Each job goes on from the last one.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before, describe } from "node:test";
import { broadcastJobs } from "./broadcast_jobs.js";
import "./figures_test.js";
import { devices, launchBrowser, Operator } from "./operator.js";
import { scoreJobs } from "./score_jobs.js";
import { restartJobs, signInJobs } from "./session_jobs.js";
import { setUpJobs } from "./setup_jobs.js";
import { filmCameras, Show } from "./show.js";
import { steeringJobs } from "./steering_jobs.js";

describe("The console", { concurrency: true }, () => {
  const folder = mkdtempSync(join(tmpdir(), "seamline-console-"));
  let browser;
  before(async () => {
    [browser] = await Promise.all([launchBrowser(), filmCameras(folder)]);
  });
  after(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  for (const device of Object.keys(devices)) {
    describe(`on a ${device}`, { concurrency: 1 }, () => {
      const show = new Show(folder, device);
      const operator = new Operator(device);
      before(() => Promise.all([show.open(), operator.open(browser)]));
      afterEach(() => assert.deepEqual(operator.faults.splice(0), []));
      after(() => Promise.all([show.close(), operator.page?.context().close()]));

      const day = [signInJobs, steeringJobs, scoreJobs, broadcastJobs, setUpJobs, restartJobs];
      for (const jobs of day) jobs(operator, show);
    });
  }
});
