import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { GuardedFolder } from "../base/guarded-folder";
import { quietPort } from "../base/listen";
import { findPrograms } from "./programs";
import { ADMIN, HOST, hbaConf, PostgresServer, type Access } from "./server";
import { openTemplate, type Template } from "./template";

export { ADMIN, HOST, newPassword, type Access, type PostgresServer, type Role } from "./server";

/** A lasting folder gets the template's copy only once, and whole. Its data is also written through to the disk. */
const SERVE = `data=\${LASTING:-$PWD}/data
[ -d "$data" ] || { rm -rf "$data.new" && mkdir -m 700 "$data.new" && tar -C "$data.new" -xf "$2" &&
"$1/postgres" --single -F -D "$data.new" -c exit_on_error=on -c shared_buffers=1MB postgres < admin.sql &&
mv "$data.new" "$data"; } &&
exec "$1/postgres" -D "$data" -p "$3" -c config_file="$PWD/postgresql.conf" -c hba_file="$PWD/pg_hba.conf" \
  -c ssl_cert_file="$PWD/server.crt" -c ssl_key_file="$PWD/server.key" \${LASTING:+-c fsync=on -c full_page_writes=on}`;

/** Unless the data is to outlive the server, nothing is spent on durability. */
const SETTINGS = `
listen_addresses = '${HOST}'
unix_socket_directories = ''
password_encryption = scram-sha-256
ssl = on
timezone = UTC
shared_buffers = 8MB
dynamic_shared_memory_type = mmap
fsync = off
full_page_writes = off
wal_level = minimal
max_wal_senders = 0
max_logical_replication_workers = 0
`;

const TRIES = 25;
/** Another process took the port after we found it free, or the last run's server is still on its way out. */
const PASSING = /Address already in use|postmaster\.pid" already exists|shared memory block .* is still in use/;

/** Where a server's data lasts, and the port that it had last time. */
export interface Lasting {
  dir: string;
  port?: number;
}

/** Starts PostgreSQL servers, each from a copy of the template. */
export class PostgresServers {
  private readonly folders: GuardedFolder[] = [];
  private template?: Promise<Template>;
  private stopped = false;

  /** `searchPath` is where to look for `postgres`. */
  constructor(
    private readonly searchPath?: string,
    private readonly adminPassword = randomBytes(18).toString("hex"),
  ) {}

  async start(access: Access, lasting?: Lasting): Promise<PostgresServer> {
    this.template ??= findPrograms(this.searchPath).then((programs) => openTemplate(programs, this.newFolder({})));
    const { programs, archive, certificate } = await this.template;
    for (let tries = 1; ; tries++) {
      const port = lasting?.port ?? (await quietPort());
      const folder = this.newFolder({
        "postgresql.conf": SETTINGS,
        "pg_hba.conf": hbaConf(access),
        "admin.sql": `ALTER ROLE ${ADMIN} PASSWORD '${this.adminPassword}'\n`,
        "server.crt": certificate.cert,
        "server.key": certificate.private,
      });
      try {
        await folder.run(SERVE, [programs, archive, String(port)], "ready to accept connections", lasting?.dir);
        return new PostgresServer(folder, port, this.adminPassword);
      } catch (error) {
        await folder.remove();
        if (tries === TRIES || !PASSING.test(String(error))) throw error;
        await sleep(200);
      }
    }
  }

  /** Ends every server, also those still starting, and removes their folders. */
  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.folders.map((folder) => folder.remove()));
  }

  private newFolder(files: Record<string, string>): GuardedFolder {
    if (this.stopped) throw new Error("The local cloud has stopped.");
    const folder = new GuardedFolder({ name: "PostgreSQL", refusesRoot: true }, files);
    this.folders.push(folder);
    return folder;
  }
}
