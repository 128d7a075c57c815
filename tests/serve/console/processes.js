// Programs that the tests start, and waiting for what they do.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** Generous, for a busy machine. A test that passes never waits it out. */
export const patienceMs = 40000;

/** @type {Set<Process>} */
const running = new Set();
process.on("exit", () => running.forEach(({ child }) => child.kill("SIGKILL")));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

export class Process {
  log = "";

  /**
   * @param {string[]} command
   * @param {Record<string, string>} [variables]
   */
  constructor([program, ...args], variables = {}) {
    this.child = spawn(program, args, { env: { ...process.env, ...variables } });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.on("data", (text) => (this.log += text));
    }
    running.add(this);
    this.ended = once(this.child, "exit").then(() => running.delete(this));
  }

  /** @param {RegExp} pattern */
  printed(pattern) {
    return eventually(() => pattern.exec(this.log) ?? assert.fail(`No ${pattern} in: ${this.log}`));
  }

  /** @param {NodeJS.Signals} [signal] */
  async stop(signal = "SIGKILL") {
    this.child.kill(signal);
    await this.ended;
  }
}

/**
 * @param {string[]} command
 * @returns {Promise<Buffer>} What it wrote to stdout.
 */
export async function run([program, ...args]) {
  const options = { encoding: "buffer", timeout: patienceMs, maxBuffer: 1 << 26 };
  return (await promisify(execFile)(program, args, options)).stdout;
}

/**
 * Repeats `check` until it does not throw.
 * @template T
 * @param {() => T | Promise<T>} check
 * @returns {Promise<T>}
 */
export async function eventually(check) {
  for (const deadline = Date.now() + patienceMs; ; await sleep(80)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** An address on loopback where nothing listens. */
export async function freeAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}
