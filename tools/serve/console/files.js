// Recordings, clips and snapshots.
import { request, ticketFor } from "./api.js";
import { confirmed, onPress } from "./dialogs.js";
import {
  byId,
  onChoice,
  part,
  setAttribute,
  setLabel,
  setText,
  showList,
  watchSight,
} from "./dom.js";
import { formatBytes } from "./format.js";

/** @import { StoredFile } from "./schema.js" */

const refreshMs = 3000;
const pageLength = 40;
const kindNames = { recording: "Recording", clip: "Clip", snapshot: "Snapshot" };
const timeFormat = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
});

/** @type {StoredFile[]} */
let files = [];
let kind = "";
let length = pageLength;
let timer = 0;

async function refresh() {
  files = (await (await request("GET", ["files"])).json()).files;
  draw();
}

function draw() {
  const chosen = files.filter((file) => kind === "" || file.kind === kind);
  showList(byId("files"), "file-template", chosen.slice(0, length), ({ name }) => name, showFile);
  byId("more-files").hidden = chosen.length <= length;
}

/** @param {StoredFile} file */
function titleOf(file) {
  return `${kindNames[file.kind]} of ${file.view}`;
}

/**
 * @param {HTMLElement} row
 * @param {StoredFile} file
 */
function showFile(row, file) {
  const path = ["files", file.name];
  const size = file.growing ? "Recording" : formatBytes(file.bytes);
  setAttribute(part(row, "icon"), "href", `#i-${file.kind}`);
  setText(part(row, "name"), titleOf(file));
  setText(part(row, "figures"), `${timeFormat.format(new Date(file.time))} · ${size}`);
  part(row, "open").toggleAttribute("data-live", file.growing);
  onPress(part(row, "open"), async () => play(file, await ticketFor(path)));

  setLabel(part(row, "download"), `Download ${file.name}`);
  onPress(part(row, "download"), async () => {
    const { href } = await ticketFor(path);
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
  });

  setLabel(part(row, "delete"), `Delete ${file.name}`);
  setAttribute(part(row, "delete"), "aria-disabled", file.growing);
  onPress(part(row, "delete"), async () => {
    if (
      !(await confirmed(
        `Delete this ${file.kind}?`,
        `${file.name} cannot be brought back.`,
        "Delete",
      ))
    )
      return;
    await request("DELETE", path);
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    if (neighbour) part(neighbour, "open").focus();
    await refresh();
  });
}

/** @type {HTMLDialogElement} */
const player = byId("player");

/**
 * @param {StoredFile} file
 * @param {URL} url
 */
function play(file, { href: src }) {
  const media =
    file.kind === "snapshot"
      ? Object.assign(new Image(), { src, alt: titleOf(file) })
      : Object.assign(document.createElement("video"), {
          src,
          controls: true,
          autoplay: true,
          playsInline: true,
        });
  media.addEventListener("error", () => {
    setText(byId("player-media"), "This browser cannot show the file. Download it instead.");
  });
  setText(byId("player-title"), titleOf(file));
  byId("player-media").replaceChildren(media);
  player.showModal();
}

player.addEventListener("close", () => byId("player-media").replaceChildren());
onChoice(byId("file-kinds"), (value) => {
  kind = value;
  length = pageLength;
  draw();
});
onPress(byId("more-files"), () => {
  length += pageLength;
  draw();
});
watchSight(/** @type {Element} */ (byId("files").closest("section")), (seen) => {
  // The header tells of a lost connection, and the next round tries again.
  const poll = () => refresh().catch(() => {});
  clearInterval(timer);
  if (!seen) return;
  timer = setInterval(poll, refreshMs);
  poll();
});
