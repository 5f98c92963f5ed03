// A linked database's certificate authority arrives as the variable KEY_CA, and drivers want it elsewhere. The Python
// wrapper does the same for the file.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import tls from "node:tls";
import { authorityFile } from "../../protocol/authority";

/** Call it before the user's code loads. */
export function installAuthorities(env: NodeJS.ProcessEnv): void {
  for (const [name, pem = ""] of Object.entries(env)) {
    if (!name.endsWith("_CA")) continue;
    const file = authorityFile(pem);
    if (!env[name.replace(/CA$/, "URL")]?.includes(file)) continue;
    if (!existsSync(file) || readFileSync(file, "utf8") !== pem) {
      const draft = `${file}.${randomUUID()}`;
      writeFileSync(draft, pem, { flag: "wx" });
      renameSync(draft, file);
    }
    if (env.PGSSLROOTCERT === file) trustFor(env.PGHOST!, Number(env.PGPORT), pem);
  }
}

/**
 * `pg` reads PGSSLMODE but not PGSSLROOTCERT, and would check the server against the public authorities. So a connection
 * to that one address gets the authority here. NODE_EXTRA_CA_CERTS would have it trusted for every host.
 */
function trustFor(host: string, port: number, ca: string): void {
  const connect = tls.connect as (...args: unknown[]) => tls.TLSSocket;
  tls.connect = (first: unknown, ...rest: unknown[]) => {
    const options = Object(first) as tls.ConnectionOptions & {
      socket?: { remoteAddress?: string; remotePort?: number };
    };
    const { socket, servername = socket?.remoteAddress } = options;
    const isDatabase = servername === host && socket?.remotePort === port;
    return connect(isDatabase ? { ca, host, ...options } : first, ...rest);
  };
}
