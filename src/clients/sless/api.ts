import { type Deadline, NotYet } from "../../base/http/deadline";
import { bodyOf, type Patience, sendPatiently, unreachable } from "../../base/http/retry";
import { isSuccess, type Reply } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { keepSecret } from "../../base/redact";
import type { SlessSettings } from "../../base/settings";
import { derivedNamespace, TEXTS, WAITS, WIRE_DEFAULTS } from "./assumptions";
import { functionUrl, slessEndpoint, slessNamespace, slessToken } from "./endpoint";
import { decode, decodeList, encode, type Kind, type SlessObject, type Spec, type WorkloadKind } from "./wire";

const WRITE_RACE_MS = 10_000;

/** The operator is also the API server, so each of its restarts is an outage. */
export function isOutage(reply: Reply): boolean {
  return [0, 502, 503, 504].includes(reply.status);
}

const whenRefusedUnseen: Patience = (reply) => {
  if (reply.status === 429) return Infinity;
  return reply.status === 500 && TEXTS.writeRace.test(reply.text) ? WRITE_RACE_MS : 0;
};
const whenSafeToRepeat: Patience = (reply) => (isOutage(reply) ? Infinity : whenRefusedUnseen(reply));

/** The text of a JSON error, as the operator's handlers send it (A12). A gateway may send the like. */
export function errorOf(reply: Reply): string | undefined {
  const error = (reply.json as { error?: unknown } | null | undefined)?.error;
  return typeof error === "string" ? error : undefined;
}

/** What the operator says of a missing object. It proves nothing alone: see `SlessApi.get`. */
export function saysNotFound(reply: Reply): boolean {
  return reply.status === 404 && TEXTS.notFound.test(errorOf(reply) ?? "");
}

/** The management routes of one namespace, one call each. */
export class SlessApi {
  readonly endpoint: string;
  readonly namespace: string;

  constructor(
    private readonly settings: SlessSettings,
    readonly deadline: Deadline,
  ) {
    keepSecret(settings.token);
    this.endpoint = slessEndpoint(settings);
    this.namespace = slessNamespace(settings);
  }

  /** The same namespace, for work with a time of its own. */
  withDeadline(deadline: Deadline): SlessApi {
    return new SlessApi(this.settings, deadline);
  }

  urlOf(name: string): string {
    return functionUrl(this.endpoint, this.namespace, name, this.settings);
  }

  /** Of an object or of its kind's list, relative to the namespace. */
  pathOf(kind: Kind, name?: string): string {
    const list = kind === "job" ? withoutOuterSlashes(this.settings.jobsPath ?? WIRE_DEFAULTS.jobsPath) : `${kind}s`;
    return name === undefined ? `/${list}` : `/${list}/${encodeURIComponent(name)}`;
  }

  /**
   * Undefined only if sless itself has no such object. A gateway that has lost its route also answers with a JSON
   * 404, in any words, and believing it would drop from state a function that still serves. So a 404 counts only
   * when a list, which no gateway can make up, agrees with it. The two may disagree while an object comes or goes.
   */
  get(kind: Kind, name: string): Promise<SlessObject | undefined> {
    return this.deadline.until(`sless to say whether it has the ${kind} "${name}"`, async (waitedMs) => {
      const reply = await this.request("GET", this.pathOf(kind, name));
      if (!saysNotFound(reply)) return decode(this.jsonOf(`reading the ${kind}`, reply), this.settings);
      if (!(await this.isListed(kind, name, reply))) return undefined;
      if (waitedMs >= WAITS.lingerMs) throw this.strangerAnswered(`reading the ${kind}`, reply);
      return new NotYet("it is listed, but reading it gives 404", { said: `It sent: ${bodyOf(reply)}` });
    });
  }

  async list(kind: Kind): Promise<SlessObject[]> {
    return decodeList(this.jsonOf(`listing ${kind}s`, await this.request("GET", this.pathOf(kind))), this.settings);
  }

  /** Not repeated after an outage: the caller must first look whether it took effect. */
  post(kind: Kind, spec: Spec): Promise<Reply> {
    return this.request("POST", this.pathOf(kind), encode(spec, this.settings));
  }

  async put(kind: WorkloadKind, spec: Spec): Promise<void> {
    const reply = await this.request("PUT", this.pathOf(kind, spec.name), encode(spec, this.settings));
    if (!isSuccess(reply)) throw this.refusal(`updating the ${kind}`, reply);
  }

