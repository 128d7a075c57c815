// The parts of the schemas in ../openapi.yaml that the console reads. Only tsc loads this file.

/** @typedef {[yaw: number, pitch: number]} Direction In degrees. */
/** @typedef {{yaw: number, pitch: number, fov: number}} Look */
/** @typedef {Look & {name: string}} Preset */

/**
 * @typedef {{
 *   name: string, width: number, height: number, scoreboard: boolean,
 *   settings: {projection: string, follow: "off" | "play"},
 *   look: Look, "max-fov": number, outline: Direction[], presets: Preset[],
 * }} View
 */

/**
 * @typedef {{
 *   width: number, height: number, left: number, right: number, top: number, bottom: number,
 *   view: string,
 * }} Panorama
 */

/**
 * @typedef {{
 *   number: number, name: string, address: string, changed: boolean, problem: string,
 *   state: "waiting" | "live" | "late" | "lost" | "disabled",
 * }} Camera
 */

/**
 * @typedef {{
 *   id: string, view: string, kind: "recording" | "stream", target: string, on: boolean,
 *   state: "stopped" | "starting" | "live" | "reconnecting" | "failed",
 *   problem: string, "bit-rate": number, seconds: number,
 * }} Output
 */

/** @typedef {{"free-bytes": number, "total-bytes": number, "seconds-left": number | null}} Disk */

/**
 * @typedef {{
 *   home: string, away: string, "home-score": number, "away-score": number,
 *   clock: number, "clock-running": boolean, visible: boolean,
 * }} Score
 */

/**
 * @typedef {{
 *   state: "unavailable" | "idle" | "running" | "ready" | "failed",
 *   message: string, "can-revert": boolean, moved: number[],
 * }} Calibration
 */

/**
 * @typedef {{
 *   name: string, view: string, kind: "recording" | "clip" | "snapshot",
 *   bytes: number, time: string, growing: boolean,
 * }} StoredFile
 */

/**
 * @typedef {{
 *   name: string, healthy: boolean, problems: string[], cameras: Camera[], panorama: Panorama,
 *   views: View[], outputs: Output[], disk: Disk, score: Score, field: {corners: Direction[]},
 *   calibration: Calibration,
 * }} State
 */

export {};
