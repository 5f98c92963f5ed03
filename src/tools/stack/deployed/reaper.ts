// A process of its own, which temporary.ts starts. Its input ends only when the command dies, and then it deletes what
// that had made.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { SlessSettings } from "../../../base/settings";
import type { Kind } from "../../../clients/sless/wire";

export interface Orders {
  settings: SlessSettings;
  kinds: Kind[];
  name: string;
}

const LIMIT_MS = 300_000;

async function main(): Promise<void> {
  const { settings, kinds, name } = (await json(process.stdin)) as Orders;
  // Only now, since most are dismissed unused.
  const [{ Deadline }, { SlessApi }, { WAITS }] = await Promise.all([
    import("../../../base/http/deadline.js"),
    import("../../../clients/sless/api.js"),
    import("../../../clients/sless/assumptions.js"),
  ]);
  const api = new SlessApi(settings, new Deadline(LIMIT_MS));
  for (const kind of kinds) await api.delete(kind, name);
  // The command's last request may have been on its way.
  await sleep(WAITS.cacheLagMs);
  for (const kind of kinds) await api.delete(kind, name);
}

void main();
