// Streams and recordings, and the disk that they fill.
import { request } from "./api.js";
import { confirmed, onPress } from "./dialogs.js";
import { byId, part, setAttribute, setLabel, setText, showList } from "./dom.js";
import { formatBitRate, formatBytes, formatElapsed, formatRoughly } from "./format.js";

/** @import { Disk, Output, State } from "./schema.js" */

/** The words and the tone for each state. */
const states = {
  stopped: ["Stopped", "off"],
  starting: ["Starting", "warning"],
  live: ["Live", "good"],
  reconnecting: ["Reconnecting", "bad"],
  failed: ["Failed", "bad"],
};

/** @param {Output} output */
export function outputName({ id, kind, view }) {
  const [, number] = /\.stream-(\d+)$/.exec(id) ?? [];
  return `${kind === "stream" ? "Stream" : "Recording"}${number ? ` ${number}` : ""} of ${view}`;
}

/**
 * There is no room for a match, or next to none at all.
 * @param {Disk} disk
 */
export function isLow(disk) {
  return (disk["seconds-left"] ?? Infinity) < 2 * 3600 || disk["free-bytes"] < 1e9;
}

/** @param {State} state */
export function showOutputs({ outputs, disk }) {
  showList(byId("outputs"), "output-template", outputs, ({ id }) => id, showOutput);

  const { "free-bytes": free, "total-bytes": total, "seconds-left": seconds } = disk;
  setText(byId("disk-free"), `${formatBytes(free)} free of ${formatBytes(total)}`);
  setText(
    byId("disk-time"),
    seconds === null ? "" : `Room to record for ${formatRoughly(seconds)}.`,
  );
  byId("disk-time").hidden = seconds === null;
  byId("disk-used").style.width = `${Math.round(100 * (1 - free / Math.max(total, 1)))}%`;
  byId("disk-used").toggleAttribute("data-low", isLow(disk));
}

/**
 * @param {HTMLElement} row
 * @param {Output} output
 */
function showOutput(row, output) {
  const live = output.state === "live";
  const [words, tone] = states[output.state];
  row.toggleAttribute("data-live", live);
  setAttribute(part(row, "icon"), "href", `#i-${output.kind}`);
  setText(part(row, "name"), outputName(output));
  setText(part(row, "state"), words);
  setAttribute(part(row, "state"), "data-tone", tone);
  const figures = `${formatElapsed(output.seconds)} · ${formatBitRate(output["bit-rate"])}`;
  setText(part(row, "figures"), live ? figures : "");
  setText(part(row, "target"), output.kind === "stream" ? output.target : "");
  setText(part(row, "problem"), output.problem);

  const button = part(row, "toggle");
  const verb = output.on ? "Stop" : "Start";
  setText(button, verb);
  setLabel(button, `${verb}: ${outputName(output)}`);
  button.classList.toggle("primary", !output.on);
  onPress(button, async () => {
    if (output.on && !(await confirmStop(output))) return;
    await request("PATCH", ["outputs", output.id], { on: !output.on });
  });
}

/** @param {Output} output */
function confirmStop({ kind, view, target }) {
  const consequence =
    kind === "stream"
      ? `Everyone who watches through ${target} loses the picture.`
      : "What has been recorded is kept. Starting again begins a new file.";
  return confirmed(`Stop the ${kind} of ${view}?`, consequence, `Stop the ${kind}`);
}
