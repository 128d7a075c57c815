// The page's arithmetic, which needs no browser.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import * as format from "../../../tools/serve/console/format.js";
import { arc, pathOf } from "../../../tools/serve/console/sphere.js";

/** Park and Miller's generator, from -1 to 1. */
function seeded(seed) {
  return () => (2 * (seed = (seed * 48271) % 2147483647)) / 2147483647 - 1;
}

/** The even-odd rule, by a ray that goes up from the point. */
function encloses(path, x, y) {
  let crossings = 0;
  for (const loop of path.split("M").slice(1)) {
    const points = [];
    for (const [, command, a, b] of `L${loop}`.matchAll(/([LVH])([-\d.]+)(?: ([-\d.]+))?/g)) {
      const [lastX, lastY] = points.at(-1) ?? [];
      points.push({ L: [+a, +b], V: [lastX, +a], H: [+a, lastY] }[command]);
    }
    points.forEach(([x0, y0], index) => {
      const [x1, y1] = points[(index + 1) % points.length];
      if (x0 > x !== x1 > x && y0 + ((y1 - y0) * (x - x0)) / (x1 - x0) < y) ++crossings;
    });
  }
  return crossings % 2 === 1;
}

describe("The console's figures", () => {
  it("reads a clock as people type it", () => {
    const typed = { 45: 2700, "45:30": 2730, " 45.30 ": 2730, "105,07": 6307, "0:00": 0, "": -1 };
    for (const [text, seconds] of Object.entries(typed))
      assert.equal(format.parseClock(text), seconds);
    for (const text of ["45.5", "45:75", "-3", "half", "1:02:03"]) {
      assert.throws(() => format.parseClock(text), /is no time/);
    }
    for (let seconds = 0; seconds < 360000; seconds += 997) {
      assert.equal(format.parseClock(format.formatClock(seconds + 0.9)), seconds);
    }
  });

  it("rounds sizes into the right unit", () => {
    const sizes = [0, 999400, 999600, 9.96e6, 312e9, 2e15].map(format.formatBytes);
    assert.equal(sizes.join().replaceAll("\u00a0", " "), "0 kB,999 kB,1.0 MB,10 MB,312 GB,2000 TB");
    assert.equal(format.formatElapsed(3725), "1:02:05");
  });

  it("draws any rectangle on the ground, also behind the rig or round it", () => {
    const random = seeded(7);
    const degrees = (radians) => (radians * 180) / Math.PI;
    const direction = (x, z) => [
      degrees(Math.atan2(x, z)),
      -degrees(Math.atan2(7, Math.hypot(x, z))),
    ];
    for (let trial = 0; trial < 100; ++trial) {
      const [x, z] = [30 * random(), 30 * random()];
      // A side that passes right under the mast bends too sharply for steps of two degrees.
      if (Math.abs(Math.abs(x) - 20) < 1 || Math.abs(Math.abs(z) - 15) < 1) continue;
      const corners = [
        [-20, -15],
        [-20, 15],
        [20, 15],
        [20, -15],
      ].map(([a, b]) => direction(x + a, z + b));
      const path = pathOf(
        corners.flatMap((corner, index) => arc(corner, corners[(index + 1) % 4])),
      );
      for (let probe = 0; probe < 20; ++probe) {
        const [a, b] = [30 * random(), 25 * random()];
        const outside = Math.max(Math.abs(a) - 20, Math.abs(b) - 15);
        const [yaw, pitch] = direction(x + a, z + b);
        if (Math.abs(outside) > 0.5) assert.equal(encloses(path, yaw, -pitch), outside < 0);
      }
    }
  });
});
