// Nubes's records in a cloud's home. Operations are not kept: one that was under way has simply not happened.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { PostgresServers } from "../postgres";
import type { Database, Instance, User } from "./state/model";
import { restoreServer } from "./services/postgres";
import type { Store } from "./state/store";

type Saved = Omit<Instance, "users" | "databases" | "server"> & {
  users: [string, User][];
  databases: [string, Database][];
  port?: number;
};

export function saveInstances({ ctx, instances }: Store): void {
  if (!ctx.dev.home) return;
  const saved = [...instances.values()]
    .filter(({ status }) => status === "running" || status === "suspended")
    .map(({ users, databases, server, ...rest }): Saved => ({
      ...rest,
      users: [...users],
      databases: [...databases],
      operations: [],
      port: server?.port,
    }));
  ctx.dev.home.write("nubes", saved);
}

export async function restoreInstances(store: Store, servers: PostgresServers): Promise<void> {
  const { home } = store.ctx.dev;
  const all = home?.read<Saved[]>("nubes");
  if (!home || !all) return;
  await Promise.all(
    all.map(async ({ users, databases, port, ...rest }) => {
      const instance: Instance = { ...rest, users: new Map(users), databases: new Map(databases) };
      store.instances.set(instance.uid, instance);
      if (port) await restoreServer(store, servers, instance, port);
    }),
  );
  // The folders of instances that were deleted, or never finished.
  for (const name of readdirSync(home.dir).filter((name) => name.startsWith("postgres-"))) {
    if (!store.instances.has(name.replace("postgres-", ""))) rmSync(join(home.dir, name), { recursive: true });
  }
}
