import type { NubesApi } from "../../../clients/nubes/api";
import { RESERVED_USERS } from "../../../clients/nubes/assumptions";
import { type Database, databasesOf, named, type User, usersOf } from "../../../clients/nubes/outputs";
import { passwordIn } from "../../../clients/nubes/vault";
import type { Instance } from "../../../clients/nubes/wire";
import type { Notes } from "./notes";
import type { TerraformObject } from "./terraform";

/** An instance, and the users and databases to adopt on it. */
export interface Found {
  instance: Instance;
  /** False for one that is managed elsewhere, and only holds the members. */
  isAdopted: boolean;
  users: User[];
  databases: Database[];
}

type Member = User & Database & { address?: string; hasMtls?: boolean };

/**
 * A state says which members to take. But Terraform never reads one again, so the instance says whether it is there,
 * and what its role or owner is. The state fills in only what the instance does not tell.
 */
export async function addMembers(
  api: NubesApi,
  found: Found,
  state: Extract<TerraformObject, { name: string }>[] | undefined,
  idsInStack: Set<string>,
  notes: Notes,
): Promise<void> {
  const { instance } = found;
  const select = (
    kind: "user" | "database",
    listed: Member[] | undefined,
    obstacleTo: (member: Member) => string | undefined,
  ): Member[] => {
    const stated: Member[] | undefined = state?.filter((object) => object.kind === kind);
    const label = (name: string): string => `the ${kind} "${name}" of "${instance.name}"`;
    if (!listed && !stated) notes.leaveOut(`the ${kind}s of "${instance.name}"`, "the instance does not list them");
    const unstated = found.isAdopted && stated ? listed?.filter(({ name }) => !named(stated, name)) : [];
    for (const { name } of unstated ?? []) notes.leaveOut(label(name), "it is not in the state");

    const taken = new Map<string, Member>();
    for (const wanted of stated ?? listed ?? []) {
      const live = listed ? named(listed, wanted.name) : wanted;
      const member = {
        name: live?.name ?? wanted.name,
        role: live?.role ?? wanted.role,
        owner: live?.owner ?? wanted.owner,
      };
      let obstacle = live ? obstacleTo(member) : "the instance no longer has it";
      if (idsInStack.has(`${instance.uid}/${member.name.toLowerCase()}`)) obstacle = "the stack already owns it";
      if (obstacle) {
        notes.leaveOut(wanted.address ?? label(wanted.name), obstacle);
        continue;
      }
      taken.set(member.name, member);
      if (wanted.address) notes.adopted.push(wanted.address);
      if (wanted.hasMtls) notes.skipSetting(label(member.name), "mtls_access", "there is no such argument");
    }
    return [...taken.values()];
  };

  const vault = await api.getSecret(instance.uid, "users");
  found.users = select("user", usersOf(instance), ({ name }) => {
    if (RESERVED_USERS.includes(name.toLowerCase())) return "it is Nubes's own";
    return passwordIn(vault, name) ? undefined : "the vault has no password for it";
  });
  const databases = databasesOf(instance);
  found.databases = select("database", databases, ({ owner }) => {
    if (!databases) return "the instance does not list its databases, so adoption cannot find it";
    return owner ? undefined : "Nubes does not say who owns it";
  });
}
