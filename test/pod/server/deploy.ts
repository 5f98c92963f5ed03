import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect } from "vitest";
import { buildArtifact } from "../../../src/artifact";
import { KEY_HEADER, QUESTION_HEADER, REVISION_REQUEST } from "../../../src/pod/protocol/questions";
import * as wrapper from "../../../src/pod/protocol/wrapper";
import { type LocalCloud, startLocalCloud } from "../../../src/tools/local-cloud";
import { folder } from "../../artifact/folders";
import { rawSless } from "../../support/raw-sless";
import { until } from "../../support/until";
import { send } from "./client";

export const KEY = "0123456789abcdef";

export interface Options {
  on?: LocalCloud;
  entrypoint?: string;
  command?: string;
  token?: string;
  former?: string;
  probe?: wrapper.Probe;
  env?: Record<string, string>;
  memoryMb?: number;
  /** A function can run jobs, and has no URL here. */
  kind?: "services" | "functions";
}

let cloud: LocalCloud;
let count = 0;

beforeAll(async () => void (cloud = await startLocalCloud()));
afterAll(() => cloud.stop());

/** Uploads the folder's archive with a plain client, and returns ways to call it. Its pod may not be ready yet. */
export async function upload(files, options: Options = {}) {
  const { on = cloud, entrypoint, command, token, former, probe, memoryMb = 512, kind = "services" } = options;
  const name = `f${++count}`;
  const sless = rawSless(on);
  const url = `${on.env.SLESS_ENDPOINT}/fn/${sless.namespace}/${name}`;
  const code = { dir: typeof files === "string" ? files : folder(files), entrypoint, command };
  const source = await buildArtifact({ ...code, token, wrapperKey: KEY, formerEntrypoint: former });
  const env = {
    [wrapper.STAMP_VARIABLE]: "abc",
    [wrapper.ROUTE_VARIABLE]: url,
    ...(probe && { [wrapper.PROBE_VARIABLE]: JSON.stringify(probe) }),
    ...options.env,
  };
  const spec = { runtime: source.runtime, entrypoint: former ?? wrapper.WRAPPER_ENTRYPOINT, memory_mb: memoryMb };
  await sless.post(kind, { name, ...spec, env_vars: env });
  await sless.upload(`${kind}/${name}`, source.zip());
  const read = async () => (await sless.get(`${kind}/${name}`)).json;
  // With no limit but the test's, since a first install of a framework can be slow.
  while (!/Ready|Failed/.test((await read()).phase)) await sleep(100);
  expect((await read()).message).toBeUndefined();

  const call = (path = "", init?: RequestInit) => fetch(url + path, init);
  return {
    name,
    url,
    prefix: new URL(url).pathname,
    podOrigin: () => on.control.sless.podOrigin(sless.namespace, name),
    revision: wrapper.revisionOf(source.uploadId!, "abc"),
    call,
    /** With the target byte for byte, and no redirect followed. */
    send: (target = "", init = {}) => send(url + target, init),
    ask: () => send(url, { headers: { ...REVISION_REQUEST, [KEY_HEADER]: KEY } }),
    async logs() {
      const { json } = await send(url, { headers: { [QUESTION_HEADER]: "logs", [KEY_HEADER]: KEY } });
      return json.lines.map(({ text }) => text).join("\n") as string;
    },
    /** Returns the job once it has ended. */
    async runJob(event: unknown) {
      const job = `j${++count}`;
      await sless.post("jobs", { name: job, function: name, run_id: 1, event_json: JSON.stringify(event) });
      return sless.reaches(`jobs/${job}`, "Succeeded", "Failed");
    },
  };
}

export type Deployed = Awaited<ReturnType<typeof upload>>;

const loadErrorOf = ({ headers }) => Buffer.from(headers["x-sless-local-load-error"] ?? "", "base64").toString();

/** Ends when its pod is ready. */
export async function deploy(files, options: Options = {}): Promise<Deployed> {
  const deployed = await upload(files, options);
  const answer = await until(deployed.ask, (reply) => reply.json?.ready || loadErrorOf(reply));
  expect(loadErrorOf(answer)).toBe("");
  return deployed;
}

/** The last output of a pod that ends before it is ready. */
export async function failureOf(files, options: Options = {}): Promise<string> {
  const { ask } = await upload(files, options);
  return loadErrorOf(await until(ask, (reply) => reply.json?.ready || loadErrorOf(reply)));
}
