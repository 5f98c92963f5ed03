import { randomUUID, X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { isIP } from "node:net";
import type { TLSSocket } from "node:tls";
import { Client } from "pg";
import { generate } from "selfsigned";
import { until } from "./until";

/** A new certificate authority, and a certificate from it for a server of this name. */
export async function authorityFor(host: string) {
  const options = { keyType: "ec", algorithm: "sha256" } as const;
  const root = await generate([{ name: "commonName", value: `Authority ${randomUUID()}` }], {
    ...options,
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", keyCertSign: true, critical: true },
    ],
  });
  const server = await generate([{ name: "commonName", value: "database" }], {
    ...options,
    ca: { key: root.private, cert: root.cert },
    extensions: [{ name: "subjectAltName", altNames: [isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }] }],
  });
  return { ca: root.cert, cert: server.cert, key: server.private };
}

/** Has a server of the local cloud show this certificate from now on. */
export async function serveCertificate(adminUrl: string, { cert, key }: { cert: string; key: string }) {
  const connected = async <T>(work: (client: Client) => T) => {
    const client = new Client(`${adminUrl}?sslmode=no-verify`);
    await client.connect();
    return Promise.resolve(work(client)).finally(() => client.end());
  };
  await connected(async (client) => {
    const { rows } = await client.query(
      "SELECT current_setting('ssl_cert_file') cert, current_setting('ssl_key_file') key",
    );
    writeFileSync(rows[0].cert, cert);
    writeFileSync(rows[0].key, key);
    await client.query("SELECT pg_reload_conf()");
  });
  const shown = (client: Client) => (client.connection.stream as TLSSocket).getPeerCertificate().fingerprint256;
  await until(async () => (await connected(shown)) === new X509Certificate(cert).fingerprint256);
}
