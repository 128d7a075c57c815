// Figures as the operator reads and types them.

/** @param {number} seconds */
export function formatClock(seconds) {
  const whole = Math.floor(seconds);
  return [Math.floor(whole / 60), whole % 60].map((n) => String(n).padStart(2, "0")).join(":");
}

/**
 * Reads minutes, with or without seconds. A phone's number pad has a point or a comma, but no colon.
 * @param {string} text
 * @returns {number} Seconds, or -1 for no clock.
 */
export function parseClock(text) {
  if (text.trim() === "") return -1;
  const match = /^\s*(\d{1,4})(?:[:.,]([0-5]\d))?\s*$/.exec(text);
  if (!match) throw new Error(`“${text}” is no time. Type minutes, as 45 or 45:30.`);
  return 60 * Number(match[1]) + Number(match[2] ?? 0);
}

/** @param {number} seconds */
export function formatElapsed(seconds) {
  const hours = Math.floor(seconds / 3600);
  return (hours > 0 ? `${hours}:` : "") + formatClock(seconds % 3600);
}

/** @param {number} seconds */
export function formatRoughly(seconds) {
  if (seconds < 120) return "under 2 minutes";
  if (seconds < 3 * 3600) return `about ${Math.floor(seconds / 60)} minutes`;
  if (seconds < 72 * 3600) return `about ${Math.floor(seconds / 3600)} hours`;
  return `about ${Math.floor(seconds / 86400)} days`;
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the last, from a thousand.
 */
function withUnit(value, units) {
  let unit = 0;
  for (value /= 1000; value >= 999.5 && unit + 1 < units.length; value /= 1000) ++unit;
  return `${value.toFixed(unit > 0 && value < 9.95 ? 1 : 0)}\u00a0${units[unit]}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return withUnit(bytes, ["kB", "MB", "GB", "TB"]);
}

/** @param {number} bitsPerSecond */
export function formatBitRate(bitsPerSecond) {
  return withUnit(bitsPerSecond, ["kbit/s", "Mbit/s"]);
}
