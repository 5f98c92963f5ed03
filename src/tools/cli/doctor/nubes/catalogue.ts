import { SERVICES } from "../../../../clients/nubes/assumptions";
import { fieldOf } from "../../../../clients/nubes/form";
import type { Field, Instance, Param } from "../../../../clients/nubes/wire";
import { type Findings, confirmed, fixable, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import type { Reader } from "./reader";

/** The codes that the client sends. */
const OPERATIONS = {
  create_user: ["username", "role"],
  delete_user: ["username"],
  create_database: ["dbName", "dbOwner"],
  delete_database: ["dbName"],
  delete: ["deleteS3Bucket"],
};
const GROUPS = ["clusterConfiguration", "postgresConfiguration", "accessConfiguration", "backupConfiguration"];

/** Where the gateway hides the catalogue, a running instance gives the ids of its operations. */
export async function probeCatalogue(
  findings: Findings,
  api: () => Reader,
  realm: string | undefined,
  instance: Instance | undefined,
): Promise<Verdict> {
  const listed = await api().getOperationIds(SERVICES.postgres);
  const ids = listed ?? instance?.operations;
  const formOf = async (id: number | undefined): Promise<Param[] | undefined> => (id ? api().getParams(id) : undefined);

  const probeOperation = async (name: string, codes: string[]): Promise<Verdict> => {
    if (listed && !listed[name]) return unfixable(`there is no ${name}`);
    const form = await formOf(ids?.[name]);
    if (!form) return notChecked("their forms cannot be read");
    const missing = codes.filter((code) => !fieldOf(form, code));
    return missing.length > 0 ? unfixable(`${name} has no ${missing.join(", ")}`) : confirmed();
  };
  const probeSettings = async (): Promise<Verdict> => {
    const form = await formOf(ids?.create ?? ids?.modify);
    const fields = form?.flatMap((param): Field[] => param.members ?? [param]) ?? [];
    findings.note("realm", judgeRealm(realm, fieldOf(fields, "resourceRealm")?.values));
    if (!form) return notChecked("their form cannot be read");
    findings.note(
      "N7",
      fields.some(({ values }) => values)
        ? confirmed()
        : tolerated("it shows none, so a bad value fails in `up`, not in preview"),
    );
    if (GROUPS.every((code) => fieldOf(form, code)?.members)) return confirmed();
    if (fieldOf(form, "resourceCPU")) return tolerated("they have the older, flat shape");
    return unfixable(`the codes are ${form.map(({ code }) => code).join(", ")}. nubes.Instance takes any codes`);
  };

  await Promise.all([
    ...Object.entries(OPERATIONS).map(([name, codes]) => findings.check("N5", () => probeOperation(name, codes))),
    findings.check("N6", probeSettings),
  ]);
  return listed
    ? confirmed()
    : tolerated("/services cannot be read, so parameters are checked only once an operation is drafted");
}

function judgeRealm(realm: string | undefined, offered: string[] | undefined): Verdict {
  if (!offered) return notChecked("the catalogue lists none");
  if (!realm) return notChecked(`nubes:realm is not set; the catalogue offers ${offered.join(", ")}`);
  if (offered.includes(realm)) return confirmed(realm);
  return fixable(
    `"${realm}" is not one of ${offered.join(", ")}`,
    "nubes:realm",
    offered.length === 1 ? offered[0] : undefined,
  );
}
