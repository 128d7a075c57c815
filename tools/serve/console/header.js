// What every page shows at its top: whether the show is on air, and what is wrong.
import { cameraName } from "./cameras.js";
import { byId, part, setAttribute, setText, showList } from "./dom.js";
import { isLow, outputName } from "./outputs.js";

/** @import { State } from "./schema.js" */

/** @param {State} state */
export function showHeader(state) {
  setText(byId("show-name"), state.name || "Seamline");
  const title = state.name ? `${state.name} · Seamline` : "Seamline";
  if (document.title !== title) document.title = title;

  const streams = state.outputs.filter(({ kind, on }) => kind === "stream" && on);
  const live = state.outputs.filter((output) => output.state === "live").map(({ kind }) => kind);
  byId("tally-recording").hidden = !live.includes("recording");
  if (live.includes("stream")) showTally("On air", "air");
  else showTally("Off air", streams.length > 0 ? "warning" : "off");
  const { outputs, cameras } = state;
  const general = generalProblems(state);
  showList(
    byId("problems"),
    "problem-template",
    general,
    (_, index) => index,
    (banner, text) => setText(part(banner, "text"), text),
  );
  showAlarm([
    ...outputs.flatMap((it) => (it.on && it.problem ? `${outputName(it)}: ${it.problem}` : [])),
    ...cameras.flatMap((it) => (it.problem ? `${cameraName(it)}: ${it.problem}` : [])),
    ...general,
  ]);
}

/** @param {boolean} lost The service does not answer. */
export function showNoState(lost) {
  const words = "No connection to the computer. This page reconnects by itself.";
  byId("tally-recording").hidden = true;
  showTally("Offline", "warning");
  showAlarm(lost ? [words] : []);
}

/**
 * @param {string} words
 * @param {string} tone
 */
function showTally(words, tone) {
  setText(byId("tally-air"), words);
  setAttribute(byId("tally-air"), "data-tone", tone);
}

/** @param {State} state */
function generalProblems({ problems, outputs, disk }) {
  const low = isLow(disk) && outputs.some(({ kind }) => kind === "recording");
  return low ? [...problems, "The disk is nearly full. Download and delete old files."] : problems;
}

/**
 * It lies in the header, so that no control moves under a finger when a problem comes or goes.
 * @param {string[]} problems
 */
function showAlarm(problems) {
  const count = problems.length > 1 ? `${problems.length} problems. ` : "";
  byId("alarm").hidden = problems.length === 0;
  setText(byId("alarm-text"), count + problems.join(" "));
}
