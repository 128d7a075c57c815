import assert from "node:assert/strict";
import { existsSync, readFileSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { assertNear } from "./operator.js";
import { eventually, run } from "./processes.js";
import { streamKey, token } from "./show.js";

/** FFmpeg's word on a file's or a stream's video, as "h264,320,180". */
async function probe(...input) {
  const entries = ["-select_streams", "v", "-show_entries", "stream=codec_name,width,height"];
  const quick = ["-fpsprobesize", "0"];
  return String(await run(["ffprobe", ...quick, ...entries, "-of", "csv=p=0", ...input])).trim();
}

/**
 * @param {import("./operator.js").Operator} operator
 * @param {import("./show.js").Show} show
 */
export function broadcastJobs(operator, show) {
  const rowOf = (name) => operator.page.getByRole("listitem").filter({ hasText: name });
  const outputIs = (id, state) => show.until((now) => assert.equal(now[id].state, state));
  const fileOf = (kind) =>
    eventually(async () => {
      const { files } = await show.request("GET", "files");
      const file = files.find((it) => it.kind === kind && it.view === "match" && !it.growing);
      return file ?? assert.fail(`There is no ${kind}`);
    });

  it("shows each camera's state, and the disk space", async () => {
    await operator.goTo("Status");
    for (const name of ["left", "right"]) await operator.sees(rowOf(`Camera ${name}`), "Live");
    const shown = await operator.page.locator("#disk-free").innerText();
    const [, figure, unit] = /^([\d.]+)\s(\w)B free/.exec(shown);
    const { bavail, bsize } = statfsSync(show.folder);
    assertNear((figure * 1000 ** ("kMGT".indexOf(unit) + 1)) / (bavail * bsize), 1, 0.1);
  });

  it("starts a recording and a stream, and shows their bit rates", async () => {
    await operator.sees("#tally", "Off air");
    await operator.press("Start: Recording of match");
    await operator.press("Start: Stream of match");
    await operator.sees("#tally", "On air");
    assert.equal(await probe("-rtsp_transport", "tcp", show.urlToRead(streamKey)), "h264,320,180");
    for (const name of ["Recording of match", "Stream of match"]) {
      await operator.sees(rowOf(name), /Live.*· [1-9][\d.]*\s[kM]bit\/s/s);
    }
    assert(!(await operator.page.content()).includes(streamKey));
    await operator.inspect("status");
  });

  it("does not stop a stream on a double tap, or on Enter twice", async () => {
    if (operator.touch) {
      // At worst the second tap lands on the dialog's own button.
      const stop = await operator.find("button", "Stop: Stream of match");
      await stop.evaluate((button) => {
        button.click();
        document.querySelector("dialog[open] .danger").click();
      });
      await operator.screenshot("stop");
      await operator.press("Cancel");
    } else {
      await operator.press("Stop: Stream of match");
      await operator.page.keyboard.press("Enter");
    }
    await operator.page.getByRole("alertdialog").waitFor({ state: "hidden" });
    assert.equal((await show.state())["match.stream"].state, "live");
  });

  it("says in plain words that the stream has dropped, and stops it", async () => {
    await show.mediaServer.stop();
    await operator.sees(rowOf("Stream of match"), "Reconnecting");
    await show.until(async (state) => {
      const { problem } = state["match.stream"];
      assert.match(problem, /\w+ \w+ \w+/);
      assert((await operator.page.locator("#alarm").innerText()).includes(problem));
      assert.equal(state["match.record"].state, "live");
    });
    await operator.sees("#tally", "Off air");
    await operator.screenshot("dropped");
    await operator.press("Stop: Stream of match");
    await operator.press("Stop the stream");
    await outputIs("match.stream", "stopped");
    await show.startMediaServer();
  });

  it("stops the recording", async () => {
    await operator.press("Stop: Recording of match");
    await operator.press("Stop the recording");
    await outputIs("match.record", "stopped");
    assert.equal(
      await probe(join(show.recordings, (await fileOf("recording")).name)),
      "h264,320,180",
    );
  });

  it("marks the moment, and takes a snapshot", async () => {
    await operator.goTo("Match");
    await operator.press("Mark this moment");
    await operator.sees("[role=status]", "The clip is in Files");
    assert.equal(await probe(join(show.recordings, (await fileOf("clip")).name)), "h264,320,180");
    await operator.press("Take a snapshot");
    await operator.sees("[role=status]", "The snapshot is in Files");
    assert.equal(
      await probe(join(show.recordings, (await fileOf("snapshot")).name)),
      "mjpeg,320,180",
    );
    if (operator.touch) await operator.inspect("match");
  });

  it("downloads the recording, byte for byte", async () => {
    const { name } = await fileOf("recording");
    await operator.goTo("Files");
    const [download] = await Promise.all([
      operator.page.waitForEvent("download"),
      operator.press(`Download ${name}`),
    ]);
    assert.equal(download.suggestedFilename(), name);
    assert(!decodeURIComponent(download.url()).includes(token));
    assert(readFileSync(await download.path()).equals(readFileSync(join(show.recordings, name))));
    await operator.inspect("files");
  });

  it("plays the clip, and deletes the snapshot", async () => {
    await operator.press(/^Clip of match/);
    await operator.page.waitForFunction(() => document.querySelector("video")?.currentTime > 0);
    await operator.screenshot("player");
    await operator.press("Close");

    const { name } = await fileOf("snapshot");
    await operator.press("Snapshots");
    assert.equal(await operator.page.locator("#files li").count(), 1);
    await operator.press(`Delete ${name}`);
    await operator.press("Delete");
    await operator.page.locator("#files li").waitFor({ state: "detached" });
    assert(!existsSync(join(show.recordings, name)));
  });
}
