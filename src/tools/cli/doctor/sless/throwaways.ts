import { randomBytes } from "node:crypto";
import { isSuccess, type Reply } from "../../../../base/http/send";
import type { Json } from "../../../../clients/nubes/wire";
import { Problem } from "../../../../base/problem";
import type { SlessSettings } from "../../../../base/settings";
import { WAITS } from "../../../../clients/sless/assumptions";
import { encode, type Kind, type Spec, type WorkloadSpec } from "../../../../clients/sless/wire";
import { confirmed, needsAction, tolerated, type Verdict } from "../shared/findings";
import { DOLLARS, ENTRYPOINT } from "./handler";
import type { Probe } from "./probe";

export interface Created {
  name: string;
  reply: Reply;
  /** As it reads back. Undefined if it was refused. */
  stored?: Json;
}

/** A name, if it has one, is from `newName`. */
type Unnamed<T> = T extends Spec ? Omit<T, "name"> & { name?: string } : never;

interface Variation {
  settings?: SlessSettings;
  /** Overrides what the client would send. Undefined leaves a field out. */
  wire?: Json;
  nameLength?: number;
}

/** What refers to a function goes before it. */
const REMOVAL_ORDER: Kind[][] = [
  ["trigger", "job"],
  ["function", "service"],
];

/** The objects that one run makes. Nothing else is ever changed or deleted. */
export class Throwaways {
  readonly prefix = `doctor-${randomBytes(4).toString("hex")}-`;
  /** Neither number is a default, so that reading them back proves something. */
  readonly workload: Unnamed<WorkloadSpec> = {
    runtime: "nodejs20",
    entrypoint: ENTRYPOINT,
    memoryMb: 160,
    timeoutSec: 60,
    env: { DOCTOR_PROBE: "set", DOCTOR_WITH_DOLLARS: DOLLARS },
  };
  pythonRuntime = "python3.11";
  private readonly made = new Map<string, Kind>();
  private count = 0;

  constructor(private readonly probe: Probe) {}

  newName(): string {
    return `${this.prefix}${++this.count}`;
  }

  async create(kind: Kind, spec: Unnamed<Spec>, { settings, wire, nameLength = 0 }: Variation = {}): Promise<Created> {
    const { probe } = this;
    const api = probe.api(settings);
    const name = spec.name ?? this.newName().padEnd(nameLength, "x");
    // Before the request, whose reply may be lost.
    this.made.set(name, kind);
    const body = { ...encode({ ...spec, name }, { ...probe.settings, ...settings }), ...wire };
    const reply = await api.request("POST", api.pathOf(kind), body);
    if (reply.status >= 400 && reply.status < 500) this.made.delete(name);
    if (reply.status === 0 || reply.status > 500) throw api.refusal(`creating a ${kind}`, reply);
    if (!isSuccess(reply)) return { name, reply };

    if (reply.status !== 201) probe.findings.note("A9", tolerated(`a create gives ${reply.status}, not 201`));
    const stored = await probe.watch(WAITS.cacheLagMs * 2, () => probe.raw(kind, name));
    if (!stored) throw new Problem(`sless accepted a ${kind}, which then could not be read.`);
    return { name, reply, stored };
  }

  /** Returns its name. */
  async mustCreate(kind: Kind, spec: Unnamed<Spec>): Promise<string> {
    const { name, reply, stored } = await this.create(kind, spec);
    if (!stored) throw this.probe.api().refusal(`creating a ${kind}`, reply);
    return name;
  }

  async delete(kind: Kind, name: string): Promise<Reply> {
    const api = this.probe.api();
    const reply = await api.request("DELETE", api.pathOf(kind, name));
    if (isSuccess(reply) && reply.status !== 204)
      this.probe.findings.note("A9", tolerated(`a delete gives ${reply.status}, not 204`));
    return reply;
  }

  /** Goes on past any failure, and names what may be left. */
  async removeAll(): Promise<Verdict> {
    const { probe, made } = this;
    const total = made.size;
    const deleted = new Set<string>();
    const remove = async (name: string, kind: Kind): Promise<void> => {
      if (!deleted.has(name) && isSuccess(await this.delete(kind, name))) deleted.add(name);
      if (!(await probe.raw(kind, name))) made.delete(name);
    };
    const sweep = async (): Promise<boolean> => {
      for (const kinds of REMOVAL_ORDER) {
        await Promise.allSettled([...made].filter(([, kind]) => kinds.includes(kind)).map((entry) => remove(...entry)));
      }
      return made.size === 0;
    };
    // Running out of time is reported below, with the names.
    if (await probe.watch(probe.pace.settleMs, sweep).catch(() => false)) return confirmed(`all ${total}`);
    const left = [...made].map(([name, kind]) => `${kind} ${name}`);
    return needsAction(`delete what is left of those named ${this.prefix}*: ${left.join(", ")}`);
  }
}
