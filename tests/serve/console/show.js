// The real service on two small test cameras, with MediaMTX to stream to.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, freeAddress, Process, run } from "./processes.js";

export const token = "a+b/c=9f31d07be2c44a58";
export const streamKey = "key-7c1e55";
export const cameraPassword = "pass-40d2aa";
/** The show's rig has the right camera this many degrees from where it films. */
export const bump = 3;

/** @param {number} error */
function rig(error) {
  const camera = (name, yaw) => ({
    name,
    size: [480, 270],
    lens: { model: "equidistant", fov: 110 },
    rotation: { yaw },
  });
  return JSON.stringify({
    version: 1,
    output: { projection: "cylindrical", size: [480, 136], fov: 160 },
    cameras: [camera("left", -32), camera("right", 32 + error)],
  });
}

/**
 * Writes the rig and a film from each camera. The scene is still, so two previews differ only by
 * what a test has done.
 * @param {string} folder
 */
export async function filmCameras(folder) {
  writeFileSync(join(folder, "true.json"), rig(0));
  writeFileSync(join(folder, "rig.json"), rig(bump));
  const pipeline = (camera) => [
    ...["rigtestsrc", `rig=${join(folder, "true.json")}`, `camera=${camera}`, "scene=still"],
    ..."backend=cpu num-buffers=1 ! imagefreeze num-buffers=25 ! video/x-raw,framerate=5/1".split(
      " ",
    ),
    ..."! x264enc speed-preset=ultrafast pass=qual quantizer=16 key-int-max=5 ! mp4mux !".split(
      " ",
    ),
    ...["filesink", `location=${join(folder, `${camera}.mp4`)}`],
  ];
  await run(["gst-launch-1.0", "-q", ...pipeline(0), ...pipeline(1)]);
}

export class Show {
  /**
   * @param {string} films The folder that filmCameras() has filled.
   * @param {string} name
   */
  constructor(films, name) {
    this.films = films;
    this.folder = join(films, name);
    this.recordings = join(this.folder, "recordings");
  }

  async open() {
    mkdirSync(this.folder);
    this.rtsp = await freeAddress();
    const off = ["rtmp", "srt", "hls", "webrtc", "api", "metrics", "pprof", "playback"];
    this.#write("server.yml", {
      ...Object.fromEntries(off.map((listener) => [listener, false])),
      rtspAddress: this.rtsp,
      rtspTransports: ["tcp"],
      authInternalUsers: [
        { user: "any", permissions: [{ action: "publish" }] },
        { user: "viewer", pass: cameraPassword, permissions: [{ action: "read" }] },
      ],
      paths: { all_others: {} },
    });
    const common = { fps: 5, record: "recordings", autostart: false };
    this.#write("show.yaml", {
      name: "Test <i>ground</i>",
      rig: "../rig.json",
      cameras: ["../0.mp4", "../1.mp4"],
      backend: "cpu",
      views: {
        wide: { ...common, size: "320x96" },
        match: {
          ...common,
          size: "320x180",
          projection: "rectilinear",
          fov: 40,
          scoreboard: true,
          stream: `rtsp://${this.rtsp}/${streamKey}`,
          presets: { "Left goal": { yaw: -50, pitch: -4, fov: 30 } },
        },
      },
    });
    await Promise.all([this.startMediaServer(), this.start()]);
  }

  /** JSON is YAML too. */
  #write(name, content) {
    writeFileSync(join(this.folder, name), JSON.stringify(content, null, 2));
  }

  async startMediaServer() {
    this.mediaServer = new Process(["mediamtx", join(this.folder, "server.yml")]);
    await this.mediaServer.printed(/\[RTSP\] (listener opened|started)/);
  }

  /** After the first time, on the same port. */
  async start() {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const options = ["--listen", listen, "--state", join(this.folder, "state")];
    const command = ["seamline", "serve", join(this.folder, "show.yaml"), ...options];
    this.service = new Process(command, { SEAMLINE_TOKEN: token });
    [, this.url] = await this.service.printed(/The console is at (http:\S+\/)/);
    await this.until((state) => assert(state.healthy));
  }

  /** Plays one camera's film through the media server, as a network camera. */
  async startNetworkCamera(number) {
    const input = ["-re", "-stream_loop", "-1", "-i", join(this.films, `${number}.mp4`)];
    const output = [
      "-c",
      "copy",
      "-rtsp_transport",
      "tcp",
      "-f",
      "rtsp",
      `rtsp://${this.rtsp}/spare`,
    ];
    this.camera = new Process(["ffmpeg", "-v", "error", ...input, ...output]);
    await this.mediaServer.printed(/is publishing to path 'spare'/);
    return this.urlToRead("spare");
  }

  urlToRead(path) {
    return `rtsp://viewer:${cameraPassword}@${this.rtsp}/${path}`;
  }

  async close() {
    await Promise.all([this.service, this.mediaServer, this.camera].map((it) => it?.stop()));
  }

  async request(method, path, body) {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const options = { method, headers, body: JSON.stringify(body) };
    const response = await fetch(`${this.url}api/${path}`, options);
    assert(response.ok, `${method} ${path}: ${response.status}`);
    return response.json();
  }

  /** The state, with its views and outputs by name too. */
  async state() {
    const state = await this.request("GET", "state");
    for (const view of state.views) state[view.name] = view;
    for (const output of state.outputs) state[output.id] = output;
    return state;
  }

  /** Waits for a state that `check` does not throw at, and gives it. */
  until(check) {
    return eventually(async () => {
      const state = await this.state();
      await check(state);
      return state;
    });
  }
}
