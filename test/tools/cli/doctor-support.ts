import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { examine, type Options, type Report } from "../../../src/tools/cli/doctor/examine";
import type { Finding } from "../../../src/tools/cli/doctor/shared/findings";
import type { LocalCloud } from "../../../src/tools/local-cloud";
import { resolveSettings } from "../../../src/base/settings";

interface Run extends Partial<Options> {
  config?: Record<string, string>;
  variables?: Record<string, string | undefined>;
}

/** Examines one API of a local cloud, as a user who has set only its endpoint and token. */
export function doctor(cloud: LocalCloud, api: "SLESS" | "NUBES", { config = {}, variables, ...options }: Run = {}) {
  const env = { [`${api}_ENDPOINT`]: cloud.env[`${api}_ENDPOINT`], NUBES_TOKEN: cloud.env.NUBES_TOKEN, ...variables };
  // Requests get long enough for a loaded machine.
  const pace = {
    requestMs: 40_000,
    uploadMs: 120_000,
    readMs: 300_000,
    quietMs: 1000,
    slowCallMs: 1500,
    ...options.pace,
  };
  return examine({ settings: resolveSettings({ config: (key) => config[key], env }), ...options, pace });
}

export const line = (report: Report, id: string) => report.findings.find((finding) => finding.id === id)!;

function remedyOf({ remedy, fixes }: Finding) {
  return (
    fixes?.map(({ setting, value }) => (value ? `${setting}=${value}` : setting)).join(" ") ?? remedy ?? "broke off"
  );
}

/** Each line that differs or fails, with its remedy. */
export function differences({ findings }: Report) {
  const noted = findings.filter(({ status, fails }) => status === "differs" || fails);
  return Object.fromEntries(noted.map((finding) => [finding.id, remedyOf(finding)]));
}

/** For an assertion's message. */
export const details = ({ findings }: Report) =>
  findings.flatMap(({ id, status, detail }) => (status === "holds" || !detail ? [] : `${id}: ${detail}`)).join("\n");

/** The names of all that the cloud holds in the token's namespace. */
export async function held({ env }: LocalCloud, jobs = "jobs"): Promise<string[]> {
  const list = async (kinds: string) => {
    const url = `${env.SLESS_ENDPOINT}/v1/namespaces/${env.SLESS_NAMESPACE}/${kinds}`;
    const body: any = await (await fetch(url, { headers: { authorization: `Bearer ${env.SLESS_TOKEN}` } })).json();
    return (body.items ?? body).map(({ name }) => name);
  };
  return (await Promise.all(["functions", "services", "triggers", jobs].map(list))).flat();
}

export async function create({ env }: LocalCloud, kinds: string, body: object) {
  const reply = await fetch(`${env.SLESS_ENDPOINT}/v1/namespaces/${env.SLESS_NAMESPACE}/${kinds}`, {
    method: "POST",
    headers: { authorization: `Bearer ${env.SLESS_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!reply.ok) throw new Error(await reply.text());
}

/** Stands before the cloud. It keeps the caller's Host, follows a 303 by itself, and sends a reply only when it has all of it. */
export async function startFollowingProxy(endpoint: string) {
  const server = createServer(async (incoming, outgoing) => {
    const ask = async (method: string, path: string, body?: Buffer): Promise<IncomingMessage> =>
      (await once(request(endpoint, { method, path, headers: incoming.headers }).end(body), "response"))[0];
    let reply = await ask(incoming.method!, incoming.url!, await buffer(incoming));
    if (reply.statusCode === 303) reply = await ask("GET", reply.resume().headers.location!);
    const body = await buffer(reply);
    outgoing.writeHead(reply.statusCode!, reply.headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
