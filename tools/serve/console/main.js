// Starts the console: each part of the page is drawn from the service's state.
import { showCalibration } from "./calibration.js";
import { showCameras } from "./cameras.js";
import { setAttribute } from "./dom.js";
import { showField } from "./field.js";
import "./files.js";
import { showHeader, showNoState } from "./header.js";
import { showOutputs } from "./outputs.js";
import { showScore } from "./score.js";
import { startSession } from "./session.js";
import { showStage } from "./stage.js";

const parts = [
  showHeader,
  showStage,
  showScore,
  showOutputs,
  showCameras,
  showCalibration,
  showField,
];

/** The address's fragment names the page, so that the back button works. */
function showPage() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.getAttribute("href") === location.hash) ?? links[0];
  for (const link of links) setAttribute(link, "aria-current", link === current && "page");
  document.body.dataset.page = current.getAttribute("href")?.slice(1);
  scrollTo(0, 0);
}

/** Browsers offer this only over HTTPS or on the same computer, and may refuse on a low battery. */
function keepScreenOn() {
  if (!document.hidden) navigator.wakeLock?.request().catch(() => {});
}

startSession((state) => parts.forEach((show) => show(state)), showNoState);
addEventListener("hashchange", showPage);
showPage();
document.addEventListener("visibilitychange", keepScreenOn);
keepScreenOn();
