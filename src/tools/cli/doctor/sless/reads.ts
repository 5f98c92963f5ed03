// What can be seen with GET alone, and outside /fn.
import { randomBytes } from "node:crypto";
import { unreachable } from "../../../../base/http/retry";
import { isHtml, isSuccess, type Reply, send } from "../../../../base/http/send";
import { isJson, type Json } from "../../../../clients/nubes/wire";
import { Problem } from "../../../../base/problem";
import { explain } from "../../../../base/redact";
import { saysNotFound } from "../../../../clients/sless/api";
import { derivedNamespace, TEXTS } from "../../../../clients/sless/assumptions";
import { slessEndpoint, slessNamespace, slessToken } from "../../../../clients/sless/endpoint";
import { decodeList, type Kind } from "../../../../clients/sless/wire";
import { confirmed, fixable, needsAction, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { describe, type Probe } from "./probe";
import { judgeBuildFields, judgeReference, judgeVariables } from "./shapes";

const unusedName = (): string => `sless-${randomBytes(8).toString("hex")}`;

/** One attempt at a path under the endpoint, where the client would turn the reply into an error. */
function get(probe: Probe, path: string, signed = true): Promise<Reply> {
  const headers = signed ? { Authorization: `Bearer ${slessToken(probe.settings)}` } : undefined;
  return send({ method: "GET", url: slessEndpoint(probe.settings) + path, headers, timeoutMs: probe.pace.requestMs });
}

/** Whether the endpoint is sless, takes the token and has the namespace. */
export async function probeAccess(probe: Probe): Promise<boolean> {
  const { findings, settings } = probe;
  try {
    const endpoint = slessEndpoint(settings);
    const anonymous = await get(probe, `/v1/namespaces/${slessNamespace(settings)}/services`, false);
    if (anonymous.status === 0) throw unreachable(endpoint, anonymous);
    await probe.api().list("service");
    findings.note("sless-api", confirmed(`${endpoint} takes the token`));
    findings.note("A1", judgeAnonymous(anonymous));
    findings.note("A2", confirmed());
    return true;
  } catch (error) {
    const lacksNamespace = error instanceof Problem && TEXTS.unknownNamespace.test(error.said ?? "");
    findings.note("sless-api", lacksNamespace ? confirmed("it takes the token") : needsAction(explain(error)));
    if (lacksNamespace) findings.note("A3", wrongNamespace(error));
    return false;
  }
}

export function wrongNamespace(error: Problem): Verdict {
  return fixable(`${error.message} Yours is the one in your functions' URLs`, "sless:namespace");
}

export function rightNamespace(probe: Probe): Verdict {
  const { namespace } = probe.api();
  const isDerived = namespace === derivedNamespace(slessToken(probe.settings));
  return confirmed(isDerived ? `${namespace} exists` : `sless:namespace names ${namespace} instead, which exists`);
}

function judgeAnonymous(reply: Reply): Verdict {
  if ([401, 403].includes(reply.status)) return confirmed("/v1 refuses a request without it");
  if (!isSuccess(reply)) return notChecked(`a request without the token got ${describe(reply)}`);
  return tolerated("/v1 answers without a token, so anyone who can reach it can read your functions' variables");
}

export async function probeReads(probe: Probe): Promise<void> {
  const { findings } = probe;
  const seen: Record<Kind, Json[]> = { function: [], service: [], trigger: [], job: [] };
  await Promise.all([
    ...(Object.keys(seen) as Kind[]).map((kind) => findings.check("A9", () => probeList(probe, kind, seen[kind]))),
    findings.check("A12", () => probeAbsence(probe)),
    findings.check("A13", () => probeVersion(probe)),
  ]);
  await findings.check("A4", () => probeNamespaces(probe, Object.values(seen).flat().length > 0));

  const workloads = [...seen.function, ...seen.service];
  const built = workloads.find(({ phase }) => phase === "Ready");
  const referring = [...seen.trigger, ...seen.job][0];
  const variables = judgeVariables(probe, workloads);
  if (variables) findings.note("A17", variables);
  if (referring) findings.note("A18", judgeReference(probe, referring));
  if (built) findings.note("A19", judgeBuildFields(built));
}

async function probeList(probe: Probe, kind: Kind, seen: Json[]): Promise<Verdict> {
  let reply!: Reply;
  const exists = async (changes = {}): Promise<boolean> => {
    const api = probe.api(changes);
    reply = await api.request("GET", api.pathOf(kind));
    return ![404, 405].includes(reply.status);
  };
  const found = kind === "job" ? await probe.search("jobsPath", exists) : await exists();
  if (kind === "job") probe.findings.note("A9", probe.outcome("jobsPath", found, "the path of jobs"));
  if (!found) return kind === "job" ? confirmed() : unfixable(`listing ${kind}s gives ${describe(reply)}`);
  if (!isSuccess(reply)) throw probe.api().refusal(`listing ${kind}s`, reply);

  try {
    decodeList(reply.json, probe.settings);
  } catch (error) {
    return unfixable(explain(error));
  }
  seen.push(...(((isJson(reply.json) ? reply.json.items : reply.json) ?? []) as Json[]));
  if (Array.isArray(reply.json)) return confirmed("each can be listed");
  return tolerated(reply.json === null ? "an empty list is null" : "a list is wrapped in `items`");
}

async function probeAbsence(probe: Probe): Promise<Verdict> {
  const missing = await probe.api().request("GET", `/functions/${unusedName()}`);
  if (!saysNotFound(missing)) {
    return unfixable(`a missing function gives ${describe(missing)}, but only a JSON "not found" counts as absence`);
  }
  const unknown = await probe.api().request("GET", `/${unusedName()}`);
  return saysNotFound(unknown)
    ? tolerated("both give a JSON 404, which is safe as long as A9 and A10 hold")
    : confirmed();
}

async function probeVersion(probe: Probe): Promise<Verdict> {
  for (const path of ["/v1/version", "/version"]) {
    const reply = await get(probe, path, path.startsWith("/v1/"));
    if (reply.status === 0) throw unreachable(probe.api().endpoint, reply);
    if (isSuccess(reply) && !isHtml(reply)) return tolerated(`${path} gives ${describe(reply)}`);
  }
  return confirmed();
}

async function probeNamespaces(probe: Probe, hasObjects: boolean): Promise<Verdict> {
  const reply = await get(probe, `/v1/namespaces/${unusedName()}/services`);
  if (reply.status === 0) throw unreachable(probe.api().endpoint, reply);
  // Kubernetes lists a namespace that does not exist as an empty one.
  const unproven = isSuccess(reply) && !hasObjects;
  probe.findings.note(
    "A3",
    unproven ? notChecked("any namespace lists as empty, so it takes --write") : rightNamespace(probe),
  );
  const namesIt = reply.status === 404 && TEXTS.unknownNamespace.test(reply.text);
  return namesIt ? confirmed() : tolerated(`listing one gives ${describe(reply)}`);
}
