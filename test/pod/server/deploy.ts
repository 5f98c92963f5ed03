import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect } from "vitest";
import { type LocalCloud, startLocalCloud } from "../../../src/tools/local-cloud";
import { revisionOf, STAMP_VARIABLE, WRAPPER_ENTRYPOINT } from "../../../src/pod/protocol/wrapper";
import { buildArtifact } from "../../../src/artifact";
import { folder } from "../../artifact/folders";
import { rawSless } from "../../support/raw-sless";
import { until } from "../../support/until";

let cloud: LocalCloud;
let count = 0;

beforeAll(async () => void (cloud = await startLocalCloud()));
afterAll(() => cloud.stop());

/** Uploads the folder's archive with a plain client, and returns a way to call it. */
export async function deploy(
  files,
  {
    on = cloud,
    entrypoint = undefined as string | undefined,
    token = "",
    former = undefined as string | undefined,
  } = {},
) {
  const name = `f${++count}`;
  const source = await buildArtifact({ dir: folder(files), entrypoint, token, formerEntrypoint: former });
  const spec = {
    runtime: source.runtime,
    entrypoint: former ?? WRAPPER_ENTRYPOINT,
    env_vars: { [STAMP_VARIABLE]: "abc" },
  };
  const sless = rawSless(on);
  await sless.post("services", { name, ...spec });
  await sless.upload(`services/${name}`, source.zip());
  const read = async () => (await sless.get(`services/${name}`)).json;
  // With no limit but the test's, since a first install of a framework can be slow.
  while (!/Ready|Failed/.test((await read()).phase)) await sleep(100);
  expect((await read()).message).toBeUndefined();
  await until(() =>
    on.control.timeline.some(({ kind, subject }) => kind === "pod-start" && subject.endsWith(`/${name}`)),
  );
  const url = `${on.env.SLESS_ENDPOINT}/fn/${sless.namespace}/${name}`;
  return {
    revision: revisionOf(source.uploadId!, "abc"),
    call: (path = "", init?: RequestInit) => fetch(url + path, init),
  };
}
