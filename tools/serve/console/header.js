// What every page shows at its top: whether the show is on air, and what is wrong.
import { cameraName } from "./cameras.js";
import { byId, part, setAttribute, setText, showList } from "./dom.js";
import { isLow, outputName } from "./outputs.js";

/** @import { State } from "./schema.js" */

/** More would push the controls off a phone's screen. */
const mostBanners = 3;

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
  showProblems(problemsOf(state));
}

/** @param {boolean} lost The service does not answer. */
export function showNoState(lost) {
  const words = "No connection to the computer. This page reconnects by itself.";
  byId("tally-recording").hidden = true;
  showTally("No connection", "warning");
  showProblems(lost ? [words] : []);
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
function problemsOf({ problems, cameras, outputs, disk }) {
  const records = outputs.some(({ kind }) => kind === "recording");
  return [
    ...outputs.flatMap((it) => (it.on && it.problem ? `${outputName(it)}: ${it.problem}` : [])),
    ...cameras.flatMap((it) => (it.problem ? `${cameraName(it)}: ${it.problem}` : [])),
    ...problems,
    ...(records && isLow(disk) ? ["The disk is nearly full. Download and delete old files."] : []),
  ];
}

/** @param {string[]} problems */
function showProblems(problems) {
  const shown = problems.slice(0, mostBanners);
  if (problems.length > mostBanners) shown.push(`And ${problems.length - mostBanners} more.`);
  showList(
    byId("problems"),
    "problem-template",
    shown,
    (_, index) => index,
    (banner, text) => setText(part(banner, "text"), text),
  );
}
