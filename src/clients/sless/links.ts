import { Problem } from "../../base/problem";
import type { Target } from "../../pod/protocol/sql";
import type { SlessApi } from "./api";
import type { SlessObject } from "./wire";

/**
 * Refuses if a function or service that is not ours has this database in its variables. Nubes does not show who uses
 * a database, so one in another namespace, or outside sless, goes unseen. `action` completes "so ... is refused".
 */
export async function refuseIfShared(
  api: SlessApi,
  { host, port, database }: Pick<Target, "host" | "port" | "database">,
  isOurs: (workload: SlessObject) => boolean,
  action: string,
): Promise<void> {
  const inUrl = `${host}:${port}/${encodeURIComponent(database)}`;
  const usesIt = ({ env = {} }: SlessObject): boolean => {
    const values = Object.values(env);
    const isUrl = (value: string): boolean => value.split("?")[0]!.endsWith(`@${inUrl}`);
    return values.some(isUrl) || [host, String(port), database].every((part) => values.includes(part));
  };
  const all = [...(await api.list("function")), ...(await api.list("service"))];
  const others = all.filter((one) => usesIt(one) && !isOurs(one)).map(({ name }) => `"${name}"`);
  if (others.length === 0) return;
  throw new Problem(
    `another stack uses the database "${database}", in ${others.join(", ")}, so ${action} is refused.`,
    {
      next: "Nothing was changed. Give that stack a database of its own.",
    },
  );
}
