// What a running PostgreSQL instance shows. Its outputs and its vault hold secrets: quote no value from either.
import { addressOf, databasesOf, usersOf } from "../../../../clients/nubes/outputs";
import { passwordIn } from "../../../../clients/nubes/vault";
import { valueAt } from "../../../../clients/nubes/params";
import { type Instance, isJson, structured } from "../../../../clients/nubes/wire";
import { type Findings, confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import type { Reader } from "./reader";

/** How many instances are read in search of one that has users. */
const MAX_READ = 5;

/** Returns the instance that it looked at. */
export async function probePostgres(
  findings: Findings,
  api: () => Reader,
  rows: Instance[],
): Promise<Instance | undefined> {
  const running = rows.filter(({ status }) => status === "running").slice(0, MAX_READ);
  const instances = await Promise.all(running.map(({ uid }) => api().getInstance(uid)));
  const instance = instances.find((one) => one?.vaultFields.includes("users")) ?? instances.find(Boolean);
  if (!instance) return undefined;

  findings.note("N10", judgeParams(instance));
  findings.note("N11", judgeHost(instance));
  findings.note("N12", judgeMembers(instance));
  const secrets = Object.keys(instance.out).filter((key) => /pass|secret/i.test(key));
  findings.note("N13", secrets.length > 0 ? tolerated(`they have ${secrets.join(", ")}`) : confirmed());
  await findings.check("N14", () => probeVault(api(), instance));
  return instance;
}

function judgeParams({ params }: Instance): Verdict {
  const cpu = valueAt(params, ["clusterConfiguration", "cpu"]) ?? valueAt(params, ["resourceCPU"]);
  if (cpu === undefined)
    return unfixable(`state.params has no CPU setting, only ${Object.keys(params).join(", ") || "nothing"}`);
  return typeof cpu === "number" ? confirmed() : tolerated("numbers come as text");
}

function judgeHost(instance: Instance): Verdict {
  const { host } = addressOf(instance);
  const { internalMaster } = instance.out;
  if (!host) return unfixable(`no host is found among ${Object.keys(instance.out).join(", ")}`);
  if (host === internalMaster) return confirmed();
  if (typeof internalMaster !== "string" || !internalMaster) return tolerated("it is nested, or in internalConnect");
  return tolerated("it ends at `.svc.`, and the realm is added to it");
}

function judgeMembers(instance: Instance): Verdict {
  const [users, databases] = [usersOf(instance), databasesOf(instance)];
  if (!users || !databases) return tolerated("they are not both listed, so `refresh` cannot see one go");
  if (Array.isArray(structured(instance.out.users))) return tolerated("they come as arrays");
  const lacksDetails = users.some(({ role }) => !role) || databases.some(({ owner }) => !owner);
  return lacksDetails ? tolerated("they come without their role or owner") : confirmed();
}

async function probeVault(api: Reader, instance: Instance): Promise<Verdict> {
  const names = usersOf(instance)?.map(({ name }) => name) ?? [];
  if (names.length === 0) return notChecked("no instance lists a user");
  const secret = await api.getSecret(instance.uid, "users");
  const name = names.find((user) => passwordIn(secret, user));
  if (!name)
    return unfixable(`its field \`users\` ${secret === undefined ? "is missing" : "has no listed user's password"}`);
  return isJson(secret) && valueAt(secret, [name, "password"]) ? confirmed() : tolerated("the secret comes wrapped");
}
