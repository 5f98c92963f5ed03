// Which objects a Terraform state names. Its settings are not read: the provider never sends a modify to PostgreSQL and
// never reads one back, so they may be values that the instance never had. The state holds secrets: quote none of it.
import { z } from "zod";
import { parseJson } from "../../../base/http/send";
import { isJson, type Json } from "../../../clients/nubes/wire";
import { Problem } from "../../../base/problem";
import { type Workload, workloadOf } from "./workloads";

/** One object of a state. `address` is what `terraform state rm` takes. */
export type TerraformObject = { address: string } & (
  | { kind: "instance"; uid: string }
  | { kind: "user"; uid: string; name: string; role?: string; hasMtls: boolean }
  | { kind: "database"; uid: string; name: string; owner?: string }
  | { kind: "other"; reason: string; workload?: Workload }
);

const stateFile = z.object({
  version: z.literal(4),
  resources: z.array(
    z.object({
      module: z.string().optional(),
      mode: z.string(),
      type: z.string(),
      name: z.string(),
      instances: z.array(
        z.object({
          index_key: z.union([z.string(), z.number()]).optional(),
          attributes: z.record(z.string(), z.unknown()).nullish(),
        }),
      ),
    }),
  ),
});

export function readState(text: string, file: string): TerraformObject[] {
  const json = parseJson(text);
  const { data: state } = stateFile.safeParse(json);
  if (!state) {
    throw new Problem(`${file} ${faultOf(text, json)}.`, {
      next: "Give it what `terraform state pull` prints, as in `terraform state pull | pulumi-sless import --state -`.",
    });
  }
  return state.resources
    .filter(({ mode }) => mode === "managed")
    .flatMap(({ module, type, name, instances }) =>
      instances.map(({ index_key: key, attributes }) => {
        const address =
          [module, type, name].filter(Boolean).join(".") + (key === undefined ? "" : `[${JSON.stringify(key)}]`);
        return objectOf(address, type, attributes ?? {});
      }),
    );
}

function faultOf(text: string, json: unknown): string {
  if (text.trim() === "") return "is empty, as a local state is when the backend is remote";
  if (text.includes("\0")) return "is not UTF-8 (Windows PowerShell's > writes UTF-16)";
  if (!isJson(json)) return "is not a JSON object";
  return "encrypted_data" in json ? "is encrypted" : "is not a Terraform state of format 4, as 0.12 and later write it";
}

/** Every build of the provider, whatever it calls the settings, keeps an instance's UUID in `id`. */
function objectOf(address: string, type: string, attributes: Json): TerraformObject {
  const text = (...keys: string[]): string | undefined =>
    keys.map((key) => attributes[key]).find((value): value is string => typeof value === "string" && value !== "");
  const other = (reason: string): TerraformObject => ({ address, kind: "other", reason });
  if (type === "sless_function" || type === "sless_service") {
    const reason = "adopting it uploads its code, so the program has it in a comment, for you to complete";
    return { address, kind: "other", reason, workload: workloadOf(type, attributes) };
  }
  if (type.startsWith("sless_")) return other("it goes with its function, so write it by hand");
  if (!type.startsWith("nubes_")) return other("it belongs to another provider");

  if (type === "nubes_postgres_user" || type === "nubes_postgres_database") {
    const uid = text("postgres_id")?.toLowerCase();
    const name = text("username", "db_name", "name");
    if (!uid || !name) return other("the state does not name it, as after a create that failed");
    return type === "nubes_postgres_user"
      ? { address, kind: "user", uid, name, role: text("role"), hasMtls: attributes.mtls_access === true }
      : { address, kind: "database", uid, name, owner: text("db_owner") };
  }
  const uid = z.guid().safeParse(attributes.id).data;
  if (uid && !/^nubes_(postgres_backup|service_operation)$/.test(type))
    return { address, kind: "instance", uid: uid.toLowerCase() };
  return other("this package has no such resource; it stays as it is in Nubes");
}
