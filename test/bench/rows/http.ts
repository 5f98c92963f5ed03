// The wrapper's cost: the same app in a pod and on its own server, each called straight, with no proxy before it.
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { open, send } from "../../pod/server/client";
import { HTTP_APPS, type Running, servers, VIA_PROXY } from "../http-apps";
import { type Figure, median, range, type Row } from "../setup";

const CONNECTIONS = 16;
const ROUNDS = 7;
const ROUND_MS = 1500;
const MB = 2 ** 20;

/** Raw sockets, since an HTTP client on the other core would be slower than the servers, and hide their difference. */
async function requestsPerSecond({ port }: Running): Promise<number> {
  const fields = Object.entries(VIA_PROXY).map(([name, value]) => `${name}: ${value}\r\n`);
  const request = Buffer.from(`GET /hello HTTP/1.1\r\n${fields.join("")}\r\n`);
  let [count, isOver] = [0, false];
  const call = (): Promise<void> =>
    new Promise<void>((resolve, reject) => {
      const socket = connect(port, "127.0.0.1").on("error", reject).on("close", resolve);
      let text = "";
      socket.setEncoding("latin1").write(request);
      socket.on("data", (more) => {
        if (!(text += more).includes("world")) return;
        if (!text.includes("HTTP/1.1 200")) return reject(new Error(text));
        count++;
        if (isOver || /connection: close/i.test(text)) socket.destroy();
        else socket.write(request);
        text = "";
      });
    }).then(() => (isOver ? undefined : call()));
  const start = performance.now();
  await Promise.all([...range(CONNECTIONS).map(call), sleep(ROUND_MS).then(() => (isOver = true))]);
  return (count * 1000) / (performance.now() - start);
}

/** Of a process and all below it, without the pages of files, which a container can drop. */
function memoryOf(pid: number): number {
  const own = Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) / 1024;
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  return children.reduce((total, child) => total + memoryOf(Number(child)), own);
}

async function peakMemory({ port, pid }: Running): Promise<number> {
  let peak = 0;
  const sampler = setInterval(() => (peak = Math.max(peak, memoryOf(pid))), 10);
  try {
    const body = Readable.from(Array(200).fill(Buffer.alloc(MB)));
    const headers = { ...VIA_PROXY, "content-length": 200 * MB };
    const sent = Number((await send(`http://127.0.0.1:${port}/up`, { method: "POST", headers, body })).text);
    let received = 0;
    for await (const chunk of await open(`http://127.0.0.1:${port}/down`, { headers: VIA_PROXY }))
      received += chunk.length;
    if (sent !== 200 * MB || received !== 200 * MB)
      throw new Error(`${sent} bytes went up, and ${received} came down.`);
    return peak;
  } finally {
    clearInterval(sampler);
  }
}

export const http: Row = async () => {
  const figures: Figure[] = [];
  for (const [name, app] of Object.entries(HTTP_APPS)) {
    await using both = await servers(app);
    const { direct, wrapped } = both;
    const more = app.streams === false ? undefined : (await peakMemory(wrapped)) - (await peakMemory(direct));
    // In turn, so that a change in the machine's speed meets both. The first round warms them up.
    const rounds: number[][] = [];
    while (rounds.length <= ROUNDS) rounds.push([await requestsPerSecond(direct), await requestsPerSecond(wrapped)]);
    rounds.shift();
    const ratio = median(rounds.map(([alone, inPod]) => inPod / alone));
    figures.push(
      {
        what: `${name}: requests a second, directly`,
        value: Math.round(median(rounds.map(([alone]) => alone))),
        unit: "",
      },
      { what: "  in a pod, to that", value: ratio, unit: "x", goal: { atLeast: app.command ? 0.5 : 0.9 } },
    );
    if (more !== undefined)
      figures.push({ what: "  more memory for 200 MB", value: more, unit: "MB", goal: { under: 40 } });
  }
  return figures;
};
