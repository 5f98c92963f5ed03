// The way from a function to a database. An instance's internal host resolves in one Kubernetes cluster only.
import { addressOf } from "../../../../clients/nubes/outputs";
import type { Instance } from "../../../../clients/nubes/wire";
import { confirmed, needsAction, notChecked, tolerated, type Verdict } from "../shared/findings";
import { describe, type Probe } from "./probe";

/** For each host, "ok" or what went wrong. */
interface Reached {
  internal?: string;
  external?: string;
}

export function databaseVariable(postgres: Instance): Record<string, string> {
  return { DOCTOR_DATABASE: JSON.stringify(addressOf(postgres)) };
}

export async function probeDatabase(probe: Probe, name: string, postgres?: Instance): Promise<Verdict> {
  if (!postgres) return notChecked("it takes a running PostgreSQL instance, and access to Nubes");
  const reply = await probe.call(name, { order: "doctor-database" });
  const { internal, external } = (reply.json as { reached?: Reached } | null | undefined)?.reached ?? {};
  if (!internal) return notChecked(`the handler did not try, and gave ${describe(reply)}`);
  if (internal === "ok") return confirmed(`"${postgres.name}" answers at its internal host`);

  const failure = `the internal host of "${postgres.name}" gives ${internal}, so sless probably runs in another cluster`;
  if (external === "ok") return tolerated(`${failure}. Its external one answers: use network: "external"`);
  if (external)
    return needsAction(`${failure}. Its external one gives ${external}: add sless's address to access.allow`);
  return needsAction(`${failure}. Give it access.ipSpace and access.allow, and the Database network: "external"`);
}
