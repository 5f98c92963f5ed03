import { setTimeout as sleep } from "node:timers/promises";
import { Deadline } from "../../../../base/http/deadline";
import { bodyOf } from "../../../../base/http/retry";
import { quickSchedule } from "../../../../base/http/schedule";
import { isSuccess, type Reply, type Request, send } from "../../../../base/http/send";
import { isJson, type Json } from "../../../../clients/nubes/wire";
import type { SlessSettings } from "../../../../base/settings";
import { errorOf, SlessApi } from "../../../../clients/sless/api";
import { WIRE_DEFAULTS } from "../../../../clients/sless/assumptions";
import type { Kind, WorkloadKind } from "../../../../clients/sless/wire";
import { type Findings, confirmed, fixable, type Verdict } from "../shared/findings";
import type { Pace } from "../shared/pace";
import { timeLimit, type Visit } from "../shared/visit";

type WireSetting = keyof typeof WIRE_DEFAULTS | "functionField";

type Call = Omit<Request, "url" | "timeoutMs"> & { path?: string; timeoutMs?: number };

/** What to try when a guess is wrong. */
export const LIKELY: Record<WireSetting, string[]> = {
  jobsPath: ["jobs", "functionjobs", "function-jobs", "function_jobs"],
  uploadPath: ["upload", "code", "source", "archive", "zip", "deploy", "build"],
  uploadPart: ["code", "file", "archive", "zip", "source", "upload"],
  envField: ["env_vars", "env", "envVars", "environment", "envs", "variables"],
  eventField: ["event_json", "event", "eventJson", "payload", "input"],
  functionField: ["function", "function_ref", "functionRef", "function_name", "functionName", "fn"],
};

/** The real client, on short deadlines. It keeps each value that fixes a guess, so that one run finds them all. */
export class Probe {
  readonly findings: Findings;
  readonly pace: Pace;
  readonly settings: SlessSettings;
  private proceed: () => void;
  private signal?: AbortSignal;

  constructor(
    readonly visit: Visit,
    private readonly given: SlessSettings,
  ) {
    ({ findings: this.findings, pace: this.pace, signal: this.signal } = visit);
    this.settings = { ...given };
    this.proceed = timeLimit(this.pace.readMs, this.signal);
  }

  /** Starts a stage with its own time. Without a signal, nothing interrupts it. */
  allow(limitMs: number, signal?: AbortSignal): void {
    this.proceed = timeLimit(limitMs, signal);
    this.signal = signal;
  }

  /** A client for one request. */
  api(changes: SlessSettings = {}, limitMs = this.pace.requestMs): SlessApi {
    this.proceed();
    return new SlessApi({ ...this.settings, ...changes }, new Deadline(limitMs));
  }

  upload(kind: WorkloadKind, name: string, zip: Uint8Array, changes?: SlessSettings): Promise<Reply> {
    return this.api(changes, this.pace.uploadMs).upload(kind, name, zip);
  }

  /** An object as the server spells it. */
  async raw(kind: Kind, name: string): Promise<Json | undefined> {
    const api = this.api();
    const reply = await api.request("GET", api.pathOf(kind, name));
    if (reply.status === 404) return undefined;
    if (isSuccess(reply) && isJson(reply.json)) return reply.json;
    throw api.refusal(`reading the ${kind}`, reply);
  }

  /** Posts JSON to a handler. */
  call(name: string, body: object = {}, path = "", timeoutMs = this.pace.requestMs): Promise<Reply> {
    return this.request(name, { method: "POST", path, body, timeoutMs });
  }

  /** Calls a public URL, without the token. A slow call is abandoned on an interruption. */
  async request(name: string, { path = "", timeoutMs = this.pace.requestMs, ...rest }: Call): Promise<Reply> {
    const reply = await send({ ...rest, url: this.api().urlOf(name) + path, timeoutMs, signal: this.signal });
    this.proceed();
    return reply;
  }

  /** Looks until there is a result, or for `limitMs`. */
  async watch<T>(limitMs: number, look: () => Promise<T | undefined | false>): Promise<T | undefined> {
    for (const start = performance.now(); ; this.proceed()) {
      const isLast = performance.now() - start >= limitMs;
      const result = await look();
      if (result || isLast) return result || undefined;
      await sleep(quickSchedule(performance.now() - start), undefined, { signal: this.signal }).catch(this.proceed);
    }
  }

  valueOf(setting: keyof typeof WIRE_DEFAULTS): string {
    return this.settings[setting] ?? WIRE_DEFAULTS[setting];
  }

  /** Tries the value in force, then `hints`, then the likely ones, and keeps the first that works. */
  async search(
    setting: WireSetting,
    works: (changes: SlessSettings) => Promise<boolean>,
    hints: () => string[] = () => [],
  ): Promise<boolean> {
    if (await works({})) return true;
    const tried = setting === "functionField" ? this.settings[setting] : this.valueOf(setting);
    for (const value of new Set([...hints(), ...LIKELY[setting]])) {
      if (value === tried || !(await works({ [setting]: value }))) continue;
      this.settings[setting] = value;
      return true;
    }
    return false;
  }

  /** The verdict on a search. `what` names the thing that the setting spells. */
  outcome(setting: WireSetting, found: boolean, what: string): Verdict {
    const [key, value] = [`sless:${setting}`, this.settings[setting]];
    if (!found) return fixable(`${what} is none of ${LIKELY[setting].join(", ")}. Ask the platform's admin`, key);
    if (value !== this.given[setting]) return fixable(`${what} is "${value}"`, key, value);
    return confirmed(value && `${what} is "${value}", as ${key} says`);
  }
}

export function describe(reply: Reply): string {
  return reply.status === 0 ? reply.text : `${reply.status} (${errorOf(reply) ?? bodyOf(reply)})`;
}

/** The words in a refusal that may be the name of a field. */
export function namesIn(reply: Reply | undefined): string[] {
  return [...((reply && errorOf(reply)) ?? "").matchAll(/["'`](\w+)["'`]|\b([a-z]+[_A-Z]\w+)/g)]
    .map(([, quoted, compound]) => (quoted ?? compound)!)
    .slice(0, 3);
}
