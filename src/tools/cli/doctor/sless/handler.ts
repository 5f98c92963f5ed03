import { randomBytes } from "node:crypto";
import { strToU8, zipSync } from "fflate";
import type { Reply } from "../../../../base/http/send";

/** Not the runtimes' default, so that an operator that ignores the entrypoint shows. */
export const ENTRYPOINT = "probe.answer";
export const LARGE_MIB = 2;
/** The value of the variable DOCTOR_WITH_DOLLARS, which names the one before it. */
export const DOLLARS = "a$$b $(DOCTOR_PROBE)";

export interface Echo {
  event: unknown;
  /** The module that was loaded. */
  module: "probe" | "handler";
  hasVariable: boolean;
  /** What has become of `DOLLARS`. */
  dollars?: string;
  hasDependency: boolean;
}

// It finds its orders anywhere in the event, whose shape is one of the things in doubt.
// Its URL is public for a while, so of its environment it reveals only what the doctor put there.
const PROBE = String.raw`
const { inspect } = require("node:util");
const attempt = (work, fallback) => { try { return work(); } catch { return fallback; } };

// Asks for TLS, which PostgreSQL answers with one letter, before any login. The address never comes from a caller.
const greet = (host, port) => new Promise((resolve) => {
  const socket = require("node:net").connect({ host, port, timeout: 5000 });
  const end = (result) => { socket.destroy(); resolve(result); };
  socket.on("connect", () => socket.write(Buffer.from("0000000804d2162f", "hex")));
  socket.on("data", (data) => end(/^[SN]$/.test(data) ? "ok" : "no PostgreSQL answers"));
  socket.on("error", (error) => end(error.code));
  socket.on("timeout", () => end("no answer in 5 s")).on("close", () => end("the connection was closed"));
});

exports.as = (module) => async (event) => {
  const text = inspect(event, { depth: 5 });
  const [, sleepMs] = /doctor-sleep-(\d{1,5})/.exec(text) ?? [];
  if (text.includes("doctor-database")) {
    const { host, externalHost, port } = JSON.parse(process.env.DOCTOR_DATABASE);
    const [internal, external] = await Promise.all([host, externalHost].map((name) => name && greet(name, port)));
    return { reached: { internal, external } };
  }
  if (sleepMs) await new Promise((resolve) => setTimeout(resolve, Number(sleepMs)));
  return {
    doctor: {
      event: attempt(() => JSON.parse(JSON.stringify(event)), text),
      module,
      hasVariable: "DOCTOR_PROBE" in process.env,
      dollars: process.env.DOCTOR_WITH_DOLLARS,
      hasDependency: attempt(() => Boolean(require("ms")), false),
    },
  };
};
exports.answer = exports.as("probe");
`;

export function archive({ dependency = false, large = false } = {}): Uint8Array {
  const files = {
    "probe.js": strToU8(PROBE),
    "handler.js": strToU8('exports.handle = require("./probe.js").as("handler");\n'),
    ...(dependency && { "package.json": strToU8(JSON.stringify({ dependencies: { ms: "2.1.3" } })) }),
    ...(large && { "padding.bin": randomBytes(LARGE_MIB * 2 ** 20) }),
  };
  return zipSync(files, { level: 0 });
}

export function echoIn(reply: Reply): Echo | undefined {
  return (reply.json as { doctor?: Echo } | null | undefined)?.doctor;
}