  /** Not repeated after an outage either, as each upload starts a build. */
  upload(kind: WorkloadKind, name: string, zip: Uint8Array): Promise<Reply> {
    const { uploadPath = WIRE_DEFAULTS.uploadPath, uploadPart = WIRE_DEFAULTS.uploadPart } = this.settings;
    const form = new FormData();
    form.set(uploadPart, new Blob([zip], { type: "application/zip" }), "code.zip");
    return this.request("POST", `${this.pathOf(kind, name)}/${withoutOuterSlashes(uploadPath)}`, form);
  }

  /** Says nothing of whether the object was there: operators before v0.1.44 answer 204 either way. */
  async delete(kind: Kind, name: string): Promise<void> {
    const reply = await this.request("DELETE", this.pathOf(kind, name));
    if (isSuccess(reply)) return;
    if (!saysNotFound(reply)) throw this.refusal(`deleting the ${kind}`, reply);
    const isGone = async (): Promise<true | undefined> => ((await this.get(kind, name)) ? undefined : true);
    if (await this.deadline.within(WAITS.lingerMs, `the ${kind} "${name}" to go`, isGone)) return;
    throw this.strangerAnswered(`deleting the ${kind}`, reply);
  }

  /** `path` is relative to the namespace. A refused token and an unknown namespace fail here, for every call. */
  async request(method: string, path: string, body?: unknown): Promise<Reply> {
    const token = slessToken(this.settings);
    const request = {
      method,
      body,
      url: `${this.endpoint}/v1/namespaces/${this.namespace}${path}`,
      headers: { Authorization: `Bearer ${token}` },
      timeoutMs: body instanceof FormData ? WAITS.uploadMs : WAITS.requestMs,
    };
    const reply = await sendPatiently(request, method === "POST" ? whenRefusedUnseen : whenSafeToRepeat, this.deadline);
    if (reply.status === 401 || reply.status === 403) {
      throw new Problem(`${this.endpoint} refused the token (${reply.status}).`, {
        said: quote(reply),
        next: "Check that SLESS_TOKEN (or sless:token, or else the Nubes token) belongs to this environment.",
      });
    }
    if (!isSuccess(reply) && TEXTS.unknownNamespace.test(reply.text)) {
      const origin = this.namespace === derivedNamespace(token) ? ", which was derived from the token," : "";
      throw new Problem(`the namespace "${this.namespace}"${origin} does not exist at ${this.endpoint}.`, {
        said: quote(reply),
        next: "Set sless:namespace to the one in your functions' URLs, or ask the platform's admin to create it.",
      });
    }
    return reply;
  }

  refusal(action: string, reply: Reply): Problem {
    if (reply.status === 0) return unreachable(this.endpoint, reply);
    if (errorOf(reply) !== undefined && !(reply.status === 404 && TEXTS.noRoute.test(reply.text))) {
      const next = reply.status < 500 ? "Correct what it names, and run again." : "The operator's log may say more.";
      return new Problem(`${action} failed with ${reply.status}.`, { said: quote(reply), next });
    }
    return this.strangerAnswered(action, reply);
  }

  private async isListed(kind: Kind, name: string, notFound: Reply): Promise<boolean> {
    let list = await this.request("GET", this.pathOf(kind));
    // Only the list of services is known to exist (A9). It vouches for a 404 in the operator's own words.
    const lacksList = !isSuccess(list) && list.text !== notFound.text && errorOf(notFound) === `${kind} not found`;
    if (lacksList) list = await this.request("GET", this.pathOf("service"));
    if (list.status === 404) throw this.strangerAnswered(`reading the ${kind}`, notFound);
    const objects = decodeList(this.jsonOf(`listing ${kind}s`, list), this.settings);
    return !lacksList && objects.some((object) => object.name === name);
  }

  private strangerAnswered(action: string, reply: Reply): Problem {
    const redirect = reply.headers.location && `It redirects to ${reply.headers.location}. `;
    return new Problem(
      `${action} got ${reply.status} from an unknown route, or from something that is not the sless API.`,
      {
        said: `It sent: ${bodyOf(reply)}`,
        next: `${redirect ?? ""}Check sless:endpoint (${this.endpoint}), and run \`pulumi-sless doctor\`.`,
      },
    );
  }

  private jsonOf(action: string, reply: Reply): unknown {
    if (!isSuccess(reply) || reply.json === undefined) throw this.refusal(action, reply);
    return reply.json;
  }
}

export function quote(reply: Reply): string {
  return `sless said: ${errorOf(reply) ?? bodyOf(reply)}`;
}

function withoutOuterSlashes(path: string): string {
  return path.replace(/^\/+|\/+$/g, "");
}
