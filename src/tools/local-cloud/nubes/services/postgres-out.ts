import { ADMIN, HOST } from "../../postgres";
import type { NubesDialect } from "../../dialects/nubes";
import { withoutGhosts, type Instance } from "../state/model";
import type { Store } from "../state/store";
import { readSettings } from "./postgres-settings";

const address = (host: string): object => ({ ip: host, fqdn: host, uuid: "", isExternal: host !== "" });
const externalConnect = (host: string): object => ({ master: address(host), slave: address("") });

const HOSTS: Record<NubesDialect["host"], (internal: string, external: string, uid: string) => object> = {
  internalMaster: (internal, external) => ({ internalMaster: internal, internalSlave: "", externalMaster: external }),
  internalConnect: (internal, external) => ({
    internalConnect: { master: internal, slave: "" },
    externalConnect: externalConnect(external),
  }),
  nested: (internal, external) => ({
    internalConnect: { master: { master: { master: internal } } },
    externalConnect: externalConnect(external),
  }),
  "cut-off": (_internal, external, uid) => ({
    internalMaster: `postgresqlk8s-master.${uid}.svc.`,
    internalSlave: "",
    externalMaster: external,
  }),
};

/** `state.out` of a PostgreSQL instance. The real one has no `port`. */
export function postgresOut(store: Store, { uid, params, server, users, databases }: Instance): object {
  const listing = (nameKey: string, entries: [string, object][]): object | undefined => {
    const shown = entries.map(([name, details]) => [name, store.dialect("listingDetails") ? details : {}] as const);
    const array = shown.map(([name, details]) => ({ [nameKey]: name, ...details }));
    return { object: Object.fromEntries(shown), array, absent: undefined }[store.dialect("listing")];
  };
  // A label of over 63 characters fails to resolve at once, with no query to a name server.
  const internal = store.dialect("sameCluster") ? HOST : `postgresqlk8s-master-${uid}-in-another-cluster.invalid`;
  return {
    instanceUid: uid,
    ...HOSTS[store.dialect("host")](internal, readSettings(params).external ? HOST : "", uid),
    port: server?.port,
    ...(store.dialect("adminPasswordInOut") && { adminUser: ADMIN, adminPass: server?.adminPassword }),
    monitoring: {},
    backups: {},
    users: listing(
      "username",
      withoutGhosts(users).map(([name, { role }]) => [name, { role }]),
    ),
    databases: listing(
      "dbName",
      withoutGhosts(databases).map(([name, { owner }]) => [name, { dbOwner: owner }]),
    ),
  };
}
