// Team names, the score and the clock.
import { request } from "./api.js";
import { confirmed, onPress, openForm } from "./dialogs.js";
import { byId, setAttribute, setLabel, setText } from "./dom.js";
import { formatClock, parseClock } from "./format.js";
import { Patcher } from "./patcher.js";

/** @import { Score, State } from "./schema.js" */

const sides = /** @type {const} */ (["home", "away"]);
const mostPoints = 999;

/** @type {Patcher<Score>} */
const patcher = new Patcher(["score"]);
/** @type {Score} */
let reported;

/** With the operator's last taps, so that two quick ones count as two. */
function current() {
  return { ...reported, ...patcher.recent, clock: reported.clock };
}

/** @param {State} state */
export function showScore(state) {
  reported = state.score;
  byId("no-scoreboard").hidden = state.views.some((view) => view.scoreboard);
  draw();
}

function draw() {
  const score = current();
  for (const side of sides) {
    const name = score[side] || (side === "home" ? "Home" : "Away");
    const points = score[`${side}-score`];
    setText(byId(`${side}-name`), name);
    setText(byId(`${side}-score`), String(points));
    byId(`${side}-score`).toggleAttribute("data-long", points > 99);
    setLabel(byId(`${side}-more`), `Add one for ${name}`);
    setLabel(byId(`${side}-less`), `Take one from ${name}`);
    setAttribute(byId(`${side}-more`), "aria-disabled", points === mostPoints);
    setAttribute(byId(`${side}-less`), "aria-disabled", points === 0);
  }
  const running = score["clock-running"];
  setText(byId("clock"), score.clock < 0 ? "––:––" : formatClock(score.clock));
  setLabel(byId("run-clock"), running ? "Pause the clock" : "Start the clock");
  setAttribute(byId("run-clock-icon"), "href", running ? "#i-pause" : "#i-play");
  setAttribute(byId("show-score"), "aria-checked", score.visible);
}

/**
 * @param {string} id
 * @param {(score: Score) => Partial<Score>} change
 */
function onChange(id, change) {
  onPress(byId(id), () => {
    patcher.send(change(current()));
    draw();
  });
}

for (const side of sides) {
  const key = /** @type {const} */ (`${side}-score`);
  onChange(`${side}-more`, (score) => ({ [key]: score[key] + 1 }));
  onChange(`${side}-less`, (score) => ({ [key]: score[key] - 1 }));
}
onChange("show-score", (score) => ({ visible: !score.visible }));
onChange("run-clock", (score) => ({
  "clock-running": !score["clock-running"],
  ...(score.clock < 0 && { clock: 0 }),
}));

/** @type {HTMLDialogElement} */
const dialog = byId("score-dialog");

/** @param {string} name */
function inputFor(name) {
  return /** @type {HTMLInputElement} */ (byId(`${name}-input`));
}

/** Only what was edited, so that a new name does not set a running clock back. */
function edits() {
  /** @type {Partial<Score>} */
  const changes = {};
  /** @param {string} name */
  const edited = (name) => inputFor(name).value !== inputFor(name).defaultValue;
  for (const side of sides) if (edited(side)) changes[side] = inputFor(side).value.trim();
  if (edited("clock")) changes.clock = parseClock(inputFor("clock").value);
  if (changes.clock === -1) changes["clock-running"] = false;
  return changes;
}

onPress(byId("edit-score"), () => {
  const { home, away, clock } = current();
  const shown = { home, away, clock: clock < 0 ? "" : formatClock(clock) };
  for (const [name, value] of Object.entries(shown)) {
    Object.assign(inputFor(name), { value, defaultValue: value });
  }
  openForm(dialog, async () => request("PATCH", ["score"], edits()));
});

onPress(byId("new-match"), async () => {
  if (!(await confirmed("Start a new match?", "The score and the clock go back to 0.", "Reset")))
    return;
  const reset = { "home-score": 0, "away-score": 0, clock: 0, "clock-running": false };
  patcher.forget();
  await request("PATCH", ["score"], { ...edits(), ...reset });
  dialog.close();
});
